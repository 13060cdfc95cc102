import {call, get, route} from '../kit/api.js';
import {ask, askForSecret} from '../kit/dialogs.js';
import {div, h, refresh} from '../kit/dom.js';
import {when} from '../kit/format.js';
import {button, choices, field, input, textOf, toast} from '../kit/forms.js';
import {icon} from '../kit/icons.js';
import {table} from '../kit/lists.js';
import {badge, card, empty, heading, twoLines} from '../kit/widgets.js';

/** @type {[string, string, string][]} */
const SCOPES = [
    ['read', 'read', 'Read anything, private or not'],
    ['write', 'write', 'Change accounts and content'],
    ['devices', 'devices', 'Bind, look up and retire devices'],
    ['push', 'push', 'Send, follow and trace pushes'],
    ['moderate', 'moderate', 'Reports, takedowns, bans and reset codes'],
    ['metrics', 'metrics', 'Read metrics and status'],
];

function create() {
    return askForSecret({
        title: 'New server key',
        body: [
            field('Name', input('name', {required: true, maxlength: 100}), 'What will use it?'),
            choices('Scopes', 'checkbox', 'scopes', SCOPES),
        ],
        confirm: 'Create key',
    }, ['The key is ready', 'Server key'], async values => (await call('POST', '/keys',
        {name: textOf(values, 'name'), scopes: values.getAll('scopes')})).secret);
}

/** @param {ServerKey} key */
async function revoke(key) {
    if (await ask({
        title: 'Revoke this key?',
        body: [
            h('blockquote', {}, key.name),
            h('p', {}, 'Whatever uses it stops working at once. This cannot be undone.'),
        ],
        confirm: 'Revoke',
        danger: true,
        work: () => call('DELETE', route`/keys/${key.id}`),
    })) {
        toast('The key is revoked.');
        refresh();
    }
}

/** @type {Column<ServerKey>[]} */
const COLUMNS = [
    {name: 'Key', cell: key => twoLines(key.name, key.id)},
    {name: 'Scopes', cell: key => div('row tight', key.scopes.map(scope => badge(scope)))},
    {name: 'Created', kind: 'short', cell: key => when(key.created_at)},
    {name: '', kind: 'buttons', cell: key => key.revoked_at ? badge('Revoked', 'bad') :
        button('Revoke', () => revoke(key), 'small risky')},
];

/** @type {View} */
export async function keysPage() {
    /** @type {Page<ServerKey>} */
    const {data} = await get('/keys');

    return [
        heading('Server keys', {
            about: 'They let your own servers call the API. Never put one in an app.',
            actions: button([icon('plus'), 'New key'], create, 'primary'),
        }),
        card(null, data.length > 0 ? table(COLUMNS, data.reverse()) :
            empty('key', 'No keys yet', 'Make one for each server that calls Belfry.')),
    ];
}
