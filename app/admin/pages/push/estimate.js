/* The size of the audience, kept up to date while it is being built. */
import {call} from '../kit/api.js';
import {div, fill, h} from '../kit/dom.js';
import {counted, number} from '../kit/format.js';
import {messageOf} from '../kit/widgets.js';
import {readAudience} from './audience.js';

const TYPING_PAUSE = 350;
const UNKNOWN_SHOWN = 3;

/** @param {Estimate} estimate */
export function reachPhrase({reachable, exact}) {
    return `${exact ? '' : 'about '}${counted(reachable, 'device')}`;
}

/**
 * Who of the audience will not get it.
 * @param {Estimate} estimate
 */
export function shortfall({devices, reachable, unknown, unknown_count}) {
    const examples = unknown.slice(0, UNKNOWN_SHOWN).join(', ');

    return [
        devices > reachable && div('hint',
            `${number(devices - reachable)} more cannot be reached, `,
            'because push is off or the app is gone.'),
        unknown_count > 0 && div('hint',
            `${counted(unknown_count, 'unknown id')} will be skipped, such as ${examples}.`),
    ];
}

/** @param {FormData} values */
async function count(values) {
    const {spec, phrases} = await readAudience(values);

    /** @type {Estimate} */
    const estimate = await call('POST', '/v1/pushes/estimate', {audience: spec});

    return [div('reach', reachPhrase(estimate)), div('', phrases.join(' · ')), shortfall(estimate)];
}

/**
 * A count can keep the database busy for seconds, so only one runs at a time.
 * @param {() => FormData} currentValues
 */
export function liveEstimate(currentValues) {
    const element = h('div', {class: 'estimate', role: 'status'}, div('reach', 'Counting…'));
    let latest = 0;
    let running = Promise.resolve();

    /** @param {number} turn */
    async function run(turn) {
        const content = turn === latest && await count(currentValues())
            .catch(error => [div('reach', '–'), div('hint', messageOf(error))]);

        if (turn === latest) {
            fill(element, content).removeAttribute('aria-busy');
        }
    }

    return {
        element,
        update() {
            const turn = ++latest;

            element.setAttribute('aria-busy', 'true');
            setTimeout(() => {
                running = running.then(() => run(turn));
            }, TYPING_PAUSE);
        },
    };
}
