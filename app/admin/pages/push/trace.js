/* "Why didn't they get it?" */
import {get, Problem, route} from '../kit/api.js';
import {div, go, h, href, span} from '../kit/dom.js';
import {dateTime, isAhead, when, words} from '../kit/format.js';
import {field, form, input, select, submit, textOf} from '../kit/forms.js';
import {pagedTable, pagesOf} from '../kit/lists.js';
import {badge, card, code, empty, heading, notice, twoLines} from '../kit/widgets.js';
import {deviceTable} from '../views/devices.js';
import {oneUser, person, usersNamed} from '../views/people.js';
import {OUTCOMES, pushLink, titleOf} from './wording.js';

/** @typedef {{user?: User, device?: string}} Recipient */

export function recipientField(value = '') {
    return field('User or device',
        input('who', {required: true, value, placeholder: 'A handle or an id'}));
}

/**
 * @param {string} text
 * @returns {Promise<Recipient>}
 */
async function recipientNamed(text) {
    const users = await usersNamed(text);

    /* A device that was deleted can still be traced, so it is not looked up first. */
    if (users.length === 0 && !/^@|^ext:/.test(text)) {
        return {device: text};
    }
    return {user: users.length === 1 ? users[0] : await oneUser(text, 'who')};
}

/** @param {Finding} found */
function finding(found) {
    const {name, tone} = OUTCOMES[found.outcome];
    const notes = [
        found.device_id && code(found.device_id),
        found.provider,
        found.time && dateTime(found.time),
        isAhead(found.not_before) && ['goes ', when(found.not_before)],
        found.delivered_at && ['delivered ', when(found.delivered_at)],
        found.opened_at && ['opened ', when(found.opened_at)],
        found.basis === 'current_data' && 'worked out from today’s data',
    ].filter(Boolean);

    return div('finding', div('outcome', badge(name, tone)), twoLines(
        [found.explanation, found.filter && ` (${words(found.filter)})`],
        [notes.map((note, at) => [at > 0 && ' · ', note]),
            found.vendor_reply && div('', 'The vendor said: ', code(found.vendor_reply))]));
}

/**
 * @param {string} push
 * @param {Recipient} recipient
 */
async function trace(push, {user, device}) {
    /** @type {Page<Finding>} */
    const {data} = await get(route`/v1/pushes/${push}/trace`, {user: user && user.id, device});

    if (device && data.every(({reason}) => reason === 'no_device')) {
        throw new Problem(`No user or device is called “${device}”`, {field: 'who'});
    }
    return [
        user && person(user),
        data.map(finding),
        data.some(({outcome}) => outcome === 'accepted') && h('p', {class: 'hint'},
            'After the vendor accepts a push, a phone that is off, offline or in a focus mode ' +
            'may still not show it.'),
    ];
}

/**
 * @param {string} push
 * @param {string} who
 */
export async function findingsFor(push, who) {
    return trace(push, await recipientNamed(who));
}

/** @type {Column<ReceivedPush>[]} */
const HISTORY_COLUMNS = [
    {name: 'Push', cell: push =>
        twoLines(pushLink(push), [words(push.category), ' · ', when(push.created_at)])},
    {name: 'What happened', cell: push => div('stack tight', push.outcomes.map(finding))},
];

/** @param {string} user */
export function pushesOf(user) {
    return pagedTable(HISTORY_COLUMNS, pagesOf(route`/v1/users/${user}/pushes`),
        empty('send', 'No recent pushes', 'This user was in the audience of none.'));
}

/**
 * What a user has chosen that holds pushes back.
 * @param {string} user
 */
async function preferences(user) {
    const {categories, quiet_hours, default_quiet_hours} =
        await get(route`/v1/users/${user}/push-preferences`);
    const unwanted = Object.keys(categories).filter(name => !categories[name]);
    const quiet = quiet_hours || default_quiet_hours;

    return [
        unwanted.length > 0 && notice('warn', `They opted out of: ${unwanted.join(', ')}.`),
        quiet && span('hint', `Quiet hours: ${quiet}`),
    ];
}

/**
 * @param {string} who
 * @param {string} push Or nothing, for all of a user's recent ones.
 */
async function answer(who, push) {
    const recipient = await recipientNamed(who);
    const {user, device} = recipient;

    return [
        push && card('What happened', await trace(push, recipient)),
        card(user ? 'Their devices now' : 'The device now',
            user && [!push && person(user), await preferences(user.id)],
            deviceTable(user ? {user: user.id} : {device}),
            !user && !push && span('hint', 'To trace a device, choose a push above.')),
        user && !push && card('Their recent pushes', pushesOf(user.id)),
    ];
}

/** @param {unknown} error */
function refusal(error) {
    if (error instanceof Problem && error.status < 500) {
        return card(null, empty('search', 'Nothing to trace', error.message));
    }
    throw error;
}

/** @param {FormData} values */
function lookUp(values) {
    go(href(['trace'], {who: textOf(values, 'who'), push: textOf(values, 'push')}));
}

/** @type {View} */
export async function tracePage({query}) {
    const [who, chosen] = [query.get('who') || '', query.get('push') || ''];

    /** @type {Page<Push>} */
    const {data} = await get('/v1/pushes', {origin: 'broadcast', limit: 50});

    /** @type {[string, string][]} */
    const pushes = data.map(push => [push.id, `${titleOf(push)} · ${dateTime(push.due_at)}`]);

    return [
        heading('Why didn’t they get it?', {about: 'Belfry keeps an answer for every phone.'}),
        card(null, form(lookUp, div('ask',
            recipientField(who),
            field('Push', select('push', [['', 'All their recent ones'], ...pushes], chosen)),
            submit('Look up')))),
        who && await answer(who, chosen).catch(refusal),
    ];
}
