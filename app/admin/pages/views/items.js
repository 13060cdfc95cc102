import {absent, get, route} from '../kit/api.js';
import {div, h, href, refresh} from '../kit/dom.js';
import {dateTime, number, when, words} from '../kit/format.js';
import {searchBox} from '../kit/forms.js';
import {pagedTable, pagesOf} from '../kit/lists.js';
import {badge, card, code, empty, facts, figure, heading, notice, twoLines}
    from '../kit/widgets.js';
import {deletionOf, measureButton, takedownOf} from './moderation.js';
import {person, userLink} from './people.js';

/** @type {Record<Item['state'], [string, Tone]>} */
const STATES = {
    draft: ['Draft', 'plain'],
    scheduled: ['Scheduled', 'info'],
    processing: ['Processing', 'info'],
    published: ['Published', 'good'],
    failed: ['Upload failed', 'bad'],
    removed: ['Taken down', 'bad'],
};

/** @param {Item} item */
export function itemBadge(item) {
    return item.live && item.state === 'published' ? badge('Live', 'warn') :
        badge(...STATES[item.state]);
}

/** @param {Item} item */
export function itemLink(item) {
    return h('a', {href: href(['items', item.id])}, h('bdi', {}, item.title || 'Untitled'));
}

/**
 * A file in an object store is on another host, from which the pages load nothing. It gets a link.
 * @param {'audio' | 'video' | 'img'} tag
 * @param {string} src
 * @param {string} name
 */
function embed(tag, src, name) {
    const element = h(tag, tag === 'img' ? {src, alt: `The ${name}`} :
        {src, controls: true, preload: 'metadata'});

    element.onerror = () => element.replaceWith(
        h('a', {href: src, target: '_blank', rel: 'noreferrer'}, `Open the ${name} in a new tab`));
    return element;
}

/**
 * What was uploaded with an item, if anything.
 * @param {Item} item
 */
export function player({id, media, cover}) {
    const kind = media && media.state === 'ready' && media.kind;
    const hasCover = cover && cover.state === 'ready';

    return (kind || hasCover) && div('player',
        hasCover && embed('img', route`api/v1/items/${id}/cover`, 'cover'),
        kind && embed(kind === 'image' ? 'img' : kind, route`api/v1/items/${id}/play`, kind));
}

/** @type {Column<Item>[]} */
export const ITEM_COLUMNS = [
    {name: 'Item', cell: item => twoLines(itemLink(item), ['by ', userLink(item.author)])},
    {name: 'State', kind: 'short', cell: itemBadge},
    {name: 'Plays', kind: 'number', cell: item => number(item.play_count)},
    {name: 'Likes', kind: 'number', cell: item => number(item.like_count)},
    {name: 'Posted', kind: 'short', cell: item => when(item.published_at || item.created_at)},
];

/**
 * An item whose id was typed comes before those whose title starts so.
 * @param {string} q
 */
function matches(q) {
    const byTitle = pagesOf('/v1/items', {q});

    return async (/** @type {string | null} */ cursor) => {
        const page = await byTitle(cursor);
        const exact = !cursor && /^\d+$/.test(q) && await get(route`/v1/items/${q}`).catch(absent);

        return {...page, data: exact ? [exact, ...page.data] : page.data};
    };
}

/** @type {View} */
export function itemsPage({query}) {
    const q = query.get('q') || '';

    return [
        heading('Items', {about: 'The newest public items. Search to find any other.'}),
        searchBox('items', 'Start of a title, or an id', q),
        card(null, pagedTable(ITEM_COLUMNS, matches(q), q ?
            empty('search', 'No item matches', `No title starts with “${q}”.`) :
            empty('item', 'No items yet', 'What your users publish will appear here.'))),
    ];
}

/** @type {Column<ItemComment>[]} */
const COMMENT_COLUMNS = [
    {name: 'Comment', cell: comment => twoLines(
        div('prose clamp', comment.body),
        [userLink(comment.author), ' · ', when(comment.created_at)])},
    {name: '', kind: 'buttons',
        cell: comment => measureButton(deletionOf(comment), refresh, 'small')},
];

/**
 * Users write these addresses, so only the web's are links.
 * @param {string} url
 */
function outsideLink(url) {
    return /^https?:\/\//i.test(url) ?
        h('a', {href: url, target: '_blank', rel: 'noopener noreferrer'}, url) : url;
}

/** @type {View} */
export async function itemPage({id}) {
    /** @type {Item} */
    const item = await get(route`/v1/items/${id}`);
    const group = item.group && await get(route`/v1/groups/${item.group}`).catch(absent);
    const uploads = player(item);

    return [
        heading(item.title || 'Untitled', {
            back: ['Items', href(['items'])],
            about: itemBadge(item),
            actions: measureButton(takedownOf(item), refresh),
        }),
        item.state === 'removed' && notice('warn', 'Only its author can see this item.'),
        div('split',
            div('stack',
                card(null, div('figures',
                    figure('Plays', number(item.play_count)),
                    figure('Likes', number(item.like_count)),
                    figure('Comments', number(item.comment_count)))),
                uploads && card(null, uploads),
                item.body && card('Text', h('p', {class: 'prose', dir: 'auto'}, item.body)),
                card('Comments', pagedTable(COMMENT_COLUMNS,
                    pagesOf(route`/v1/items/${item.id}/comments`),
                    empty('item', 'No comments', 'Nobody has commented on this item.')))),
            card('Details', person(item.author), facts({
                'Id': code(item.id),
                'Visible to': words(item.visibility),
                'Group': group && twoLines(group.name, code(group.id)),
                'Link': item.url && outsideLink(item.url),
                'Created': dateTime(item.created_at),
                'Published': item.published_at && dateTime(item.published_at),
                'Edited': item.edited_at && dateTime(item.edited_at),
            }))),
    ];
}
