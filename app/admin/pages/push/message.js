/* The composer's part for what a push says. */
import {Problem} from '../kit/api.js';
import {div, h} from '../kit/dom.js';
import {button, choices, field, input, textOf} from '../kit/forms.js';
import {icon} from '../kit/icons.js';
import {card} from '../kit/widgets.js';

/**
 * @param {string} name
 * @param {string | undefined} text
 * @param {Attributes} attributes
 */
function textArea(name, text, attributes = {}) {
    return h('textarea', {name, rows: 3, dir: 'auto', ...attributes}, text);
}

/**
 * @param {string} locale
 * @param {Wording} wording
 */
function translation(locale = '', {title, body} = {}) {
    const element = div('exhibit translation',
        div('halves',
            field('Language', input('message.translations', {value: locale, placeholder: 'pt-BR'})),
            field('Translated title', input('translated_title', {value: title, dir: 'auto'}))),
        field('Translated text', textArea('translated_body', body, {rows: 2})),
        div('', button('Remove', () => element.remove(), 'small')));

    return element;
}

/** @param {Message} message To start from. */
export function messageCard(message) {
    const translations = div('stack tight', Object.entries(message.translations || {})
        .map(([locale, wording]) => translation(locale, wording)));

    function addTranslation() {
        translations.appendChild(translation()).querySelectorAll('input')[0].focus();
    }

    return card('Message',
        field('Title', input('message.title', {value: message.title, dir: 'auto'})),
        field('Text', textArea('message.body', message.body)),
        translations,
        div('', button([icon('plus'), 'Add a translation'], addTranslation, 'small')),
        h('details', {open: Boolean(message.image || message.data)},
            h('summary', {}, 'Picture, sound and data'),
            div('stack',
                field('Picture', input('message.image',
                    {value: message.image, placeholder: 'https://', inputmode: 'url'})),
                choices('Sound', 'radio', 'sound', [['', 'None'], ['default', 'The usual one']],
                    [message.sound ? 'default' : '']),
                field('Data for the app',
                    textArea('message.data', JSON.stringify(message.data),
                        {placeholder: '{"screen": "offers"}', spellcheck: 'false'}),
                    'JSON that tells your app what to open. Its developers know the form.'))));
}

/**
 * @param {FormData} values
 * @returns {[string, Wording][]}
 */
export function readTranslations(values) {
    const [locales, titles, bodies] =
        ['message.translations', 'translated_title', 'translated_body'].map(name =>
            values.getAll(name).map(value => String(value).trim() || undefined));

    return locales.map((locale, at) => [locale || '', {title: titles[at], body: bodies[at]}]);
}

/**
 * What the phone shows.
 * @param {FormData} values
 * @returns {Message}
 */
export function readAppearance(values) {
    const [title, body, image] =
        ['title', 'body', 'image'].map(name => textOf(values, `message.${name}`) || undefined);

    return {title, body, image};
}

/** @param {string} text */
function parseData(text) {
    /** @param {string} advice */
    const refusal = advice => new Problem(advice, {field: 'message.data'});

    /* JavaScript would quietly round such a number, and it is most likely an id. */
    /** @type {(key: string, value: unknown) => unknown} */
    const keepExact = (key, value) => {
        if (Number.isInteger(value) && !Number.isSafeInteger(value)) {
            throw refusal(`Put the long number under “${key}” in quotes`);
        }
        return value;
    };

    try {
        return text ? JSON.parse(text, keepExact) : undefined;
    } catch (error) {
        throw error instanceof Problem ? error :
            refusal('This is not JSON. It should look like {"screen": "offers"}');
    }
}

/**
 * @param {FormData} values
 * @returns {Message}
 */
export function readMessage(values) {
    const appearance = readAppearance(values);
    const written = readTranslations(values).filter(([, {title, body}]) => title || body);
    const translations = Object.fromEntries(written);

    if (!appearance.title && !appearance.body) {
        throw new Problem('Write a title or a text', {field: 'message.title'});
    }
    if ('' in translations || Object.keys(translations).length < written.length) {
        throw new Problem('Give each translation a language of its own, such as de or pt-BR',
            {field: 'message.translations'});
    }
    return {
        ...appearance,
        sound: textOf(values, 'sound') || undefined,
        data: parseData(textOf(values, 'message.data')),
        translations: written.length > 0 ? translations : undefined,
    };
}
