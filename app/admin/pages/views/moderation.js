/* Takedowns and bans, each behind a question that says what will happen. */
import {call, may, route} from '../kit/api.js';
import {ask} from '../kit/dialogs.js';
import {h} from '../kit/dom.js';
import {button, toast} from '../kit/forms.js';
import {nameOf} from './people.js';

/**
 * @typedef {object} Measure
 * @property {string} label
 * @property {string} title
 * @property {string} subject
 * @property {string} effect
 * @property {'PUT' | 'DELETE'} method PUT imposes it, and DELETE lifts it.
 * @property {string} path
 * @property {string} done
 */

/**
 * @param {Item} item
 * @returns {Measure}
 */
export function takedownOf(item) {
    const common = {subject: item.title, path: route`/v1/items/${item.id}/takedown`};

    return item.state === 'removed' ? {
        ...common, method: 'DELETE', label: 'Restore', title: 'Restore this item?',
        effect: 'It goes back to where it was.', done: 'The item is back.',
    } : {
        ...common, method: 'PUT', label: 'Take down', title: 'Take this item down?',
        effect: 'Only its author will see it. You can restore it later.',
        done: 'The item is taken down.',
    };
}

/**
 * @param {ItemComment} comment
 * @returns {Measure}
 */
export function deletionOf(comment) {
    return {
        subject: comment.body, path: route`/v1/comments/${comment.id}/takedown`, method: 'PUT',
        label: 'Delete', title: 'Delete this comment?', done: 'The comment is deleted.',
        effect: 'Its replies go with it. This cannot be undone.',
    };
}

/**
 * @param {UserCard} user
 * @returns {Measure}
 */
export function banOf(user) {
    const common = {subject: nameOf(user), path: route`/v1/users/${user.id}/ban`};

    return user.banned ? {
        ...common, method: 'DELETE', label: 'Lift ban', title: 'Lift this ban?',
        effect: 'They can sign in again, and their content returns.', done: 'The ban is lifted.',
    } : {
        ...common, method: 'PUT', label: 'Ban user', title: 'Ban this user?',
        effect: 'They are locked out and all their content is hidden. You can lift the ban later.',
        done: 'The user is banned.',
    };
}

/**
 * Nothing for a viewer.
 * @param {Measure} measure
 * @param {() => unknown} after Runs once the measure is taken.
 * @param {string} look
 */
export function measureButton(measure, after, look = '') {
    const danger = measure.method === 'PUT';

    return may('operator') && button(measure.label, async () => {
        const taken = await ask({
            title: measure.title,
            body: [h('blockquote', {class: 'clamp'}, measure.subject), h('p', {}, measure.effect)],
            confirm: measure.label,
            danger,
            work: () => call(measure.method, measure.path),
        });

        if (taken) {
            toast(measure.done);
            await after();
        }
    }, `${look} ${danger ? 'risky' : ''}`);
}
