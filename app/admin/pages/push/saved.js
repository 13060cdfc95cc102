/* Audiences that are kept under a name. */
import {call, get, Problem, route} from '../kit/api.js';
import {ask} from '../kit/dialogs.js';
import {div, h} from '../kit/dom.js';
import {attempt, button, field, input, select, textOf, toast} from '../kit/forms.js';
import {readAudience} from './audience.js';

/** @returns {Promise<string[]>} */
export async function savedNames(cursor = '') {
    /** @type {Page<{name: string}>} */
    const {data, next} = await get('/v1/audiences', {limit: 100, cursor});

    return [...data.map(({name}) => name), ...next ? await savedNames(next) : []];
}

/**
 * @param {FormData} values
 * @param {HTMLSelectElement} list
 */
async function save(values, list) {
    const {spec, phrases} = await readAudience(values);

    /**
     * The API would replace one of the same name, which a colleague may rely on.
     * @param {FormData} answer
     */
    async function work(answer) {
        const name = textOf(answer, 'name').replace(/\s+/g, '-');

        if ((await savedNames()).includes(name)) {
            throw new Problem('Another audience has this name', {field: 'name'});
        }
        await call('PUT', route`/v1/audiences/${name}`, spec);
        list.append(h('option', {}, name));
        toast(`The audience is saved as “${name}”.`);
    }

    await ask({
        title: 'Save this audience',
        body: [
            h('blockquote', {}, phrases.join(' · ')),
            field('Name', input('name', {required: true, placeholder: 'e.g. lapsed-android'}),
                'It is counted anew for each push.'),
        ],
        confirm: 'Save',
        work,
    });
}

/** @param {HTMLSelectElement} list */
async function removeChosen(list) {
    if (list.value && await ask({
        title: `Delete “${list.value}”?`,
        body: h('p', {}, 'Pushes that are already sent or scheduled keep their audience.'),
        confirm: 'Delete',
        danger: true,
        work: () => call('DELETE', route`/v1/audiences/${list.value}`),
    })) {
        list.selectedOptions[0].remove();
        list.dispatchEvent(new Event('input', {bubbles: true}));
    }
}

/**
 * @param {HTMLFormElement} composer
 * @param {string[]} names
 */
export function savedControls(composer, names) {
    const list = select('audience.saved', names.map(name => [name, name]));

    return {
        picker: div('ask',
            field('Saved audience', list), button('Delete', () => removeChosen(list), 'risky')),
        saver: div('', button('Save this audience',
            () => attempt(composer, values => save(values, list)), 'small')),
    };
}
