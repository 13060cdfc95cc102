/* The parts that pages are made of. */
import {div, h, span} from './dom.js';
import {icon} from './icons.js';

/** @typedef {import('./icons.js').IconName} IconName */

/**
 * @param {string} title
 * @param {{about?: Child, back?: [string, string], actions?: Child}} extras `back` is the name and
 *     the address of the page above.
 */
export function heading(title, {about, back, actions} = {}) {
    return h('header', {class: 'heading'},
        div('',
            back && h('a', {class: 'back', href: back[1]}, icon('back'), back[0]),
            h('h1', {tabindex: -1, dir: 'auto'}, title),
            about && div('about', about)),
        actions && div('actions', actions));
}

/**
 * @param {Child} title
 * @param {...Child} children
 */
export function card(title, ...children) {
    return h('section', {class: 'card'}, title && h('h2', {}, title), children);
}

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function badge(text, tone = 'plain') {
    return span(`badge ${tone}`, text);
}

/**
 * @param {Tone} tone
 * @param {...Child} children
 */
export function notice(tone, ...children) {
    return h('div', {class: `notice ${tone}`, role: tone === 'bad' && 'alert'},
        icon(tone === 'good' ? 'check' : 'alert'), div('', children));
}

/**
 * @param {IconName} picture
 * @param {string} title
 * @param {string} advice
 * @param {Child} [action]
 */
export function empty(picture, title, advice, action) {
    return div('empty', icon(picture), h('h3', {}, title), h('p', {}, advice), action);
}

/**
 * @param {unknown} error
 * @param {() => void} retry
 */
export function failure(error, retry) {
    return h('div', {class: 'empty failure', role: 'alert'},
        icon('alert'), h('h3', {}, 'This did not load'), h('p', {}, messageOf(error)),
        h('button', {type: 'button', class: 'button', onclick: retry}, 'Try again'));
}

/** @param {unknown} error */
export function messageOf(error) {
    return error instanceof Error ? error.message : String(error);
}

export function loading() {
    return h('div', {class: 'loading', role: 'progressbar', 'aria-label': 'Loading'});
}

/**
 * Names and values. Those without a value are left out.
 * @param {Record<string, Child>} pairs
 */
export function facts(pairs) {
    return h('dl', {class: 'facts'}, Object.entries(pairs).map(([name, value]) =>
        value && div('', h('dt', {}, name), h('dd', {}, value))));
}

/**
 * @param {string} name
 * @param {string} value
 * @param {string} [unit]
 */
export function figure(name, value, unit) {
    return div('figure', div('name', name), div('value', value, unit && h('small', {}, unit)));
}

/**
 * @param {[string, string, boolean][]} choices Each one's name and address, and whether it is open.
 */
export function tabs(choices) {
    return h('nav', {class: 'tabs', 'aria-label': 'Views'}, choices.map(([name, address, open]) =>
        h('a', {href: address, 'aria-current': open && 'page'}, name)));
}

/**
 * A letter in a circle whose colour follows from the name.
 * @param {string} name
 */
export function avatar(name) {
    const letters = [...name];
    const circle = h('span', {class: 'avatar', 'aria-hidden': 'true'},
        (letters.find(letter => /[^\s!-/:-@]/.test(letter)) || '?').toUpperCase());
    const hue = letters.reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 360, 0);

    circle.style.setProperty('--hue', String(hue));
    return circle;
}

/**
 * A line with a quieter one under it.
 * @param {Child} first
 * @param {Child} second
 */
export function twoLines(first, second) {
    return div('lines', div('first', first), second && div('second', second));
}

/** @param {string} text */
export function code(text) {
    return h('code', {}, text);
}
