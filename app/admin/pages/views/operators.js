import {call, get, route, session} from '../kit/api.js';
import {ask, askForSecret} from '../kit/dialogs.js';
import {div, h, refresh} from '../kit/dom.js';
import {when, words} from '../kit/format.js';
import {button, choices, field, input, textOf, toast} from '../kit/forms.js';
import {icon} from '../kit/icons.js';
import {table} from '../kit/lists.js';
import {avatar, badge, card, heading, twoLines} from '../kit/widgets.js';

/** @param {Role} chosen */
function roleChoices(chosen) {
    return choices('Role', 'radio', 'role', [
        ['viewer', 'Viewer', 'Looks at everything but the admin pages, and changes nothing'],
        ['operator', 'Operator', 'Also sends pushes, takes content down and bans'],
        ['admin', 'Admin', 'Also manages operators and keys, and reads the audit log'],
    ], [chosen]);
}

/**
 * @param {Omit<import('../kit/dialogs.js').Question, 'work'>} question
 * @param {(values: FormData) => Promise<{secret: string}>} work
 */
function askForPassword(question, work) {
    return askForSecret(question, ['Pass this password on', 'Password'],
        async values => (await work(values)).secret);
}

function add() {
    return askForPassword({
        title: 'Add an operator',
        body: [
            field('Name', input('name', {required: true, maxlength: 60}), 'They sign in with it.'),
            roleChoices('viewer'),
        ],
        confirm: 'Add operator',
    }, values => call('POST', '/operators',
        {name: textOf(values, 'name'), role: values.get('role')}));
}

/** @param {Operator} operator */
function resetPassword({name}) {
    return askForPassword({
        title: `Give ${name} a new password?`,
        body: h('p', {}, 'The old one stops working, and they are signed out everywhere.'),
        confirm: 'Reset password',
    }, () => call('POST', route`/operators/${name}/password`));
}

/** @param {Operator} operator */
async function changeRole({name, role}) {
    if (await ask({
        title: `Change the role of ${name}`,
        body: roleChoices(role),
        confirm: 'Save',
        work: values => call('PATCH', route`/operators/${name}`, {role: values.get('role')}),
    })) {
        toast('The role is saved.');
        refresh();
    }
}

/** @param {Operator} operator */
async function remove({name}) {
    if (await ask({
        title: `Remove ${name}?`,
        body: h('p', {}, 'They are signed out at once. The audit log keeps what they did.'),
        confirm: 'Remove',
        danger: true,
        work: () => call('DELETE', route`/operators/${name}`),
    })) {
        toast('The operator is removed.');
        refresh();
    }
}

/** @type {Column<Operator>[]} */
const COLUMNS = [
    {name: 'Operator', cell: ({name}) =>
        div('person', avatar(name), twoLines(name, name === session.name && 'This is you'))},
    {name: 'Role', cell: ({role}) => badge(words(role), role === 'admin' ? 'info' : 'plain')},
    {name: 'Last sign-in', cell: each => each.signed_in_at ? when(each.signed_in_at) : 'Never'},
    {name: '', kind: 'buttons', cell: each => each.name !== session.name && [
        button('Change role', () => changeRole(each), 'small'),
        button('Reset password', () => resetPassword(each), 'small'),
        button('Remove', () => remove(each), 'small risky'),
    ]},
];

/** @type {View} */
export async function operatorsPage() {
    return [
        heading('Operators', {
            about: 'The people who can sign in to this console.',
            actions: button([icon('plus'), 'Add operator'], add, 'primary'),
        }),
        card(null, table(COLUMNS, (await get('/operators')).data)),
    ];
}
