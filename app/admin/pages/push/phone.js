/* A lock screen with the notification on it. */
import {div, h, span} from '../kit/dom.js';
import {icon} from '../kit/icons.js';

/**
 * The console loads nothing from elsewhere, so a picture shows as the room that it takes.
 * @param {Message} message
 */
function notification({title, body, image}) {
    const blank = !title && !body;

    return div(blank ? 'notification blank' : 'notification',
        div('app', icon('bell')),
        div('wording',
            div('source', 'Your app', span('', 'now')),
            h('strong', {dir: 'auto'}, blank ? 'Your title' : title),
            h('p', {dir: 'auto'}, blank ? 'Your text appears here as you type.' : body)),
        image && div('picture', icon('picture')));
}

/**
 * @param {Message} message
 * @param {Date} time
 */
export function phone(message, time) {
    return h('div', {class: 'phone', role: 'group', 'aria-label': 'Preview on a phone'},
        div('day', time.toLocaleDateString('en-GB',
            {weekday: 'long', day: 'numeric', month: 'long'})),
        div('clock', time.toLocaleTimeString('en-GB', {timeStyle: 'short'})),
        message.silent ? div('day', 'A silent push shows nothing.') : notification(message));
}
