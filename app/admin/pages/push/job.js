/* One push: its progress, its outcomes, and the means to stop it. */
import {call, get, may, poll, route} from '../kit/api.js';
import {ask} from '../kit/dialogs.js';
import {div, fill, h, href, span} from '../kit/dom.js';
import {counted, dateTime, duration, isAhead, number, percent, when, words}
    from '../kit/format.js';
import {button, form, submit, textOf} from '../kit/forms.js';
import {card, code, facts, figure, heading, messageOf, notice, twoLines} from '../kit/widgets.js';
import {phone} from './phone.js';
import {findingsFor, recipientField} from './trace.js';
import {filterPhrases, localTime, obstacles, OUTCOMES, stateBadge, titleOf, withAudiences}
    from './wording.js';

const POLL_PAUSE = 1000;
const RATE_SAMPLES = 5;

/** @param {Push} push */
function settled({counts}) {
    return counts.audience - counts.pending - counts.cancelled;
}

/**
 * The audience is found range by range, so until the end the estimate may be the better figure.
 * @param {Push} push
 */
function total(push) {
    return push.state === 'done' ? push.counts.audience :
        Math.max(push.counts.audience, push.estimated);
}

/** Gives devices a second: over the last few looks while it runs, and over all of it afterwards. */
function rateMeter() {
    /** @type {[number, number][]} */
    let samples = [];

    return (/** @type {Push} */ push) => {
        samples = [...samples.slice(-RATE_SAMPLES), [performance.now(), settled(push)]];

        const [time, count] = push.finished_at && push.started_at ?
            [Date.parse(push.finished_at) - Date.parse(push.started_at), settled(push)] :
            [samples[samples.length - 1][0] - samples[0][0], settled(push) - samples[0][1]];

        return time > 0 && ['running', 'done'].includes(push.state) ? 1000 * count / time : 0;
    };
}

/**
 * Devices that the sender has not come to yet are waiting too, or else were cancelled.
 * @param {Push} push
 * @returns {[Outcome, number][]}
 */
function outcomesOf(push) {
    const counts = {...push.counts};

    counts[push.state === 'cancelled' ? 'cancelled' : 'pending'] += total(push) - counts.audience;
    return /** @type {Outcome[]} */ (Object.keys(OUTCOMES))
        .filter(outcome => counts[outcome] > 0 || outcome === 'accepted')
        .map(outcome => [outcome, counts[outcome]]);
}

/** @param {Push} push */
function progressBar(push) {
    const attributes = {
        'class': 'progress', 'role': 'progressbar', 'aria-label': 'Devices dealt with',
        'aria-valuenow': settled(push), 'aria-valuemax': total(push),
    };

    return h('div', attributes, outcomesOf(push).map(([outcome, count]) => {
        const part = span(`tint ${outcome}`);

        part.style.width = percent(count, total(push));
        return part;
    }));
}

/**
 * @param {Push} push
 * @param {number} rate
 */
function progress(push, rate) {
    const left = total(push) - settled(push);
    const share = push.state === 'done' ? '100%' : percent(settled(push), total(push));

    return [
        div('figures',
            figure('Progress', share),
            figure('Devices', number(total(push))),
            figure('Rate', rate > 0 ? number(rate) : '–', rate > 0 ? '/s' : ''),
            push.state === 'running' && rate > 0 ? figure('Time left', duration(left / rate)) :
                figure('Opened', number(push.opened))),
        progressBar(push),
        push.waiting.map(({reason, provider, vendor_reply, devices, until}) => notice('info',
            `${counted(devices, 'device')} held back: ${words(reason).toLowerCase()}`,
            provider && ` (${provider})`, '. ',
            isAhead(until) && ['They go ', when(until), '. '],
            vendor_reply && code(vendor_reply))),
        h('ul', {class: 'outcomes'}, outcomesOf(push).map(([outcome, count]) => h('li', {},
            span(`tint ${outcome}`), twoLines(OUTCOMES[outcome].name, OUTCOMES[outcome].about),
            h('strong', {}, number(count)),
            span('hint', percent(count, total(push)))))),
    ];
}

/**
 * @param {Push} push
 * @param {(push: Push) => void} show
 */
function controls(push, show) {
    /** @param {string} verb */
    const control = verb => () => call('POST', route`/v1/pushes/${push.id}/${verb}`).then(show);
    const open = push.state !== 'done' && push.state !== 'cancelled';
    const cancel = () => ask({
        title: 'Cancel this push?',
        body: h('p', {}, 'What is still unsent will never go. This cannot be undone.'),
        confirm: 'Cancel the push',
        dismiss: 'Keep it',
        danger: true,
        work: control('cancel'),
    });

    return may('operator') && [
        h('a', {class: 'button', href: href(['compose'], {from: push.id})}, 'Reuse message'),
        open && (push.state === 'paused' ? button('Resume', control('resume'), 'primary') :
            button('Pause', control('pause'))),
        open && button('Cancel', cancel, 'risky'),
    ];
}

/** @param {Push} push */
async function details(push) {
    const [{whom}] = await withAudiences([push]);

    return card('Details', facts({
        'Audience': [whom, filterPhrases(push.audience.filter).map(phrase => div('hint', phrase))],
        'Due': push.local_time ? localTime(push.local_time) : dateTime(push.due_at),
        'Category': words(push.category),
        'Priority': words(push.lane),
        'Gives up after': duration(push.ttl),
        'Pace': push.rate ? `${counted(push.rate, 'device')} a second` : '',
        'Translations': Object.keys(push.message.translations || {}).join(', '),
        'Data': push.message.data && code(JSON.stringify(push.message.data)),
        'Id': code(push.id),
    }));
}

/** @param {Push} push */
function lookUp(push) {
    const answer = h('div', {class: 'stack', role: 'status'});

    return card('Why didn’t they get it?',
        form(async values => {
            fill(answer);
            fill(answer, await findingsFor(push.id, textOf(values, 'who')));
        }, div('ask', recipientField(), submit('Look up', ''))),
        answer);
}

/** @type {View} */
export async function pushPage({id, signal}) {
    /** @type {Push} */
    const first = await get(route`/v1/pushes/${id}`);
    const [state, actions, status] = [div('row'), div('actions'), card(null)];
    const trouble = h('div', {hidden: true});
    const rateOf = rateMeter();

    /**
     * The buttons are made anew only when they change, so that they keep the focus.
     * @param {Push} push
     */
    function show(push) {
        if (actions.dataset.state !== push.state) {
            const focused = actions.contains(document.activeElement);

            fill(actions, controls(push, show)).dataset.state = push.state;
            if (focused) {
                (actions.querySelector('button') || actions.querySelectorAll('a')[0]).focus();
            }
        }
        fill(state, stateBadge(push), span('', push.started_at ? ['Began ', when(push.started_at)] :
            ['Due ', when(push.due_at)]));
        fill(status, progress(push, rateOf(push)));
        trouble.hidden = true;
        return !push.finished_at;
    }

    /** @param {unknown} error */
    function stall(error) {
        fill(trouble, notice('bad', 'These figures have stopped updating. ', messageOf(error)));
        trouble.hidden = false;
        return true;
    }

    if (show(first)) {
        poll(signal, POLL_PAUSE, () => get(route`/v1/pushes/${id}`).then(show, stall));
    }
    return [
        heading(titleOf(first), {back: ['Pushes', href(['pushes'])], about: state, actions}),
        trouble, !first.finished_at && await obstacles(),
        div('composer',
            div('stack', status, lookUp(first), await details(first)),
            div('beside', phone(first.message, new Date(first.due_at)))),
    ];
}
