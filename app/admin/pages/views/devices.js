/* A user's phones, and whether a push can reach each. */
import {get} from '../kit/api.js';
import {div} from '../kit/dom.js';
import {when, words} from '../kit/format.js';
import {pagedTable} from '../kit/lists.js';
import {badge, code, empty, twoLines} from '../kit/widgets.js';

/** @type {Record<Device['token_state'], string>} */
const OBSTACLES = {
    live: 'Unknown provider',
    none: 'No token',
    moved: 'Token moved',
    dead: 'Dead token',
};

/** @param {string} platform */
export function platformName(platform) {
    return platform === 'ios' ? 'iOS' : words(platform);
}

/** @param {Device} device */
function reach(device) {
    if (device.reachable) {
        return badge('Reachable', 'good');
    }
    return device.push_enabled ? badge(OBSTACLES[device.token_state], 'bad') :
        badge('Push is off', 'warn');
}

/** @type {Column<Device>[]} */
const COLUMNS = [
    {name: 'Device', cell: device => twoLines(
        `${platformName(device.platform || 'device')} ${device.os_version || ''}`,
        code(device.device_id))},
    {name: 'Push', cell: device => twoLines(reach(device),
        [device.provider, device.token].filter(Boolean).join(' · '))},
    {name: 'App', cell: device => twoLines(device.app_version || '–',
        [device.locale, device.timezone].filter(Boolean).join(' · '))},
    {name: 'Tags', cell: ({tags}) =>
        tags.length > 0 ? div('row tight', tags.map(tag => badge(tag))) : '–'},
    {name: 'Last seen', kind: 'short', cell: ({bound_at}) => bound_at ? when(bound_at) : '–'},
];

/** @param {{user: string} | {device: string | undefined}} whose */
export function deviceTable(whose) {
    return pagedTable(COLUMNS, () => get('/v1/devices', whose), 'user' in whose ?
        empty('phone', 'No devices', 'No phone is signed in as this user, so no push can arrive.') :
        empty('phone', 'Not found', 'No user or device is called so.'));
}
