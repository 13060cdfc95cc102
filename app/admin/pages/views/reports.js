/* The queue of reports, oldest first. A takedown or a ban from here also upholds its report. */
import {call, getMany, may, route} from '../kit/api.js';
import {div, h, href, refresh, span} from '../kit/dom.js';
import {when, words} from '../kit/format.js';
import {button, toast} from '../kit/forms.js';
import {paged, pagesOf} from '../kit/lists.js';
import {badge, card, empty, heading, tabs} from '../kit/widgets.js';
import {itemBadge, itemLink, player} from './items.js';
import {banOf, deletionOf, measureButton, takedownOf} from './moderation.js';
import {person, userLink} from './people.js';

const STATES = ['open', 'upheld', 'dismissed'];

/**
 * A report with what it is about. Any of that may have been deleted since.
 * @typedef {object} Case
 * @property {UserReport} report
 * @property {User} [reporter]
 * @property {User} [accused]
 * @property {Item} [item]
 * @property {ItemComment} [comment]
 */

/**
 * @param {UserReport[]} reports
 * @returns {Promise<Case[]>}
 */
async function gather(reports) {
    /** @param {string} kind */
    const about = kind => reports.filter(each => each.kind === kind).map(each => each.subject);
    const [items, comments] = await Promise.all(
        [getMany('/v1/items', about('item')), getMany('/v1/comments', about('comment'))]);

    /** @param {UserReport} report */
    function accusedOf({subject}) {
        const content = items.get(subject) || comments.get(subject);

        return content ? content.author.id : subject;
    }

    const users = await getMany('/v1/users',
        reports.flatMap(report => [report.reporter, accusedOf(report)]));

    return reports.map(report => ({
        report,
        reporter: users.get(report.reporter),
        accused: users.get(accusedOf(report)),
        item: items.get(report.subject),
        comment: comments.get(report.subject),
    }));
}

/** @param {Case} found */
function exhibit({report, accused, item, comment}) {
    if (!accused) {
        return div('exhibit hint', `The ${report.kind} has been deleted.`);
    }

    const text = (item || comment || {body: accused.bio}).body;

    return div('exhibit',
        div('row', person(accused), accused.banned && badge('Banned', 'bad')),
        item && div('row', h('strong', {}, itemLink(item)), itemBadge(item)),
        text && h('p', {class: 'prose clamp', dir: 'auto'}, text),
        item && player(item),
        comment && h('a', {href: href(['items', comment.item])}, 'See the item'));
}

/**
 * @param {Case} found
 * @param {(state: string) => Promise<void>} file
 */
function verdicts({report, accused, item, comment}, file) {
    const uphold = () => file('upheld');

    /** @param {string} state */
    const fileAs = state => () => file(state).then(() => toast(`The report is ${state}.`));

    if (report.state !== 'open') {
        return button('Reopen', fileAs('open'));
    }
    return [
        item && item.state !== 'removed' && measureButton(takedownOf(item), uphold),
        comment && measureButton(deletionOf(comment), uphold),
        accused && !accused.banned && measureButton(banOf(accused), uphold),
        span('gap'),
        div('row', button('Uphold', fileAs('upheld')), button('Dismiss', fileAs('dismissed'))),
    ];
}

/** @param {Case} found */
function caseCard(found) {
    const {report, reporter} = found;
    const element = h('article', {class: 'card report', tabindex: -1});

    /**
     * The focus moves on to the next report, so the queue can be worked by keyboard.
     * @param {string} state
     */
    async function file(state) {
        await call('PATCH', route`/v1/reports/${report.id}`, {state});

        const neighbour = element.nextElementSibling || element.previousElementSibling;

        element.remove();
        if (neighbour instanceof HTMLElement) {
            neighbour.focus();
        } else {
            refresh();
        }
    }

    element.append(
        div('row hint', badge(words(report.kind), 'info'),
            span('', 'Reported by ', userLink(reporter), ' · ', when(report.created_at))),
        h('p', {class: 'reason prose', dir: 'auto'}, report.reason || 'No reason was given.'),
        exhibit(found),
        may('operator') ? div('row', verdicts(found, file)) : '');
    return element;
}

/** @type {View} */
export function reportsPage({query}) {
    const state = query.get('state') || 'open';
    const open = state === 'open';
    const reports = pagesOf('/v1/reports', {state, order: open ? 'oldest' : 'newest'}, gather);
    const holder = div('stack');

    return [
        heading('Reports', {
            about: `What users have flagged, ${open ? 'oldest' : 'newest'} first.`,
            actions: tabs(STATES.map(each =>
                [words(each), href(['reports'], {state: each}), each === state])),
        }),
        paged(reports,
            card(null, open ? empty('check', 'All clear', 'No report is waiting for you.') :
                empty('flag', 'None yet', `No report has been ${state}.`)),
            holder, cases => holder.append(...cases.map(caseCard))),
    ];
}
