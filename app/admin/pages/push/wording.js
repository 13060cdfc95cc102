/* Pushes, audiences and outcomes in a marketer's words. */
import {get, getMany} from '../kit/api.js';
import {h, href} from '../kit/dom.js';
import {counted, dateTime, words} from '../kit/format.js';
import {badge, notice} from '../kit/widgets.js';
import {nameOf} from '../views/people.js';

/** @type {Record<Push['state'], [string, Tone]>} */
const STATES = {
    scheduled: ['Scheduled', 'info'],
    queued: ['Queued', 'info'],
    running: ['Sending', 'info'],
    paused: ['Paused', 'warn'],
    done: ['Finished', 'good'],
    cancelled: ['Cancelled', 'plain'],
};

/** @type {Record<Finding['outcome'], {name: string, tone: Tone, about: string}>} */
export const OUTCOMES = {
    accepted: {name: 'Accepted', tone: 'good', about: 'Apple, Google or another vendor took it'},
    disabled: {name: 'Switched off', tone: 'warn', about: 'Push is off, or they opted out'},
    capped: {name: 'Over the cap', tone: 'warn', about: 'They had enough pushes that day'},
    dead_token: {name: 'Dead token', tone: 'bad', about: 'Most often, the app was removed'},
    failed: {name: 'Failed', tone: 'bad', about: 'The vendor refused it'},
    expired: {name: 'Expired', tone: 'bad', about: 'It could not go in time'},
    cancelled: {name: 'Cancelled', tone: 'plain', about: 'It was stopped first'},
    pending: {name: 'Waiting', tone: 'info', about: 'Still to go'},
    not_in_audience: {name: 'Not in the audience', tone: 'plain', about: ''},
};

/** @type {Record<string, string>} */
const TERMS = {
    eq: 'is', ne: 'is not', gt: 'above', gte: 'at least', lt: 'below', lte: 'at most',
    any: 'with any of', all: 'with all of', none: 'with none of',
    within_days: 'within', not_within_days: 'not within',
    ios: 'iOS', android: 'Android', locale: 'Language', os_version: 'OS version',
};

/** @param {Push} push */
export function stateBadge(push) {
    return badge(...STATES[push.state]);
}

/** @param {{label?: string | null, message: Message}} push */
export function titleOf({label, message}) {
    return label || message.title || message.body || 'Silent push';
}

/** @param {{id: string, label?: string | null, message: Message}} push */
export function pushLink(push) {
    return h('a', {href: href(['pushes', push.id])}, h('bdi', {}, titleOf(push)));
}

/**
 * A time on each phone's own clock, which belongs to no zone.
 * @param {string} time
 */
export function localTime(time) {
    return `${dateTime(time.slice(0, 'YYYY-MM-DDTHH:MM'.length))}, on each phone’s clock`;
}

/**
 * A phrase for each part, such as "App version at least 6.3".
 * @param {Filter} filter
 */
export function filterPhrases(filter = {}) {
    return Object.entries(filter).map(([part, rule]) => {
        const conditions = Array.isArray(rule) ?
            rule.map(choice => part === 'platform' && TERMS[choice] || choice).join(' or ') :
            Object.entries(rule).map(([test, value]) => `${TERMS[test] || test} ` +
                (typeof value === 'number' ? counted(value, 'day') : value)).join(' and ');

        return `${TERMS[part] || words(part)}: ${conditions}`;
    });
}

/**
 * @param {Push['audience']} audience
 * @param {string} source The name of the user or the group, if it is known.
 */
export function audiencePhrase({kind, listed, topic}, source = '') {
    switch (kind) {
    case 'all':
        return 'Everyone';
    case 'followers_of':
        return `Followers of ${source || 'a user'}`;
    case 'group':
        return `Members of ${source || 'a group'}`;
    case 'topic':
        return `Subscribers to ${topic}`;
    default:
        return counted(listed || 0, `listed ${kind.slice(0, -1)}`);
    }
}

/**
 * Adds whom each push is for, in words.
 * @param {Push[]} pushes
 */
export async function withAudiences(pushes) {
    const [users, groups] = await Promise.all([
        getMany('/v1/users', pushes.flatMap(({audience}) => audience.followers_of || [])),
        getMany('/v1/groups', pushes.flatMap(({audience}) => audience.group || [])),
    ]);

    return pushes.map(push => {
        const {followers_of = '', group = ''} = push.audience;
        const source = users.get(followers_of) || groups.get(group);

        return {...push, whom: audiencePhrase(push.audience, source && nameOf(source))};
    });
}

/** What would keep a push from going out now. */
export async function obstacles() {
    /** @type {{senders: number, providers: Record<string, string | null>[]}} */
    const {senders, providers} = await get('/v1/pushes/status');

    return [
        senders === 0 && notice('warn', 'No sender is running, so pushes will only queue up.'),
        providers.map(({name, halted_since, vendor_reply}) => halted_since && notice('warn',
            `The provider ${name} is halted, and its pushes wait. It said: ${vendor_reply}`)),
    ];
}
