/* The composer's part for whom a push goes to. */
import {absent, get, Problem, route} from '../kit/api.js';
import {div, h} from '../kit/dom.js';
import {counted} from '../kit/format.js';
import {choices, field, input, select, shownFor, textOf} from '../kit/forms.js';
import {card} from '../kit/widgets.js';
import {nameOf, oneUser} from '../views/people.js';
import {audiencePhrase, filterPhrases} from './wording.js';

const ACTIVITY_DAYS = [1, 7, 30, 90];

/**
 * @typedef {object} Audience
 * @property {object} spec As the API takes it.
 * @property {string[]} phrases The same in words.
 */

/** @param {Child} savedFields */
function sourceFields(savedFields) {
    return [
        shownFor('source', 'followers_of',
            field('Whose followers', input('audience.followers_of'), 'A handle or an id.')),
        shownFor('source', 'group',
            field('Group id', input('audience.group', {inputmode: 'numeric'}),
                'An item’s page shows the id of its group.')),
        shownFor('source', 'topic', field('Topic', input('audience.topic'))),
        shownFor('source', 'list',
            field('Ids', h('textarea', {name: 'audience.users', rows: 4}),
                'Paste a spreadsheet’s column, or separate them with commas. Up to 100,000.'),
            choices('These are', 'radio', 'id_kind',
                [['ext', 'Your user ids'], ['users', 'Belfry’s user ids'],
                    ['devices', 'Device ids']], ['ext'])),
        shownFor('source', 'saved', savedFields),
    ];
}

function filterFields() {
    /** @type {(test: string, label: string) => [string, string][]} */
    const activity = (test, label) =>
        ACTIVITY_DAYS.map(days => [`${test} ${days}`, `${label} ${counted(days, 'day')}`]);

    /** @type {(label: string, name: string, placeholder: string) => HTMLElement} */
    const part = (label, name, placeholder) =>
        field(label, input(`audience.filter.${name}`, {placeholder}));

    return h('details', {}, h('summary', {}, 'Narrow it down'), div('halves',
        field('Platform', select('audience.filter.platform',
            [['', 'Any'], ['ios', 'iOS'], ['android', 'Android']])),
        field('Last seen', select('audience.filter.last_seen', [['', 'Any time'],
            ...activity('within_days', 'Within'), ...activity('not_within_days', 'Not for')])),
        part('App version at least', 'app_version.gte', 'e.g. 6.3'),
        part('App version below', 'app_version.lt', 'e.g. 7'),
        part('Languages', 'locale', 'e.g. en, pt-BR'),
        part('Time zones', 'timezone', 'e.g. Europe/Paris'),
        part('With any of the tags', 'tags.any', 'e.g. premium, beta'),
        part('With none of the tags', 'tags.none', 'e.g. staff')));
}

/** @param {{picker: Child, saver: Child}} saved The controls for saved audiences. */
export function audienceCard(saved) {
    return card('Audience',
        choices('Send to', 'radio', 'source', [
            ['all', 'Everyone'], ['followers_of', 'Followers'], ['group', 'A group'],
            ['topic', 'A topic'], ['list', 'A list'], ['saved', 'Saved'],
        ], ['all']),
        sourceFields(saved.picker), filterFields(), saved.saver);
}

/** @param {string} text */
function listIn(text) {
    return text.split(/[,;，、\t\r\n]/).map(each => each.trim().replace(/^"(.*)"$/, '$1'))
        .filter(Boolean);
}

/**
 * Drops the members that say nothing.
 * @param {Record<string, any>} object
 */
function pruned(object) {
    return Object.fromEntries(Object.entries(object).filter(([, value]) =>
        typeof value === 'object' ? Object.keys(value).length > 0 : value));
}

/**
 * @param {FormData} values
 * @returns {Filter}
 */
function readFilter(values) {
    /** @param {string} name */
    const part = name => textOf(values, `audience.filter.${name}`);
    const [test, days] = part('last_seen').split(' ');

    return pruned({
        platform: listIn(part('platform')),
        last_seen: pruned({[test]: Number(days)}),
        app_version: pruned({gte: part('app_version.gte'), lt: part('app_version.lt')}),
        locale: listIn(part('locale')),
        timezone: listIn(part('timezone')),
        tags: pruned({any: listIn(part('tags.any')), none: listIn(part('tags.none'))}),
    });
}

/**
 * @param {FormData} values
 * @param {string} name
 * @param {string} request Is shown if the field is empty.
 */
function needed(values, name, request) {
    if (!textOf(values, name)) {
        throw new Problem(request, {field: name});
    }
    return textOf(values, name);
}

/**
 * For each choice of "Send to": the audience as the API takes it, and in words.
 * @type {Record<string, (values: FormData) => Promise<[object, string]>>}
 */
const SOURCES = {
    async all() {
        return [{all: true}, audiencePhrase({kind: 'all'})];
    },

    async followers_of(values) {
        const name = 'audience.followers_of';
        const user = await oneUser(textOf(values, name), name);

        return [{followers_of: user.id}, audiencePhrase({kind: 'followers_of'}, nameOf(user))];
    },

    async group(values) {
        const id = needed(values, 'audience.group', 'Give the group’s id');
        const group = await get(route`/v1/groups/${id}`).catch(absent);

        if (!group) {
            throw new Problem('No group has this id', {field: 'audience.group'});
        }
        return [{group: id}, audiencePhrase({kind: 'group'}, group.name)];
    },

    async topic(values) {
        const topic = needed(values, 'audience.topic', 'Name a topic');

        return [{topic}, audiencePhrase({kind: 'topic', topic})];
    },

    async list(values) {
        const idKind = values.get('id_kind');
        const kind = idKind === 'devices' ? 'devices' : 'users';
        const ids = new Set(listIn(needed(values, 'audience.users', 'List at least one id'))
            .map(id => idKind === 'ext' ? id.replace(/^(ext:)?/, 'ext:') : id));

        return [{[kind]: [...ids]}, audiencePhrase({kind, listed: ids.size})];
    },

    async saved(values) {
        const saved = needed(values, 'audience.saved', 'Choose a saved audience');
        const {audience} = await get(route`/v1/audiences/${saved}`);
        const overridden = readFilter(values);
        const kept = Object.entries(audience.filter || {}).filter(([part]) => !overridden[part]);

        return [{saved}, [`The saved audience “${saved}”`,
            ...filterPhrases(Object.fromEntries(kept))].join(' · ')];
    },
};

/**
 * @param {FormData} values
 * @returns {Promise<Audience>}
 */
export async function readAudience(values) {
    const [spec, phrase] = await SOURCES[textOf(values, 'source')](values);
    const filter = readFilter(values);

    return {spec: {...spec, ...pruned({filter})}, phrases: [phrase, ...filterPhrases(filter)]};
}
