/* The composer. */
import {get, route} from '../kit/api.js';
import {div, fill, go, href} from '../kit/dom.js';
import {attempt, button, form, showChosenParts, submit} from '../kit/forms.js';
import {icon} from '../kit/icons.js';
import {card, heading} from '../kit/widgets.js';
import {audienceCard} from './audience.js';
import {chosenTime, deliveryCard} from './delivery.js';
import {liveEstimate} from './estimate.js';
import {messageCard, readAppearance, readTranslations} from './message.js';
import {phone} from './phone.js';
import {savedControls, savedNames} from './saved.js';
import {confirmAndSend, sendTest} from './sending.js';
import {obstacles} from './wording.js';

/**
 * Kept until it is sent, so a look at another page or a session's end loses nothing.
 * @type {HTMLFormElement | null}
 */
let draft = null;

/**
 * The phone shows the translation that is being written, and otherwise the message itself.
 * @param {HTMLFormElement} element
 */
function preview(element) {
    const values = new FormData(element);
    const message = readAppearance(values);
    const edited = [...element.querySelectorAll('.translation')]
        .findIndex(each => each.contains(document.activeElement));
    const {title = message.title, body = message.body} =
        edited >= 0 ? readTranslations(values)[edited][1] : {};

    return phone({...message, title, body}, new Date(chosenTime(values) || Date.now()));
}

/** @param {FormData} values */
async function send(values) {
    const id = await confirmAndSend(values);

    if (id) {
        draft = null;
        go(href(['pushes', id]));
    }
}

/**
 * @param {Message} message
 * @param {Category[]} categories
 * @param {string[]} saved
 */
function composer(message, categories, saved) {
    const element = form(send);
    const screen = div('');
    const estimate = liveEstimate(() => new FormData(element));
    const audience = audienceCard(savedControls(element, saved));

    function redraw() {
        showChosenParts(element);
        fill(screen, preview(element));
    }

    fill(element, div('composer',
        div('stack', messageCard(message), audience, deliveryCard(categories)),
        div('stack beside', screen, card(null, estimate.element, div('buttons',
            button('Send a test', () => attempt(element, sendTest)),
            submit([icon('send'), 'Review']))))));
    element.addEventListener('input', redraw);
    element.addEventListener('focusin', redraw);
    audience.addEventListener('input', estimate.update);
    redraw();
    estimate.update();
    return element;
}

/** @type {View} */
export async function composePage({query}) {
    const source = query.get('from');
    const warnings = await obstacles();

    if (!draft || source) {
        const [earlier, categories, saved] = await Promise.all([
            source ? get(route`/v1/pushes/${source}`) : {message: {}},
            get('/categories'),
            savedNames(),
        ]);

        draft = composer(earlier.message, categories.data, saved);
        history.replaceState(null, '', href(['compose']));
    }
    return [
        heading('New push', {
            actions: button('Start over', () => {
                draft = null;
                go(href(['compose']));
            }),
        }),
        warnings, draft,
    ];
}
