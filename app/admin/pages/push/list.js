import {may} from '../kit/api.js';
import {h, href} from '../kit/dom.js';
import {number, percent, when} from '../kit/format.js';
import {icon} from '../kit/icons.js';
import {pagedTable, pagesOf} from '../kit/lists.js';
import {card, empty, heading, tabs, twoLines} from '../kit/widgets.js';
import {obstacles, pushLink, stateBadge, withAudiences} from './wording.js';

const ORIGINS = [
    ['broadcast', 'Campaigns', 'Pushes to everyone, to followers, a group or a topic appear here.'],
    ['direct', 'To a list', 'Pushes to named users or devices appear here, and so do tests.'],
    ['automatic', 'Automatic', 'Belfry sends these for new items, comments, follows and likes.'],
];

/** @type {Column<Push & {whom: string}>[]} */
const COLUMNS = [
    {name: 'Push', cell: push => twoLines(pushLink(push),
        push.whom + (push.audience.filter ? ', narrowed down' : ''))},
    {name: 'State', kind: 'short', cell: stateBadge},
    {name: 'Devices', kind: 'number',
        cell: push => number(push.finished_at ? push.counts.audience : push.estimated)},
    {name: 'Accepted', kind: 'number', cell: ({counts}) => number(counts.accepted)},
    {name: 'Opened', kind: 'number',
        cell: ({opened, counts}) => opened > 0 ? percent(opened, counts.accepted) : '–'},
    {name: 'Due', kind: 'short', cell: push => when(push.due_at)},
];

function composeLink() {
    return may('operator') &&
        h('a', {class: 'button primary', href: href(['compose'])}, icon('plus'), 'New push');
}

/** @type {View} */
export async function pushesPage({query}) {
    const [origin, , advice] = ORIGINS.find(([key]) => key === query.get('origin')) || ORIGINS[0];

    return [
        heading('Pushes', {about: 'What was sent, and what will be.', actions: composeLink()}),
        await obstacles(),
        tabs(ORIGINS.map(([key, name]) => [name, href(['pushes'], {origin: key}), key === origin])),
        card(null, pagedTable(COLUMNS, pagesOf('/v1/pushes', {origin}, withAudiences),
            empty('send', 'Nothing sent yet', advice))),
    ];
}
