/* What the composer's buttons do: a test, and the send itself. */
import {call, Problem} from '../kit/api.js';
import {ask} from '../kit/dialogs.js';
import {div, h} from '../kit/dom.js';
import {counted, words} from '../kit/format.js';
import {field, input, textOf, toast} from '../kit/forms.js';
import {facts} from '../kit/widgets.js';
import {nameOf, oneUser} from '../views/people.js';
import {readAudience} from './audience.js';
import {readDelivery} from './delivery.js';
import {reachPhrase, shortfall} from './estimate.js';
import {readMessage} from './message.js';

const TESTER_KEY = 'belfry.tester';

/**
 * The idempotency key of each send whose outcome is not known. Sending the same again after a lost
 * answer must not reach everyone twice.
 * @type {Map<string, string>}
 */
const unanswered = new Map();

/**
 * @param {object} push
 * @returns {Promise<Push>}
 */
async function sendOnce(push) {
    const text = JSON.stringify(push);
    const key = unanswered.get(text) || crypto.getRandomValues(new Uint32Array(4)).join('-');

    unanswered.set(text, key);

    const accepted = await call('POST', '/v1/pushes', push, key);

    unanswered.delete(text);
    return accepted;
}

/**
 * Counts afresh, and asks.
 * @param {FormData} values
 * @returns {Promise<string>} The push's id, or nothing if the operator thought better of it.
 */
export async function confirmAndSend(values) {
    const message = readMessage(values);
    const {spec, phrases} = await readAudience(values);
    const {options, schedule} = readDelivery(values);
    const push = {audience: spec, message, ...options};
    let id = '';

    /** @type {Estimate} */
    const estimate = await call('POST', '/v1/pushes/estimate', push);

    if (estimate.reachable === 0 && estimate.exact && !schedule) {
        throw new Problem('No device in this audience can be reached', {field: 'source'});
    }
    await ask({
        title: `${schedule ? 'Schedule for' : 'Send to'} ${reachPhrase(estimate)}?`,
        body: [
            h('blockquote', {class: 'clamp'},
                h('strong', {}, message.title), div('prose', message.body)),
            div('', phrases.join(' · '), shortfall(estimate)),
            facts({'When': schedule || 'Now', 'Category': words(options.category)}),
            h('p', {class: 'hint'}, 'What has reached a phone cannot be called back.'),
        ],
        confirm: schedule ? 'Schedule' : 'Send now',
        work: async () => ({id} = await sendOnce(push)),
    });
    return id;
}

/** @param {FormData} values */
export async function sendTest(values) {
    const message = readMessage(values);

    /** @param {FormData} answer */
    async function work(answer) {
        const user = await oneUser(textOf(answer, 'to'), 'to');
        const to = {users: [user.id]};

        /** @type {Estimate} */
        const {reachable} = await call('POST', '/v1/pushes/estimate', {audience: to});

        if (reachable === 0) {
            throw new Problem(`${nameOf(user)} has no phone that a push can reach`, {field: 'to'});
        }
        await call('POST', '/v1/pushes/test', {to, message});
        localStorage.setItem(TESTER_KEY, textOf(answer, 'to'));
        toast(`The test is on its way to ${counted(reachable, 'device')} of ${nameOf(user)}.`);
    }

    await ask({
        title: 'Send a test',
        body: field('To whom', input('to', {value: localStorage.getItem(TESTER_KEY)}),
            'Your handle or id in the app. A test goes at once, and counts against no cap.'),
        confirm: 'Send test',
        work,
    });
}
