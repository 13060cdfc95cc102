/* Calls the server as the operator who is signed in. */
import {queryString} from './dom.js';

const ROLES = ['viewer', 'operator', 'admin'];

/** @type {Session} */
export const session = {name: null, role: 'viewer', csrf_token: 'signed-out', push_only: false};

/* The last write's position, so that the next read sees it on any host. */
let seen = '';

/** A refusal by the server or by a form, in words for the operator. */
export class Problem extends Error {
    /**
     * @param {string} detail
     * @param {{status?: number, code?: string, field?: string}} facts
     */
    constructor(detail, {status = 0, code = '', field = ''} = {}) {
        super(detail.charAt(0).toUpperCase() + detail.slice(1) + (/[.?]$/.test(detail) ? '' : '.'));
        this.status = status;
        this.code = code;
        this.field = field;
    }
}

/** @param {Response} response */
async function problemOf(response) {
    const {status, headers} = response;
    const body = await response.json().catch(() => ({detail: `the server answered ${status}`}));

    if (status === 503) {
        return new Problem('A service that this needs is down. The overview shows which.', body);
    }
    if (status === 429) {
        const minutes = Math.ceil(Number(headers.get('Retry-After')) / 60);

        return new Problem(`${body.detail}. Try again in ${minutes} min`, body);
    }
    if (status >= 500) {
        return new Problem(`The server failed on request ${headers.get('X-Request-Id')}`, body);
    }
    return new Problem(body.detail, body);
}

/**
 * @param {string} method
 * @param {string} path Under /admin/api.
 * @param {object} [body]
 * @param {string} [idempotencyKey] Makes it safe to send the same POST again.
 * @returns {Promise<any>} The reply's JSON, or null.
 */
export async function call(method, path, body, idempotencyKey = '') {
    const response = await fetch(`api${path}`, {
        method,
        body: body && JSON.stringify(body),
        headers: {
            'Belfry-Seen': seen,
            'Content-Type': 'application/json',
            'Idempotency-Key': idempotencyKey,
            'X-CSRF-Token': session.csrf_token,
        },
    }).catch(() => {
        throw new Problem('The server cannot be reached. Check your connection.');
    });

    seen = response.headers.get('Belfry-Seen') || seen;
    if (response.ok) {
        return response.status === 204 ? null : response.json();
    }

    const problem = await problemOf(response);

    if (problem.code === 'unauthenticated') {
        dispatchEvent(new Event('signedout'));
    }
    throw problem;
}

/**
 * @param {string} path
 * @param {Query} query
 */
export function get(path, query = {}) {
    return call('GET', path + queryString(query));
}

/**
 * A tag for a path's template, which escapes what is put into it.
 * @param {TemplateStringsArray} texts
 * @param {...string} values
 */
export function route(texts, ...values) {
    return String.raw(texts, ...values.map(encodeURIComponent));
}

/**
 * Gets the entities that exist among `ids`.
 * @param {string} path
 * @param {string[]} ids
 * @returns {Promise<Map<string, any>>}
 */
export async function getMany(path, ids) {
    /** @type {{id: string}[]} */
    const rows = ids.length > 0 ? (await get(path, {ids: [...new Set(ids)].join()})).data : [];

    return new Map(rows.map(row => [row.id, row]));
}

/**
 * For `.catch()`: turns "there is no such thing" into null.
 * @param {unknown} error
 */
export function absent(error) {
    if (error instanceof Problem && error.status === 404) {
        return null;
    }
    throw error;
}

/**
 * Only decides what the pages offer. The server decides what is allowed.
 * @param {Role} role
 */
export function may(role) {
    return ROLES.indexOf(session.role) >= ROLES.indexOf(role);
}

/**
 * Runs `step` over and over while the tab is visible, until the page is left or it returns false.
 * @param {AbortSignal} signal
 * @param {number} pause In milliseconds.
 * @param {() => Promise<boolean>} step
 */
export function poll(signal, pause, step) {
    setTimeout(async () => {
        if (!signal.aborted && (document.hidden || await step())) {
            poll(signal, pause, step);
        }
    }, pause);
}
