/* Starts the console: the session, then the shell, then the page that the address names. */
import {call, get, may, Problem, session} from './kit/api.js';
import {div, fill, h, refresh} from './kit/dom.js';
import {card, empty, failure, heading, loading} from './kit/widgets.js';
import {findPage} from './routes.js';
import {markSection, shell} from './shell.js';
import {signInPage} from './views/sign_in.js';

const app = /** @type {HTMLElement} */ (document.getElementById('app'));
const main = h('main');

/* Ends when the operator leaves the current page. */
let visit = new AbortController();

function leave() {
    visit.abort();
    visit = new AbortController();
    document.querySelectorAll('dialog').forEach(dialog => dialog.close());
}

/**
 * @param {string} title
 * @param {string} advice
 */
function deadEnd(title, advice) {
    const home = h('a', {class: 'button', href: '#/'}, 'Go to the overview');

    return [heading(title), card(null, empty('search', 'Nothing to show', advice, home))];
}

/**
 * @param {string[]} parts
 * @param {URLSearchParams} query
 * @returns {Promise<Child>}
 */
async function render(parts, query) {
    const page = findPage(parts);

    if (!page) {
        return deadEnd('No such page', 'The address is not one of the console’s.');
    }
    if (!may(page.role)) {
        return deadEnd('Not for your role', `This page needs the ${page.role} role.`);
    }
    try {
        const id = decodeURIComponent(parts[1] || '');

        return await page.view({id, query, signal: visit.signal});
    } catch (error) {
        return error instanceof Problem && error.status === 404 ?
            deadEnd('Not found', 'It does not exist, or it has been deleted.') :
            [heading('Something went wrong'), card(null, failure(error, refresh))];
    }
}

/* A page that was loaded while MySQL was down does not know who is signed in. */
async function learnRole() {
    const known = !session.name && await get('/session').catch(() => null);

    if (known && known.name) {
        Object.assign(session, known);
        fill(app, shell(main, signOut));
    }
}

async function showPage() {
    const [path, query] = location.hash.replace(/^#\/?/, '').split('?');
    const parts = path.split('/');

    leave();

    const {signal} = visit;

    fill(main, loading());
    await learnRole();
    markSection(parts[0]);

    const content = await render(parts, new URLSearchParams(query));

    if (!signal.aborted) {
        const title = fill(main, content).querySelector('h1');

        document.title = `${title ? title.textContent : 'Console'} · Belfry`;
        (title || main).focus();
    }
}

/** @param {Session} started */
function enter(started) {
    Object.assign(session, started);
    fill(app, shell(main, signOut));
    showPage();
}

/* The address stays, so that signing in again leads back to the same page. */
function showSignIn() {
    const wasIn = main.isConnected;

    leave();
    document.title = 'Sign in · Belfry';
    fill(app, signInPage(enter, wasIn)).querySelectorAll('input')[0].focus();
}

/* The cookie is dropped even if MySQL is down, and a fresh start shows how things stand. */
function signOut() {
    return call('DELETE', '/session').finally(() => location.replace(location.pathname));
}

/** @param {unknown} error */
function failToStart(error) {
    if (!(error instanceof Problem && error.status === 401)) {
        fill(app, div('gate', card(null, failure(error, () => location.reload()))));
    }
}

addEventListener('hashchange', () => main.isConnected && showPage());
addEventListener('signedout', () => app.querySelector('.gate') || showSignIn());
get('/session').then(enter, failToStart);
