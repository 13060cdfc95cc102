/* Numbers and times as people read them. Times are shown in the browser's zone. */
import {h} from './dom.js';

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [['day', 86400], ['hour', 3600], ['minute', 60], ['second', 1]];

const WEEK = 7 * 86400;

/**
 * @param {number} value
 * @param {number} decimals At most.
 */
export function number(value, decimals = 0) {
    return value.toLocaleString('en', {maximumFractionDigits: decimals});
}

/**
 * @param {number} count
 * @param {string} noun One whose plural ends in an s.
 */
export function counted(count, noun) {
    return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
    return `${number(whole > 0 ? 100 * part / whole : 0, 1)}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
    const [unit, size] = UNITS.find(each => seconds >= each[1]) || ['second', 1];

    return counted(Math.round(seconds / size), unit);
}

/** @param {string | Date} time */
export function dateTime(time) {
    return new Date(time).toLocaleString('en-GB', {dateStyle: 'medium', timeStyle: 'short'});
}

/** @param {string} time */
function nearness(time) {
    const seconds = (Date.parse(time) - Date.now()) / 1000;

    if (Math.abs(seconds) >= WEEK) {
        return new Date(time).toLocaleDateString('en-GB', {dateStyle: 'medium'});
    }
    if (Math.abs(seconds) < 60) {
        return 'just now';
    }
    return seconds < 0 ? `${duration(-seconds)} ago` : `in ${duration(seconds)}`;
}

/**
 * How long ago, with the exact time on hover.
 * @param {string} time
 */
export function when(time) {
    return h('time', {datetime: time, title: new Date(time).toString()}, nearness(time));
}

/**
 * Whether a time is far enough ahead to be worth telling.
 * @param {string | null} time
 * @returns {time is string}
 */
export function isAhead(time) {
    return time !== null && Date.parse(time) > Date.now() + 60 * 1000;
}

/**
 * `dead_token` as "Dead token".
 * @param {string} code
 */
export function words(code) {
    return code.charAt(0).toUpperCase() + code.slice(1).replace(/[_.]/g, ' ');
}
