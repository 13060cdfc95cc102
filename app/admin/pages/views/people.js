/* Users as other pages show and find them. */
import {absent, get, Problem, route} from '../kit/api.js';
import {h, href} from '../kit/dom.js';
import {avatar, twoLines} from '../kit/widgets.js';

/** @param {UserCard} user */
export function nameOf(user) {
    return user.name || user.handle || user.external_id || `User ${user.id}`;
}

/** @param {UserCard | undefined} user */
export function userLink(user) {
    return user ? h('a', {href: href(['users', user.id])}, h('bdi', {}, nameOf(user))) :
        'A deleted user';
}

/** @param {UserCard} user */
export function person(user) {
    return h('div', {class: 'person'}, avatar(nameOf(user)),
        twoLines(userLink(user), user.handle && `@${user.handle}`));
}

/**
 * The users that a text names exactly. `@mina` is a handle and `ext:42` an id of the app's own. A
 * bare word may be either, or Belfry's id.
 * @param {string} text
 * @returns {Promise<User[]>}
 */
export async function usersNamed(text) {
    const handle = text.replace(/^@/, '').toLowerCase();
    const refs = /^@|^ext:/.test(text) ? [text] : [text, `ext:${text}`];

    /** @type {(User | null)[]} */
    const found = await Promise.all(refs.filter(ref => /^[1-9]\d{0,17}$|^ext:./.test(ref))
        .map(ref => get(route`/v1/users/${ref}`).catch(absent)));

    if (couldBeHandle(handle)) {
        /** @type {Page<User>} */
        const {data} = await get('/v1/users', {q: handle, limit: 1});

        found.push(...data.filter(user => (user.handle || '').toLowerCase() === handle));
    }
    return [...new Map(found.flatMap(user => user ? [[user.id, user]] : [])).values()];
}

/** @param {string} text */
export function couldBeHandle(text) {
    return /^[^:]{1,40}$/.test(text);
}

/**
 * @param {string} text
 * @param {string} field Where a failure is shown.
 */
export async function oneUser(text, field) {
    const users = await usersNamed(text);

    if (users.length > 1) {
        throw new Problem(`“${text}” fits ${users.map(nameOf).join(' and ')}. ` +
            `Write @${text} for the handle, or ext:${text} for your own id`, {field});
    }
    if (users.length === 0) {
        throw new Problem(text ? `No user is called “${text}”` : 'Name a user', {field});
    }
    return users[0];
}
