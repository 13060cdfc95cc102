/* Modal dialogs. The browser keeps the focus inside, and Escape closes them. */
import {div, h, refresh} from './dom.js';
import {button, field, form, input, submit} from './forms.js';

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {Child} body
 * @property {string} confirm The label of the button that says yes.
 * @property {string} [dismiss] The label of the one that says no.
 * @property {boolean} [danger]
 * @property {boolean} [onlyConfirm] There is nothing to cancel.
 * @property {(values: FormData) => unknown} work The dialog stays open if it throws.
 */

/**
 * Unless there is a field to fill in, the focus starts on Cancel, so a stray Enter does nothing.
 * @param {Question} question
 * @returns {Promise<boolean>} Whether the work was done.
 */
export function ask({title, body, confirm, dismiss = 'Cancel', danger, onlyConfirm, work}) {
    const dialog = h('dialog', {'aria-label': title});

    dialog.append(form(
        async values => {
            await work(values);
            dialog.close('done');
        },
        h('h2', {}, title), body,
        div('buttons',
            !onlyConfirm && button(dismiss, () => dialog.close()),
            submit(confirm, danger ? 'danger' : 'primary'))));
    document.body.append(dialog);
    dialog.showModal();

    return new Promise(resolve => dialog.addEventListener('close', () => {
        dialog.remove();
        resolve(dialog.returnValue === 'done');
    }));
}

/**
 * Shows a password or a key for the one time that it can be.
 * @param {string} title
 * @param {string} label
 * @param {string} secret
 */
function reveal(title, label, secret) {
    const box = input('secret', {value: secret, readonly: true, class: 'secret'});

    /* Browsers offer the clipboard only to pages on HTTPS or localhost. */
    const copy = button('Copy', async () => {
        await navigator.clipboard.writeText(secret);
        copy.textContent = 'Copied';
    });

    copy.hidden = !navigator.clipboard;
    box.onfocus = () => box.select();
    return ask({
        title,
        body: div('ask', field(label, box, 'Store it now. It cannot be shown again.'), copy),
        confirm: 'Done',
        onlyConfirm: true,
        work: () => null,
    });
}

/**
 * Asks a question whose answer is a new secret, and shows that.
 * @param {Omit<Question, 'work'>} question
 * @param {[string, string]} caption The title over the secret, and its label.
 * @param {(values: FormData) => Promise<string>} make
 */
export async function askForSecret(question, caption, make) {
    let secret = '';

    if (await ask({...question, work: async values => (secret = await make(values))})) {
        await reveal(...caption, secret);
        refresh();
    }
}
