/* The types that the pages' JSDoc uses. Of the API's replies, only what the pages read is here. */

type Child = Node | string | null | undefined | false | Children;
interface Children extends Array<Child> {}

type Attributes = Record<string, string | number | boolean | null | undefined | EventListener>;
type Query = Record<string, string | number | null | undefined>;
type Tone = 'plain' | 'good' | 'warn' | 'bad' | 'info';
type Role = 'viewer' | 'operator' | 'admin';

/** `id` is the second part of the address. `signal` fires when the operator leaves the page. */
type View = (visit: {id: string, query: URLSearchParams, signal: AbortSignal}) =>
    Child | Promise<Child>;

interface Column<Row> {
    name: string;
    kind?: 'number' | 'short' | 'buttons';
    cell: (row: Row) => Child;
}

declare class Chart {
    constructor(canvas: HTMLCanvasElement, config: object);
    data: {labels: string[], datasets: {data: (number | null)[]}[]};
    update(): void;
    destroy(): void;
}

interface Page<Row> {
    data: Row[];
    next: string | null;
}

interface Session {
    name: string | null;
    role: Role;
    csrf_token: string;
    push_only: boolean;
}

interface Operator {
    name: string;
    role: Role;
    signed_in_at: string | null;
}

interface ServerKey {
    id: string;
    name: string;
    scopes: string[];
    created_at: string;
    revoked_at: string | null;
}

interface AuditEntry {
    created_at: string;
    operator: string | null;
    address: string | null;
    action: string;
    subject: string | null;
    input: {name?: unknown, message?: Message} | null;
    status: number;
}

interface Status {
    host: string;
    figures: Record<string, number | null>;
    series: {time: string, users: number, read_ms: number | null, write_ms: number | null}[];
    dependencies: {name: string, node: string | null, up: boolean}[];
    roles: {name: string, up: boolean, running: number, crashes: number}[];
    queues: {name: string, depth: number, age_seconds: number}[];
    alerts: {severity: string, message: string, since: string}[];
}

interface UserCard {
    id: string;
    name: string;
    handle: string | null;
    external_id?: string | null;
    banned?: boolean;
}

interface User extends UserCard {
    bio: string;
    created_at: string;
    follower_count: number;
    following_count: number;
    item_count: number;
}

interface Upload {
    state: string;
    kind: 'audio' | 'video' | 'image' | null;
}

interface Item {
    id: string;
    title: string;
    body: string;
    url: string | null;
    group: string | null;
    visibility: string;
    state: 'draft' | 'scheduled' | 'processing' | 'published' | 'removed' | 'failed';
    media: Upload | null;
    cover: Upload | null;
    live: boolean;
    author: UserCard;
    created_at: string;
    published_at: string | null;
    edited_at: string | null;
    like_count: number;
    comment_count: number;
    play_count: number;
}

interface ItemComment {
    id: string;
    item: string;
    body: string;
    author: UserCard;
    created_at: string;
}

interface UserReport {
    id: string;
    reporter: string;
    kind: 'user' | 'item' | 'comment';
    subject: string;
    reason: string;
    state: string;
    created_at: string;
}

interface Device {
    device_id: string;
    user: string | null;
    provider: string | null;
    token: string | null;
    token_state: 'live' | 'none' | 'moved' | 'dead';
    push_enabled: boolean;
    reachable: boolean;
    platform: string | null;
    app_version: string | null;
    os_version: string | null;
    locale: string | null;
    timezone: string | null;
    tags: string[];
    bound_at: string | null;
}

interface Wording {
    title?: string;
    body?: string;
}

interface Message extends Wording {
    image?: string;
    data?: object;
    sound?: string;
    silent?: boolean;
    translations?: Record<string, Wording>;
}

/** A part is a list of choices, or conditions by name. */
type Filter = Record<string, string[] | Record<string, string | number | string[]>>;

type Outcome = 'accepted' | 'disabled' | 'capped' | 'dead_token' | 'expired' | 'cancelled' |
    'failed' | 'pending';

interface Push {
    id: string;
    state: 'scheduled' | 'queued' | 'running' | 'paused' | 'done' | 'cancelled';
    label: string | null;
    lane: string;
    category: string;
    audience: {
        kind: string,
        listed?: number,
        followers_of?: string,
        group?: string,
        topic?: string,
        filter?: Filter,
    };
    message: Message;
    ttl: number;
    rate?: number;
    local_time?: string;
    created_at: string;
    due_at: string;
    started_at: string | null;
    finished_at: string | null;
    estimated: number;
    counts: Record<Outcome | 'audience', number>;
    opened: number;
    waiting: {reason: string, provider: string | null, vendor_reply: string | null,
        devices: number, until: string}[];
}

interface Estimate {
    devices: number;
    reachable: number;
    exact: boolean;
    unknown: string[];
    unknown_count: number;
}

interface Category {
    name: string;
    daily_cap: number;
}

interface Finding {
    device_id: string | null;
    outcome: Outcome | 'not_in_audience';
    reason: string;
    explanation: string;
    filter?: string;
    basis: string;
    time: string | null;
    not_before: string | null;
    provider: string | null;
    vendor_reply: string | null;
    delivered_at: string | null;
    opened_at: string | null;
}

interface ReceivedPush {
    id: string;
    created_at: string;
    category: string;
    message: Message;
    outcomes: Finding[];
}

interface DeviceShare {
    value: string | null;
    platform?: string;
    devices: number;
    reachable: number;
}

interface DeviceReport {
    finished_at: string;
    devices: number;
    reachable: number;
    platforms: DeviceShare[];
    app_versions: DeviceShare[];
    os_versions: DeviceShare[];
    providers: DeviceShare[];
    switches: DeviceShare[];
}

interface DeviceReports {
    running: {devices: number, problem: string | null} | null;
    finished: DeviceReport | null;
}
