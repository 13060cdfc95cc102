import {call} from '../kit/api.js';
import {div, h} from '../kit/dom.js';
import {field, form, input, submit, textOf} from '../kit/forms.js';
import {card, notice} from '../kit/widgets.js';

/**
 * @param {(session: Session) => void} enter
 * @param {boolean} ended A session has just ended under the operator's hands.
 */
export function signInPage(enter, ended) {
    /** @param {FormData} values */
    async function signIn(values) {
        enter(await call('POST', '/session',
            {name: textOf(values, 'name'), password: values.get('password')}));
    }

    return h('main', {class: 'gate'}, card(null,
        h('img', {src: 'icon.svg', alt: '', width: 44, height: 44}),
        h('h1', {}, 'Sign in to Belfry'),
        ended && notice('warn', 'Your session has ended. Sign in to carry on.'),
        form(signIn,
            field('Name', input('name',
                {required: true, autocomplete: 'username', autocapitalize: 'none'})),
            field('Password', input('password',
                {required: true, type: 'password', autocomplete: 'current-password'})),
            div('buttons', submit('Sign in'))),
        h('p', {class: 'hint'}, 'Forgot your password? An admin can give you a new one.')));
}
