/* Forms and their controls. A refusal is shown beside the field that it names. */
import {Problem} from './api.js';
import {div, fill, go, h, href, span} from './dom.js';
import {icon} from './icons.js';
import {messageOf, notice} from './widgets.js';

const TOAST_TIME = 6000;

let lastId = 0;

/**
 * @param {string} text
 * @param {Tone} tone
 */
export function toast(text, tone = 'good') {
    const note = notice(tone, text);

    document.querySelectorAll('#toasts').forEach(holder => fill(holder, note));
    setTimeout(() => note.remove(), TOAST_TIME);
}

/**
 * Runs `work` unless the element is still busy with the last. It is not disabled meanwhile, which
 * would cost it the keyboard's focus.
 * @param {HTMLElement} element
 * @param {() => unknown} work
 * @param {(error: unknown) => void} onError
 */
async function whileBusy(element, work, onError) {
    if (element.hasAttribute('aria-busy')) {
        return;
    }
    element.setAttribute('aria-busy', 'true');
    try {
        await work();
    } catch (error) {
        onError(error);
    } finally {
        element.removeAttribute('aria-busy');
    }
}

/**
 * @param {Child} label
 * @param {() => unknown} work What it throws is shown to the operator.
 * @param {string} look
 */
export function button(label, work, look = '') {
    const element = h('button', {type: 'button', class: `button ${look}`}, label);

    element.onclick = () => whileBusy(element, work, error => toast(messageOf(error), 'bad'));
    return element;
}

/**
 * @param {Child} label
 * @param {string} look
 */
export function submit(label, look = 'primary') {
    return h('button', {type: 'submit', class: `button ${look}`}, label);
}

/**
 * @param {string} label
 * @param {HTMLElement} control Its `name` is the API's for the field.
 * @param {Child} [hint]
 */
export function field(label, control, hint) {
    const id = control.id = `field-${++lastId}`;

    control.setAttribute('aria-describedby', `${id}-hint`);
    return div('field', h('label', {for: id}, label), control,
        h('div', {class: 'hint', id: `${id}-hint`}, hint));
}

/**
 * @param {string} name
 * @param {Attributes} attributes
 */
export function input(name, attributes = {}) {
    return h('input', {name, type: 'text', autocomplete: 'off', ...attributes});
}

/**
 * @param {string} name
 * @param {[string, string][]} options Values and their labels.
 * @param {string} [chosen]
 */
export function select(name, options, chosen) {
    return h('select', {name}, options.map(([value, label]) =>
        h('option', {value, selected: value === chosen}, label)));
}

/**
 * Radio buttons or check boxes: as pills, or as rows if they have explanations.
 * @param {string} legend
 * @param {'radio' | 'checkbox'} type
 * @param {string} name
 * @param {[string, string, string?][]} options Values, labels and explanations.
 * @param {string[]} chosen
 */
export function choices(legend, type, name, options, chosen = []) {
    return h('fieldset', {class: 'field'}, h('legend', {}, legend),
        div(options[0][2] ? 'options' : 'pills', options.map(([value, label, about]) =>
            h('label', {},
                h('input', {type, name, value, checked: chosen.includes(value)}),
                span('', label, about && h('small', {}, about))))));
}

/**
 * The control for a field such as `audience.users[3]`, or for the nearest that holds it.
 * @param {HTMLFormElement} element
 * @param {string} name
 * @returns {HTMLElement | null}
 */
function controlFor(element, name) {
    const outer = name.replace(/(^|[.[])[^.[]*$/, '');

    return element.querySelector(`[name="${CSS.escape(name)}"]`) ||
        (outer ? controlFor(element, outer) : null);
}

/**
 * @param {HTMLFormElement} element
 * @param {unknown} error
 */
function showProblem(element, error) {
    const control = error instanceof Problem ? controlFor(element, error.field) : null;
    const place = control && control.closest('.field');

    if (!control || !place || place.closest('[hidden]')) {
        const general = div('problem', notice('bad', messageOf(error)));

        (element.querySelector('.buttons') || element.appendChild(div(''))).before(general);
        general.scrollIntoView({block: 'nearest'});
        return;
    }

    const fold = control.closest('details');

    if (fold) {
        fold.open = true;
    }
    place.append(h('div', {class: 'problem', role: 'alert'}, messageOf(error)));
    control.setAttribute('aria-invalid', 'true');
    control.focus();
}

/** @param {HTMLFormElement} element */
function clearProblems(element) {
    element.querySelectorAll('.problem').forEach(old => old.remove());
    element.querySelectorAll('[aria-invalid]').forEach(old => old.removeAttribute('aria-invalid'));
}

/**
 * Runs work on a form's values, and shows in the form what that throws.
 * @param {HTMLFormElement} element
 * @param {(values: FormData) => unknown} work
 */
export function attempt(element, work) {
    clearProblems(element);
    return whileBusy(element, () => work(new FormData(element)),
        error => showProblem(element, error));
}

/**
 * @param {(values: FormData) => unknown} work
 * @param {...Child} children
 */
export function form(work, ...children) {
    const element = h('form', {}, children);

    element.oninput = () => clearProblems(element);
    element.onsubmit = event => {
        event.preventDefault();
        attempt(element, work);
    };
    return element;
}

/**
 * @param {FormData} values
 * @param {string} name
 */
export function textOf(values, name) {
    return String(values.get(name) || '').trim();
}

/**
 * Leads to the same page with `q`.
 * @param {string} page
 * @param {string} label
 * @param {string} current
 */
export function searchBox(page, label, current) {
    const box = input('q', {type: 'search', value: current, placeholder: label});
    const element = form(values => go(href([page], {q: textOf(values, 'q')})),
        icon('search'), box, submit('Search', ''));

    box.setAttribute('aria-label', label);
    element.className = 'search';
    element.setAttribute('role', 'search');
    return element;
}

/**
 * A part of a form that belongs to one radio button. See showChosenParts().
 * @param {string} name
 * @param {string} value
 * @param {...Child} children
 */
export function shownFor(name, value, ...children) {
    return h('fieldset', {class: 'stack', 'data-choice': name, 'data-value': value}, children);
}

/**
 * The other parts are disabled too, so that what was left in them is neither checked nor sent.
 * @param {HTMLFormElement} element
 */
export function showChosenParts(element) {
    const values = new FormData(element);

    for (const part of element.querySelectorAll('fieldset')) {
        const {choice, value} = part.dataset;

        part.hidden = part.disabled = choice !== undefined && values.get(choice) !== value;
    }
}
