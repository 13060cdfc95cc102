import {div, go, h, href} from '../kit/dom.js';
import {dateTime} from '../kit/format.js';
import {form, input, submit, textOf} from '../kit/forms.js';
import {pagedTable, pagesOf} from '../kit/lists.js';
import {badge, card, empty, heading, twoLines} from '../kit/widgets.js';

/**
 * Each route's name in words, and the section that shows its subject.
 * @type {Record<string, [string, string?]>}
 */
const ACTIONS = {
    startSession: ['Sign in'],
    setOwnPassword: ['Change own password'],
    createOperator: ['Add operator'],
    setOperatorRole: ['Change the role of'],
    resetOperatorPassword: ['Reset the password of'],
    removeOperator: ['Remove operator'],
    createKey: ['Create server key'],
    revokeKey: ['Revoke server key'],
    startDeviceReport: ['Count devices'],
    sendPush: ['Send push', 'pushes'],
    sendTestPush: ['Send test push', 'pushes'],
    pausePush: ['Pause push', 'pushes'],
    resumePush: ['Resume push', 'pushes'],
    cancelPush: ['Cancel push', 'pushes'],
    saveAudience: ['Save audience'],
    deleteAudience: ['Delete audience'],
    fileReport: ['File report'],
    takeItemDown: ['Take down item', 'items'],
    restoreItem: ['Restore item', 'items'],
    takeCommentDown: ['Delete comment'],
    ban: ['Ban user', 'users'],
    issueResetCode: ['Issue a reset code for user', 'users'],
    unban: ['Lift the ban on user', 'users'],
};

/** @param {AuditEntry} entry */
function deed({action, subject, input: given}) {
    const [text, section] = ACTIONS[action] || [action];
    const {name, message = {}} = given || {};
    const label = String(message.title || name || subject || '');
    const link = subject && section && h('a', {href: href([section, subject])}, label);

    return twoLines([text, ' ', link || h('strong', {}, label)],
        given && Object.keys(given).length > 0 && h('details', {},
            h('summary', {}, 'Details'), h('pre', {}, JSON.stringify(given, null, 2))));
}

/** @param {AuditEntry} entry */
function result({status}) {
    if (status === 0 || status >= 500) {
        return badge('Unknown', 'warn');
    }
    return status < 400 ? badge('Done', 'good') :
        badge(status === 401 ? 'Wrong password' : 'Refused', 'bad');
}

/** @type {Column<AuditEntry>[]} */
const COLUMNS = [
    {name: 'Action', cell: deed},
    {name: 'By', cell: entry => twoLines(entry.operator || 'Command line', entry.address)},
    {name: 'Result', kind: 'short', cell: result},
    {name: 'Time', kind: 'short', cell: entry => dateTime(entry.created_at)},
];

/** @type {View} */
export function auditPage({query}) {
    const day = query.get('day');
    const picker = input('day', {type: 'date', value: day, min: '2000-01-01', max: '9998-12-31'});
    const before = day && new Date(`${day}T24:00`).toISOString();

    return [
        heading('Audit log', {
            about: 'Every sign-in, and every change made in the console.',
            actions: form(values => go(href(['audit'], {day: textOf(values, 'day')})),
                div('row', h('label', {class: 'row hint'}, 'Up to', picker), submit('Show', ''))),
        }),
        card(null, pagedTable(COLUMNS, pagesOf('/audit', {before}),
            empty('clock', 'Nothing recorded', 'The log has no entry up to this day.'))),
    ];
}
