import {call, Problem, session} from '../kit/api.js';
import {div, refresh} from '../kit/dom.js';
import {field, form, input, submit, toast} from '../kit/forms.js';
import {card, heading} from '../kit/widgets.js';

/** @param {FormData} values */
async function changePassword(values) {
    if (values.get('password') !== values.get('again')) {
        throw new Problem('The two new passwords differ', {field: 'again'});
    }
    await call('PUT', '/password',
        {current_password: values.get('current_password'), password: values.get('password')});
    toast('Your password is changed, and your other sessions have ended.');
    refresh();
}

/** @type {View} */
export function accountPage() {
    const fresh = {type: 'password', required: true, minlength: 8, autocomplete: 'new-password'};

    return [
        heading('Your account', {about: `You are ${session.name}, with the ${session.role} role.`}),
        div('narrow', card('Change your password', form(changePassword,
            field('Current password', input('current_password',
                {type: 'password', required: true, autocomplete: 'current-password'})),
            field('New password', input('password', fresh), 'At least 8 characters.'),
            field('New password again', input('again', fresh)),
            div('buttons', submit('Change password'))))),
    ];
}
