/* A line over time, drawn by Chart.js if the server has it. */
import {div, h} from './dom.js';
import {number} from './format.js';

const GRID = '#8886a022';
const LABELS = '#7c7f94';

/**
 * @param {string} unit
 */
function optionsFor(unit) {
    /** @param {number} value */
    const shown = value => `${number(value, 2)} ${unit}`;

    return {
        animation: false,
        maintainAspectRatio: false,
        interaction: {mode: 'index', intersect: false},
        plugins: {
            legend: {display: false},
            tooltip: {
                displayColors: false,
                callbacks: {label: (/** @type {{raw: number}} */ point) => shown(point.raw)},
            },
        },
        scales: {
            x: {
                grid: {display: false, drawBorder: false},
                ticks: {color: LABELS, maxTicksLimit: 3, maxRotation: 0, align: 'start'},
            },
            y: {
                beginAtZero: true,
                grid: {color: GRID, drawBorder: false},
                ticks: {color: LABELS, maxTicksLimit: 4, precision: unit ? 2 : 0},
            },
        },
    };
}

/**
 * A point between two gaps has no line to lie on, so it gets a dot.
 * @param {{dataIndex: number, dataset: {data: (number | null)[]}}} point
 */
function dotSize({dataIndex, dataset: {data}}) {
    return [data[dataIndex - 1], data[dataIndex + 1]].some(Number.isFinite) ? 0 : 2;
}

/**
 * @param {string} name
 * @param {string} hue As `#rrggbb`.
 * @param {string} unit
 * @param {AbortSignal} signal Ends the chart's life.
 * @returns {{element: HTMLElement, show: (points: [string, number | null][]) => void}}
 */
export function lineChart(name, hue, unit, signal) {
    if (typeof Chart === 'undefined') {
        return {element: div('hint', 'Charts need Chart.js on the server.'), show: () => null};
    }

    const canvas = h('canvas', {role: 'img', 'aria-label': `${name}, over time`});
    const element = div('chart', canvas);
    const line = {
        borderColor: hue, backgroundColor: `${hue}1f`, borderWidth: 2, fill: true,
        pointRadius: dotSize, cubicInterpolationMode: 'monotone', data: [],
    };
    const chart = new Chart(canvas,
        {type: 'line', data: {labels: [], datasets: [line]}, options: optionsFor(unit)});

    signal.addEventListener('abort', () => chart.destroy());
    return {
        element,
        show(points) {
            chart.data.labels = points.map(([time]) => new Date(time).toLocaleTimeString('en-GB'));
            chart.data.datasets[0].data = points.map(([, value]) => value);
            chart.update();
        },
    };
}
