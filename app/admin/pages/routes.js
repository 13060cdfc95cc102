/* Which page an address shows, and the sections of the menu. */
import {composePage} from './push/compose.js';
import {deviceReportPage} from './push/device_report.js';
import {pushPage} from './push/job.js';
import {pushesPage} from './push/list.js';
import {tracePage} from './push/trace.js';
import {accountPage} from './views/account.js';
import {auditPage} from './views/audit.js';
import {itemPage, itemsPage} from './views/items.js';
import {keysPage} from './views/keys.js';
import {operatorsPage} from './views/operators.js';
import {overviewPage} from './views/overview.js';
import {reportsPage} from './views/reports.js';
import {userPage, usersPage} from './views/users.js';

/**
 * @typedef {object} Section
 * @property {string} path The first part of the address.
 * @property {Role} role
 * @property {View} view
 * @property {View} [detail] The page for `path/ID`.
 * @property {{group: string, name: string, icon: import('./kit/icons.js').IconName}} [menu]
 * @property {boolean} [content] It has nothing to show with `mode = push`.
 */

/** @type {Section[]} */
export const SECTIONS = [
    {path: '', role: 'viewer', view: overviewPage,
        menu: {group: '', name: 'Overview', icon: 'pulse'}},
    {path: 'compose', role: 'operator', view: composePage,
        menu: {group: 'Push', name: 'New push', icon: 'send'}},
    {path: 'pushes', role: 'viewer', view: pushesPage, detail: pushPage,
        menu: {group: 'Push', name: 'Pushes', icon: 'bell'}},
    {path: 'trace', role: 'viewer', view: tracePage,
        menu: {group: 'Push', name: 'Why no push?', icon: 'search'}},
    {path: 'devices', role: 'viewer', view: deviceReportPage,
        menu: {group: 'Push', name: 'Devices', icon: 'phone'}},
    {path: 'users', role: 'viewer', view: usersPage, detail: userPage,
        menu: {group: 'Community', name: 'Users', icon: 'user'}},
    {path: 'items', role: 'viewer', view: itemsPage, detail: itemPage, content: true,
        menu: {group: 'Community', name: 'Items', icon: 'item'}},
    {path: 'reports', role: 'viewer', view: reportsPage, content: true,
        menu: {group: 'Community', name: 'Reports', icon: 'flag'}},
    {path: 'operators', role: 'admin', view: operatorsPage,
        menu: {group: 'Admin', name: 'Operators', icon: 'shield'}},
    {path: 'keys', role: 'admin', view: keysPage,
        menu: {group: 'Admin', name: 'Server keys', icon: 'key'}},
    {path: 'audit', role: 'admin', view: auditPage,
        menu: {group: 'Admin', name: 'Audit log', icon: 'clock'}},
    {path: 'account', role: 'viewer', view: accountPage},
];

/** @param {string[]} parts */
export function findPage([path, id]) {
    const section = SECTIONS.find(each => each.path === path);
    const view = section && (id ? section.detail : section.view);

    return section && view ? {role: section.role, view} : null;
}
