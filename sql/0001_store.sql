-- The store's own tables. Every time in every table is in microseconds since 1970.

CREATE TABLE id_counter (
    id      TINYINT NOT NULL PRIMARY KEY,
    next_id BIGINT UNSIGNED NOT NULL
) ENGINE = InnoDB;

INSERT IGNORE INTO id_counter (id, next_id) VALUES (1, 1);

-- The sum of the heads is the log's position. It starts above 0, which stands for "unknown".
CREATE TABLE event_writers (
    id   TINYINT UNSIGNED NOT NULL PRIMARY KEY,
    head BIGINT UNSIGNED NOT NULL DEFAULT 1
) ENGINE = InnoDB;

INSERT IGNORE INTO event_writers (id) VALUES
    (0), (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12), (13), (14), (15),
    (16), (17), (18), (19), (20), (21), (22), (23), (24), (25), (26), (27), (28), (29), (30), (31),
    (32), (33), (34), (35), (36), (37), (38), (39), (40), (41), (42), (43), (44), (45), (46), (47),
    (48), (49), (50), (51), (52), (53), (54), (55), (56), (57), (58), (59), (60), (61), (62), (63);

CREATE TABLE events (
    writer     TINYINT UNSIGNED NOT NULL,
    sequence   BIGINT UNSIGNED NOT NULL,
    origin     BIGINT UNSIGNED NOT NULL, -- the host that has already dealt with `stale`
    created_at BIGINT NOT NULL,
    events     MEDIUMBLOB NOT NULL,      -- type, actor, subject and detail as LEB128
    stale      MEDIUMBLOB NOT NULL,      -- cache keys, 8 bytes each
    PRIMARY KEY (writer, sequence) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

CREATE TABLE event_consumers (
    name  VARBINARY(32) NOT NULL PRIMARY KEY /*T![clustered_index] CLUSTERED */,
    place VARBINARY(512) NOT NULL -- the last sequence of each writer, 8 bytes each
) ENGINE = InnoDB;

-- What a write with an idempotency key made.
CREATE TABLE receipts (
    idempotency_key BINARY(16) NOT NULL,
    request         BINARY(16) NOT NULL,
    made            MEDIUMBLOB NOT NULL, -- ids, 8 bytes each
    shard           TINYINT NOT NULL,    -- keeps the rising time off the head of the index
    created_at      BIGINT NOT NULL,
    PRIMARY KEY (idempotency_key) /*T![clustered_index] CLUSTERED */,
    KEY by_age (shard, created_at)
) ENGINE = InnoDB;

CREATE TABLE chores (
    kind     VARBINARY(32) NOT NULL,
    subject  BIGINT UNSIGNED NOT NULL,
    due_at   BIGINT NOT NULL, -- while it is leased, the end of the lease
    token    BIGINT UNSIGNED NOT NULL DEFAULT 0,
    attempts INT UNSIGNED NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, subject) /*T![clustered_index] CLUSTERED */,
    KEY by_due (kind, due_at)
) ENGINE = InnoDB;
