import {call, get, may, route, session} from '../kit/api.js';
import {askForSecret} from '../kit/dialogs.js';
import {div, h, href, refresh} from '../kit/dom.js';
import {dateTime, number, when} from '../kit/format.js';
import {button, searchBox} from '../kit/forms.js';
import {pagedTable, pagesOf} from '../kit/lists.js';
import {badge, card, code, empty, facts, figure, heading, notice, tabs} from '../kit/widgets.js';
import {pushesOf} from '../push/trace.js';
import {deviceTable} from './devices.js';
import {ITEM_COLUMNS} from './items.js';
import {banOf, measureButton} from './moderation.js';
import {couldBeHandle, nameOf, person, usersNamed} from './people.js';

/** @param {User} user */
function standing(user) {
    return user.banned ? badge('Banned', 'bad') : badge('Active', 'good');
}

/** @type {Column<User>[]} */
const COLUMNS = [
    {name: 'User', cell: person},
    {name: 'Your id', cell: user => user.external_id ? code(user.external_id) : '–'},
    {name: 'State', kind: 'short', cell: standing},
    {name: 'Followers', kind: 'number', cell: user => number(user.follower_count)},
    {name: 'Joined', kind: 'short', cell: user => when(user.created_at)},
];

/**
 * Those whom `q` names exactly, then those whose handle starts so.
 * @param {string} q
 */
function matches(q) {
    const prefix = q.replace(/^@/, '');
    const byHandle = pagesOf('/v1/users', {q: prefix});

    return async (/** @type {string | null} */ cursor) => {
        const exact = await usersNamed(q);
        const page = couldBeHandle(prefix) ? await byHandle(cursor) : {data: [], next: null};
        const others = page.data.filter(user => !exact.some(({id}) => id === user.id));

        return {next: page.next, data: cursor ? others : [...exact, ...others]};
    };
}

/** @type {View} */
export function usersPage({query}) {
    const q = query.get('q');

    return [
        heading('Users', {about: 'Look someone up to see their devices, pushes and items.'}),
        searchBox('users', 'Start of a handle, or an id', q || ''),
        card(null, q ?
            pagedTable(COLUMNS, matches(q), empty('search', 'No user matches',
                `Nobody has the id “${q}”, and no handle starts so.`)) :
            empty('user', 'Who are you looking for?',
                'Search by handle, by Belfry’s id, or by the id in your own system.')),
    ];
}

/**
 * @param {string} path
 * @param {string} absence
 */
function itemsAt(path, absence) {
    return pagedTable(ITEM_COLUMNS, pagesOf(path), empty('item', 'No items', absence));
}

/** @type {{key: string, name: string, content?: boolean, list: (id: string) => Child}[]} */
const TABS = [
    {key: 'devices', name: 'Devices', list: user => deviceTable({user})},
    {key: 'pushes', name: 'Pushes', list: pushesOf},
    {key: 'items', name: 'Items', content: true,
        list: id => itemsAt(route`/v1/users/${id}/items`, 'This user has published nothing.')},
    {key: 'hidden', name: 'Unpublished', content: true,
        list: id => itemsAt(route`/v1/users/${id}/drafts`,
            'Drafts, scheduled items and those taken down appear here.')},
];

/** @param {User} user */
function issueResetCode({id, handle}) {
    return askForSecret({
        title: `Issue a reset code for @${handle}?`,
        body: h('p', {}, 'Whoever has the code can set a new password once, and sign in. ' +
            'Make sure that you are talking to the account’s owner.'),
        confirm: 'Issue code',
    }, ['Pass this code on', 'Reset code'],
    async () => (await call('POST', route`/v1/users/${id}/reset-codes`)).code);
}

/** @type {View} */
export async function userPage({id, query}) {
    /** @type {User} */
    const user = await get(route`/v1/users/${id}`);
    const offered = TABS.filter(tab => !(tab.content && session.push_only));
    const open = offered.find(tab => tab.key === query.get('tab')) || offered[0];

    return [
        heading(nameOf(user), {
            back: ['Users', href(['users'])],
            about: div('row', standing(user), user.handle && `@${user.handle}`),
            actions: [
                may('admin') && user.handle && button('Reset code', () => issueResetCode(user)),
                measureButton(banOf(user), refresh),
            ],
        }),
        user.banned && notice('warn', 'This user is locked out, and their content is hidden.'),
        card(null,
            div('figures',
                figure('Followers', number(user.follower_count)),
                figure('Following', number(user.following_count)),
                figure('Items', number(user.item_count))),
            user.bio && h('p', {class: 'prose', dir: 'auto'}, user.bio),
            facts({
                'Belfry’s id': code(user.id),
                'Your id': user.external_id && code(user.external_id),
                'Joined': dateTime(user.created_at),
            })),
        tabs(offered.map(tab =>
            [tab.name, href(['users', user.id], {tab: tab.key}), tab === open])),
        card(null, open.list(user.id)),
    ];
}
