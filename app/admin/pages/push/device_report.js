/* All devices, by platform, version, provider and switch. */
import {call, get, may, poll} from '../kit/api.js';
import {div, fill} from '../kit/dom.js';
import {counted, number, percent, when, words} from '../kit/format.js';
import {button} from '../kit/forms.js';
import {table} from '../kit/lists.js';
import {card, empty, figure, heading, messageOf, notice} from '../kit/widgets.js';
import {platformName} from '../views/devices.js';

const LATEST = '/v1/devices/reports/latest';
const POLL_PAUSE = 1000;
const ROWS_SHOWN = 12;

/**
 * The largest shares, and one row for all the rest.
 * @param {DeviceShare[]} shares
 * @param {DeviceReport} report
 * @param {(value: string) => string} spell
 */
function rowsOf(shares, report, spell) {
    const rows = shares.slice(0, ROWS_SHOWN).map(({platform, value, devices, reachable}) => ({
        name: [platform && platformName(platform), value === null ? 'Unknown' : spell(value)]
            .filter(Boolean).join(' '),
        devices,
        reachable,
    }));
    const rest = {
        name: 'All others',
        devices: rows.reduce((left, row) => left - row.devices, report.devices),
        reachable: rows.reduce((left, row) => left - row.reachable, report.reachable),
    };

    return rest.devices > 0 ? [...rows, rest] : rows;
}

/**
 * @param {string} name
 * @param {DeviceShare[]} shares
 * @param {DeviceReport} report
 * @param {(value: string) => string} spell
 */
function sharesCard(name, shares, report, spell = value => value) {
    return card('', table([
        {name, cell: row => row.name},
        {name: 'Devices', kind: 'number', cell: row => number(row.devices)},
        {name: 'Share', kind: 'number', cell: row => percent(row.devices, report.devices)},
        {name: 'Reachable', kind: 'number', cell: row => percent(row.reachable, row.devices)},
    ], rowsOf(shares, report, spell)));
}

/** @param {DeviceReport} report */
function reportCards(report) {
    return [
        card(['Counted ', when(report.finished_at)], div('figures',
            figure('Devices', number(report.devices)),
            figure('Reachable', number(report.reachable)),
            figure('Cannot be reached', number(report.devices - report.reachable)))),
        report.devices > 0 && div('pair',
            div('stack',
                sharesCard('Platform', report.platforms, report, platformName),
                sharesCard('App version', report.app_versions, report)),
            div('stack',
                sharesCard('Provider', report.providers, report),
                sharesCard('Push switch', report.switches, report, words),
                sharesCard('System version', report.os_versions, report))),
    ];
}

/** @param {DeviceReports['running']} running */
function progress(running) {
    return running && (running.problem ?
        notice('bad', `The count is held up, and will try again: ${running.problem}`) :
        notice('info', `Counting: ${counted(running.devices, 'device')} so far.`));
}

/** @type {View} */
export async function deviceReportPage({signal}) {
    const content = div('stack');
    let watching = false;

    /** @param {DeviceReports} reports */
    function show({running, finished}) {
        fill(content, progress(running), finished ? reportCards(finished) : !running &&
            card('', empty('phone', 'No count yet', 'An operator can start one here.')));
        return watching = running !== null;
    }

    /** @param {unknown} error */
    function stall(error) {
        fill(content, notice('warn', messageOf(error)));
        return true;
    }

    /** @param {DeviceReports} reports */
    function watch(reports) {
        if (!watching && show(reports)) {
            poll(signal, POLL_PAUSE, () => get(LATEST).then(show, stall));
        }
    }

    watch(await get(LATEST));
    return [
        heading('Devices', {
            about: 'A device is reachable while push is on and its token is live.',
            actions: may('operator') && button('Count now',
                () => call('POST', '/v1/devices/reports').then(watch), 'primary'),
        }),
        content,
    ];
}
