/* Line icons on a grid of 24. */

const SVG = 'http://www.w3.org/2000/svg';

const PATHS = {
    alert: 'M12 4 2.5 20h19zM12 10v4M12 17v.1',
    back: 'M14 6l-6 6 6 6',
    bell: 'M6 16v-5a6 6 0 0 1 12 0v5l2 2H4zM10 21h4',
    check: 'M5 12.5l4.5 4.5L19 7.5',
    clock: 'M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 7v5l3 2',
    flag: 'M5 21V4M5 5h13l-3 4 3 4H5',
    item: 'M5 4h14v16H5zM9 9h6M9 13h6M9 17h3',
    key: 'M8 11a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM11.5 12.5 20 4M16.5 7.5l3 3',
    menu: 'M4 7h16M4 12h16M4 17h16',
    phone: 'M7 3h10v18H7zM11 18h2',
    picture: 'M4 5h16v14H4zM4 16l5-5 4 4 2-2 5 5M15 9v.1',
    plus: 'M12 5v14M5 12h14',
    pulse: 'M3 12h4l3-7 4 14 3-7h4',
    search: 'M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5',
    send: 'M21 3 3 10.5l7.5 3 3 7.5zM21 3 10.5 13.5',
    shield: 'M12 3 5 6v6c0 4 3 7.5 7 9 4-1.5 7-5 7-9V6z',
    user: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4 21c1-4 4-6 8-6s7 2 8 6',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
    const svg = document.createElementNS(SVG, 'svg');

    svg.setAttribute('class', 'icon');
    svg.setAttribute('viewBox', '0 0 24 24');
    svg.setAttribute('aria-hidden', 'true');
    svg.appendChild(document.createElementNS(SVG, 'path')).setAttribute('d', PATHS[name]);
    return svg;
}
