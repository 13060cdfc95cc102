-- Devices, push jobs, their queue and their ledger. docs/push-internals.md explains the design.

-- A device's owner is its user or, while it has none, an id of its own. The table is clustered by
-- owner, so a key range is a set of whole users and a broadcast is one pass over the table.
CREATE TABLE devices (
    owner           BIGINT UNSIGNED NOT NULL,
    device_id       VARBINARY(128) NOT NULL,
    user_id         BIGINT UNSIGNED NOT NULL,
    session_id      BIGINT UNSIGNED NOT NULL, -- the one that bound it to the user, or 0
    push_enabled    TINYINT NOT NULL,
    provider        VARBINARY(32) NOT NULL,
    token           VARBINARY(512) NOT NULL,
    token_key       BINARY(16) NULL,          -- the start of the token's SHA-256
    token_state     TINYINT NOT NULL,         -- live, none, moved, dead
    token_lost_at   BIGINT NOT NULL,          -- when it moved or died
    platform        VARBINARY(32) NOT NULL,
    app_version     VARBINARY(256) NOT NULL,
    app_version_key VARBINARY(24) NULL,       -- sorts as a version; NULL if the text is none
    os_version      VARBINARY(256) NOT NULL,
    os_version_key  VARBINARY(24) NULL,
    locale          VARBINARY(40) NOT NULL,
    timezone        VARBINARY(64) NOT NULL,
    tags            VARBINARY(2048) NOT NULL, -- each between commas
    bound_at        BIGINT NOT NULL,          -- 0 for an import that gave no time
    owned_at        BIGINT NOT NULL,          -- since when it has this owner
    created_at      BIGINT NOT NULL,
    PRIMARY KEY (owner, device_id) /*T![clustered_index] CLUSTERED */,
    UNIQUE KEY by_device (device_id),
    UNIQUE KEY by_token (token_key)
) ENGINE = InnoDB;

-- What left an owner. It explains a push that did not arrive, and is pruned with the ledger.
CREATE TABLE device_moves (
    owner     BIGINT UNSIGNED NOT NULL,
    moved_at  BIGINT NOT NULL,
    device_id VARBINARY(128) NOT NULL,
    kind      TINYINT NOT NULL, -- its token moved, signed out, taken by another user, deleted
    shard     TINYINT NOT NULL, -- keeps the rising time off the head of the index
    PRIMARY KEY (owner, moved_at, device_id, kind) /*T![clustered_index] CLUSTERED */,
    KEY by_device (device_id, moved_at),
    KEY by_age (shard, moved_at)
) ENGINE = InnoDB;

