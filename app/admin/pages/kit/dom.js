/* Builds elements. A string is always a text node, so no data can become markup. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes `onclick` and the like are listeners; false and null are left out.
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);

    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === 'function') {
            element.addEventListener(name.slice('on'.length), value);
        } else if (value !== false && value !== null && value !== undefined) {
            element.setAttribute(name, value === true ? '' : String(value));
        }
    }
    return fill(element, children);
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function flatten(child) {
    if (Array.isArray(child)) {
        return child.flatMap(flatten);
    }
    return child ? [child] : [];
}

/**
 * Replaces what an element holds.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
    parent.replaceChildren(...flatten(children));
    return parent;
}

/**
 * @param {string} classes
 * @param {...Child} children
 */
export function div(classes, ...children) {
    return h('div', {class: classes || null}, children);
}

/**
 * @param {string} classes
 * @param {...Child} children
 */
export function span(classes, ...children) {
    return h('span', {class: classes || null}, children);
}

/**
 * The address of a page, such as `#/users/7?tab=items`.
 * @param {string[]} parts
 * @param {Query} query
 */
export function href(parts, query = {}) {
    return `#/${parts.map(encodeURIComponent).join('/')}${queryString(query)}`;
}

/**
 * With its question mark, and without what is empty.
 * @param {Query} query
 */
export function queryString(query) {
    const pairs = Object.entries(query).filter(([, value]) => value);

    return pairs.length > 0 ?
        `?${new URLSearchParams(pairs.map(([name, value]) => [name, String(value)]))}` : '';
}

/** Draws the current page afresh. */
export function refresh() {
    dispatchEvent(new Event('hashchange'));
}

/** @param {string} address From href(). */
export function go(address) {
    if (address === location.hash) {
        refresh();
    } else {
        location.hash = address;
    }
}
