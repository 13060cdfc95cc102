/* Tables, and lists that load a page at a time. */
import {get} from './api.js';
import {div, fill, h} from './dom.js';
import {button} from './forms.js';
import {failure, loading} from './widgets.js';

const PAGE_SIZE = 25;

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
function tableRows(columns, rows) {
    return rows.map(row => h('tr', {}, columns.map(({name, cell, kind}) =>
        h('td', {class: kind, 'data-name': name}, cell(row)))));
}

/**
 * At phone width each row becomes a block, and each cell shows its column's name.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
    return h('table', {},
        h('thead', {}, h('tr', {}, columns.map(({name, kind}) =>
            h('th', {scope: 'col', class: kind, 'aria-label': !name && 'Actions'}, name)))),
        h('tbody', {}, tableRows(columns, rows)));
}

/**
 * Loads a page for each call. A page may be empty and still have a successor, so those are passed.
 * @param {string} path
 * @param {Query} query
 * @param {(rows: any[]) => any[] | Promise<any[]>} complete Adds what the rows only name.
 */
export function pagesOf(path, query = {}, complete = rows => rows) {
    /** @type {(cursor: string | null) => Promise<Page<any>>} */
    const load = async cursor => {
        /** @type {Page<any>} */
        const page = await get(path, {limit: PAGE_SIZE, ...query, cursor});

        return page.data.length === 0 && page.next ? load(page.next) :
            {next: page.next, data: await complete(page.data)};
    };

    return load;
}

/**
 * @template Row
 * @param {(cursor: string | null) => Promise<Page<Row>>} load
 * @param {Child} whenEmpty
 * @param {HTMLElement} holder Is shown once there are rows.
 * @param {(rows: Row[]) => void} add Puts rows into the holder.
 */
export function paged(load, whenEmpty, holder, add) {
    const list = div('list');
    const foot = div('more');

    /** @param {string | null} cursor */
    async function showPage(cursor) {
        const page = await load(cursor);

        add(page.data);
        fill(foot, page.next && button('Show more', () => showPage(page.next)));
        return page.data.length > 0;
    }

    function start() {
        fill(list, loading());
        showPage(null).then(
            any => fill(list, any ? [holder, foot] : whenEmpty),
            error => fill(list, failure(error, start)));
    }

    start();
    return list;
}

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {(cursor: string | null) => Promise<Page<Row>>} load
 * @param {Child} whenEmpty
 */
export function pagedTable(columns, load, whenEmpty) {
    const holder = table(columns, []);

    return paged(load, whenEmpty, holder,
        rows => holder.tBodies[0].append(...tableRows(columns, rows)));
}
