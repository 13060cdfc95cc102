/* The frame around every page: the menu, and who is signed in. */
import {may, session} from './kit/api.js';
import {div, h, href, span} from './kit/dom.js';
import {words} from './kit/format.js';
import {button} from './kit/forms.js';
import {icon} from './kit/icons.js';
import {avatar, twoLines} from './kit/widgets.js';
import {SECTIONS} from './routes.js';

function menuLinks() {
    const offered = SECTIONS.filter(each => may(each.role) && !(each.content && session.push_only));
    let group = '';

    return offered.map(({path, menu}) => {
        const startsGroup = menu && menu.group !== group;

        group = menu ? menu.group : group;
        return menu && [
            startsGroup && div('group', group),
            h('a', {href: href([path])}, icon(menu.icon), menu.name),
        ];
    });
}

/** @param {boolean} open Only matters at phone width, where the menu folds away. */
function setMenuOpen(open) {
    document.querySelectorAll('.menu-button').forEach(toggle =>
        toggle.setAttribute('aria-expanded', String(open)));
}

/**
 * @param {HTMLElement} main
 * @param {() => Promise<void>} signOut
 */
export function shell(main, signOut) {
    const name = session.name || 'Signed in';
    const toggle = h('button', {class: 'menu-button', 'aria-label': 'Menu'}, icon('menu'));
    const skip = h('button', {class: 'skip button'}, 'Skip to the page');

    toggle.onclick = () => setMenuOpen(toggle.getAttribute('aria-expanded') !== 'true');
    skip.onclick = () => main.querySelectorAll('h1').forEach(title => title.focus());

    return div('shell', skip,
        h('aside', {},
            h('a', {class: 'brand', href: '#/'}, h('img', {src: 'icon.svg', alt: ''}), 'Belfry'),
            toggle,
            div('menu',
                h('nav', {'aria-label': 'Sections'}, menuLinks()),
                div('who',
                    h('a', {href: href(['account'])}, avatar(name),
                        twoLines(name, session.name && span('', words(session.role)))),
                    button('Sign out', signOut, 'quiet small')))),
        main);
}

/** @param {string} path */
export function markSection(path) {
    setMenuOpen(false);
    document.querySelectorAll('aside nav a').forEach(link =>
        link.setAttribute('aria-current', link.getAttribute('href') === `#/${path}` ? 'page' : ''));
}
