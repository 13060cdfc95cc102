/* The composer's part for when and how a push goes out. */
import {Problem} from '../kit/api.js';
import {div, h} from '../kit/dom.js';
import {dateTime, words} from '../kit/format.js';
import {choices, field, input, select, shownFor, textOf} from '../kit/forms.js';
import {card} from '../kit/widgets.js';
import {localTime} from './wording.js';

/** @param {Category} category */
function categoryLabel({name, daily_cap}) {
    return `${words(name)}: ${daily_cap > 0 ? `at most ${daily_cap} a day` : 'no daily cap'}`;
}

/** @param {Category[]} categories */
export function deliveryCard(categories) {
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

    return card('Delivery',
        choices('When', 'radio', 'timing',
            [['now', 'Now'], ['send_at', 'At a set time'], ['local_time', 'At their local time']],
            ['now']),
        shownFor('timing', 'send_at', field('Date and time',
            input('send_at', {type: 'datetime-local'}), `In your time zone, ${zone}.`)),
        shownFor('timing', 'local_time', field('Date and time on their clock',
            input('local_time', {type: 'datetime-local'}),
            'Each phone gets it when its own clock shows this time.')),
        div('halves',
            field('Category', select('category',
                categories.map(category => [category.name, categoryLabel(category)]), 'campaign')),
            field('Name in the console', input('label', {placeholder: 'Optional'}))),
        h('details', {}, h('summary', {}, 'Priority, expiry and pace'), div('halves',
            field('Priority', select('lane', [['', 'Automatic'], ['urgent', 'Urgent'],
                ['normal', 'Normal'], ['bulk', 'Bulk']])),
            field('Give up after', select('ttl', [['1800', '30 minutes'], ['14400', '4 hours'],
                ['86400', '1 day'], ['259200', '3 days']], '86400')),
            field('Devices a second', input('rate', {type: 'number', min: 1,
                placeholder: 'No limit'})))));
}

/**
 * The time that was chosen, if one was.
 * @param {FormData} values
 */
export function chosenTime(values) {
    return textOf(values, textOf(values, 'timing'));
}

/**
 * @param {FormData} values
 * @returns {{timing: object, phrase: string}} The phrase is empty for a push that goes now.
 */
function readTiming(values) {
    const name = textOf(values, 'timing');
    const time = chosenTime(values);

    if (name === 'now') {
        return {timing: {}, phrase: ''};
    }

    /* The API would send at once, which is not what someone who mistyped a date wants. */
    if (!(Date.parse(time) > Date.now())) {
        throw new Problem(time ? 'This time has passed' : 'Choose a date and time', {field: name});
    }
    return name === 'send_at' ?
        {timing: {send_at: new Date(time).toISOString()}, phrase: dateTime(time)} :
        {timing: {local_time: time}, phrase: localTime(time)};
}

/** @param {FormData} values */
export function readDelivery(values) {
    const {timing, phrase} = readTiming(values);

    return {
        schedule: phrase,
        options: {
            ...timing,
            category: textOf(values, 'category'),
            label: textOf(values, 'label') || undefined,
            lane: textOf(values, 'lane') || undefined,
            ttl: Number(values.get('ttl')),
            rate: Number(values.get('rate')) || undefined,
        },
    };
}
