/* The host's three figures, its dependencies and its alerts. It works while MySQL is down. */
import {get, poll} from '../kit/api.js';
import {lineChart} from '../kit/chart.js';
import {div, fill, h, href} from '../kit/dom.js';
import {counted, duration, number, when, words} from '../kit/format.js';
import {table} from '../kit/lists.js';
import {badge, card, figure, heading, messageOf, notice, tabs, twoLines} from '../kit/widgets.js';

const POLL_PAUSE = 2000;
const SPANS = [['300', '5 min'], ['900', '15 min'], ['3600', '1 hour']];

/** @type {Record<string, string>} */
const NAMES = {mysql: 'MySQL', memcached: 'Memcached', nginx: 'nginx'};

/** @type {{key: 'users' | 'read_ms' | 'write_ms', name: string, unit: string, hue: string}[]} */
const VITALS = [
    {key: 'users', name: 'Users in the last 5 minutes', unit: '', hue: '#5b5bd6'},
    {key: 'read_ms', name: 'Mean read time', unit: 'ms', hue: '#12a594'},
    {key: 'write_ms', name: 'Mean write time', unit: 'ms', hue: '#e08a1e'},
];

/**
 * @param {string} name
 * @param {number | null} value
 * @param {string} unit
 */
function measured(name, value, unit) {
    return value === null ? figure(name, '–') :
        figure(name, number(value, value < 1 ? 2 : Number(value < 100)), unit);
}

/** @param {Status} status */
function verdict({alerts, dependencies, roles}) {
    const down = [...dependencies, ...roles].filter(each => !each.up);
    const names = [...new Set(down.map(({name}) => NAMES[name] || name))];

    if (alerts.length === 0) {
        return down.length > 0 ? notice('bad', h('strong', {}, `Down: ${names.join(', ')}.`)) :
            notice('good', h('strong', {}, 'Everything is running.'), ' No alert is firing.');
    }
    return alerts.map(alert => notice(alert.severity === 'critical' ? 'bad' : 'warn',
        h('strong', {}, alert.message.replace(/\w+/, first => NAMES[first] || words(first))),
        ' · began ', when(alert.since)));
}

/** @param {boolean} up */
function upOrDown(up) {
    return up ? badge('Up', 'good') : badge('Down', 'bad');
}

/** @param {Status} status */
function services({dependencies, roles}) {
    return h('ul', {class: 'services'},
        dependencies.map(({name, node, up}) => h('li', {},
            twoLines(NAMES[name] || words(name), node && node.split('/').pop()), upOrDown(up))),
        roles.map(({name, up, running, crashes}) => h('li', {},
            twoLines(words(name),
                `${running} running${crashes > 0 ? `, crashed ${counted(crashes, 'time')}` : ''}`),
            upOrDown(up))));
}

/** @param {Status} status */
function queues(status) {
    const stale = status.dependencies.some(({name, up}) => name === 'mysql' && !up);

    return stale ? h('p', {class: 'hint'}, 'The queues are in MySQL, which is down.') :
        table([
            {name: 'Queue', cell: queue => words(queue.name)},
            {name: 'Waiting', kind: 'number', cell: queue => number(queue.depth)},
            {name: 'Oldest', kind: 'number',
                cell: queue => queue.depth > 0 ? duration(queue.age_seconds) : '–'},
        ], status.queues);
}

/** @param {Status} status */
function details(status) {
    const {figures} = status;

    return [
        card(null, div('figures',
            measured('Requests', figures.requests_per_second, '/s'),
            measured('Errors', figures.error_percent, '%'),
            measured('Cache hits', figures.cache_hit_percent, '%'),
            measured('CPU', figures.cpu_percent, '%'),
            measured('Memory', figures.memory_percent, '%'),
            measured('Disk', figures.disk_percent, '%'))),
        div('split', card('Services', services(status)), card('Queues', queues(status))),
    ];
}

/**
 * @param {typeof VITALS[0]} vital
 * @param {AbortSignal} signal
 */
function vitalCard({key, name, unit, hue}, signal) {
    const now = div('');
    const chart = lineChart(name, hue, unit, signal);

    return {
        element: card(null, now, chart.element),

        /** @param {Status} status */
        show(status) {
            fill(now, measured(name, status.figures[key], unit));
            chart.show(status.series.map(point => [point.time, point[key]]));
        },
    };
}

/** @type {View} */
export async function overviewPage({query, signal}) {
    const seconds = query.get('span') || SPANS[0][0];
    const vitals = VITALS.map(vital => vitalCard(vital, signal));
    const [top, rest] = [div('stack tight'), div('stack')];

    /** @returns {Promise<Status>} */
    async function update() {
        const status = await get('/v1/status', {span: seconds});

        fill(top, verdict(status));
        fill(rest, details(status));
        vitals.forEach(vital => signal.aborted || vital.show(status));
        return status;
    }

    const {host} = await update();

    poll(signal, POLL_PAUSE, async () => {
        await update().catch(error => fill(top, notice('bad',
            h('strong', {}, 'These figures have stopped updating. '),
            error.status === 503 ? 'The admin pool does not answer.' : messageOf(error))));
        return true;
    });
    return [
        heading('Overview', {
            about: `Live from ${host}`,
            actions: tabs(SPANS.map(([value, name]) =>
                [name, href([''], {span: value}), value === seconds])),
        }),
        top, div('thirds', vitals.map(vital => vital.element)), rest,
    ];
}