CREATE TABLE push_preferences (
    user_id     BIGINT UNSIGNED NOT NULL,
    opt_outs    VARBINARY(2048) NOT NULL DEFAULT '', -- categories, each between commas
    quiet_hours VARBINARY(11) NOT NULL DEFAULT '',   -- such as 22:00-08:00; empty for the default
    PRIMARY KEY (user_id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- In the form of `follows` and `members`. The target is a hash of the topic.
CREATE TABLE subscriptions (
    actor      BIGINT UNSIGNED NOT NULL,
    target     BIGINT UNSIGNED NOT NULL,
    topic      VARBINARY(100) NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (target, actor) /*T![clustered_index] CLUSTERED */,
    KEY by_actor (actor, topic)
) ENGINE = InnoDB;

-- How many devices there are (subject 0) and how many subscribers a topic has: a sum over shards.
CREATE TABLE push_tallies (
    subject BIGINT UNSIGNED NOT NULL,
    shard   TINYINT NOT NULL,
    total   BIGINT NOT NULL,
    PRIMARY KEY (subject, shard) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

CREATE TABLE push_audiences (
    name       VARBINARY(100) NOT NULL,
    updated_at BIGINT NOT NULL,
    definition MEDIUMBLOB NOT NULL, -- JSON
    PRIMARY KEY (name) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- Every column has a default, so that one upsert can move many jobs on.
CREATE TABLE push_jobs (
    id          BIGINT UNSIGNED NOT NULL,
    origin      TINYINT NOT NULL DEFAULT 0,         -- broadcast, direct, automatic
    shard       TINYINT NOT NULL DEFAULT 0,
    created_at  BIGINT NOT NULL DEFAULT 0,
    label       VARBINARY(400) NOT NULL DEFAULT '',
    lane        TINYINT NOT NULL DEFAULT 0,         -- normal, urgent, bulk
    category    VARBINARY(32) NOT NULL DEFAULT '',
    audience    TINYINT NOT NULL DEFAULT 0,         -- users, devices, tokens, all, followers, ...
    source      BIGINT UNSIGNED NOT NULL DEFAULT 0, -- the user followed, the group or the topic
    also_group  BIGINT UNSIGNED NOT NULL DEFAULT 0, -- whose members join the followers
    actor       BIGINT UNSIGNED NOT NULL DEFAULT 0, -- the user whom blocks and mutes apply to
    topic       VARBINARY(100) NOT NULL DEFAULT '',
    listed      INT UNSIGNED NOT NULL DEFAULT 0,
    filter      MEDIUMBLOB NULL,                    -- JSON
    message     MEDIUMBLOB NULL,                    -- JSON
    verbatim    TINYINT NOT NULL DEFAULT 0,
    too_soon    TINYINT NOT NULL DEFAULT 0,         -- after the last alert of the same host
    due_at      BIGINT NOT NULL DEFAULT 0,
    local_time  BIGINT NOT NULL DEFAULT 0,          -- a wall clock's reading, as if in UTC
    ttl         BIGINT NOT NULL DEFAULT 0,
    rate        INT UNSIGNED NOT NULL DEFAULT 0,    -- devices a second
    estimated   BIGINT NOT NULL DEFAULT 0,
    subjects    BLOB NULL,                          -- its keys in push_subjects, for pruning
    control     TINYINT NOT NULL DEFAULT 0,         -- go, paused, cancelled
    started_at  BIGINT NOT NULL DEFAULT 0,
    finished_at BIGINT NOT NULL DEFAULT 0,
    paced_until BIGINT NOT NULL DEFAULT 0,          -- `rate` is spent up to this time
    open_slices BIGINT NOT NULL DEFAULT 0,
    last_number BIGINT NOT NULL DEFAULT 0,          -- of its slices and ledger parts
    pending     BIGINT NOT NULL DEFAULT 0,
    accepted    BIGINT NOT NULL DEFAULT 0,
    disabled    BIGINT NOT NULL DEFAULT 0,
    capped      BIGINT NOT NULL DEFAULT 0,
    dead_token  BIGINT NOT NULL DEFAULT 0,
    expired     BIGINT NOT NULL DEFAULT 0,
    cancelled   BIGINT NOT NULL DEFAULT 0,
    failed      BIGINT NOT NULL DEFAULT 0,
    delivered   BIGINT NOT NULL DEFAULT 0,
    opened      BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_age (origin, shard, created_at, id)
) ENGINE = InnoDB;

-- Finds jobs by a listed user, by the source of their audience, or by what caused them.
CREATE TABLE push_subjects (
    subject    BIGINT UNSIGNED NOT NULL,
    kind       TINYINT NOT NULL,
    created_at BIGINT NOT NULL,
    job_id     BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (subject, kind, created_at, job_id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- The queue. A slice is the work left for the owners from `lo` to `hi` of one job.
CREATE TABLE push_slices (
    job_id     BIGINT UNSIGNED NOT NULL,
    hi         BIGINT UNSIGNED NOT NULL,
    number     BIGINT NOT NULL,
    lo         BIGINT UNSIGNED NOT NULL,
    lane       TINYINT NOT NULL,
    stage      TINYINT NOT NULL,        -- uncut, range, listed, held
    size       INT UNSIGNED NOT NULL,
    provider   VARBINARY(32) NOT NULL,  -- if it waits for just one
    reason     TINYINT NOT NULL,        -- why it waits
    detail     VARBINARY(120) NOT NULL,
    attempts   INT UNSIGNED NOT NULL,
    ready_at   BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    due_at     BIGINT NOT NULL,         -- `ready_at`, or the end of a lease or a pause
    lease      BIGINT UNSIGNED NOT NULL,
    step       INT UNSIGNED NOT NULL,   -- how often it was recorded
    roster     MEDIUMBLOB NOT NULL,
    PRIMARY KEY (job_id, hi, number) /*T![clustered_index] CLUSTERED */,
    KEY by_due (lane, due_at, size, provider, expires_at)
) ENGINE = InnoDB;

-- Final outcomes, packed. The parts that share `hi` come from one range of owners.
CREATE TABLE push_ledger (
    job_id      BIGINT UNSIGNED NOT NULL,
    hi          BIGINT UNSIGNED NOT NULL,
    number      BIGINT NOT NULL,
    recorded_at BIGINT NOT NULL,
    roster      MEDIUMBLOB NOT NULL,
    PRIMARY KEY (job_id, hi, number) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- What vendors and clients report later: that a push was delivered, or opened.
CREATE TABLE push_marks (
    job_id    BIGINT UNSIGNED NOT NULL,
    owner     BIGINT UNSIGNED NOT NULL,
    tag       INT UNSIGNED NOT NULL,
    kind      TINYINT NOT NULL,
    marked_at BIGINT NOT NULL,
    PRIMARY KEY (job_id, owner, tag, kind) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- Daily caps: a page has one byte for each of 256 consecutive owners.
CREATE TABLE push_charges (
    day      INT UNSIGNED NOT NULL, -- since 1970, on the owner's clock
    category VARBINARY(32) NOT NULL,
    page     BIGINT UNSIGNED NOT NULL,
    charges  VARBINARY(256) NOT NULL,
    PRIMARY KEY (day, category, page) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- Each host's alerts, in a category that limits them. The row at time 0 is only a lock.
CREATE TABLE push_hosts (
    host       BIGINT UNSIGNED NOT NULL,
    category   VARBINARY(32) NOT NULL,
    alerted_at BIGINT NOT NULL,
    job_id     BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (host, category, alerted_at, job_id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- Each sender's sign of life, and the providers that it has halted.
CREATE TABLE push_senders (
    id      BIGINT UNSIGNED NOT NULL,
    seen_at BIGINT NOT NULL,
    halts   BLOB NOT NULL,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- Webhook bodies that are not yet delivered. Each has a chore.
CREATE TABLE push_reports (
    id         BIGINT UNSIGNED NOT NULL,
    created_at BIGINT NOT NULL,
    events     MEDIUMBLOB NOT NULL, -- JSON objects, separated by commas
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;
