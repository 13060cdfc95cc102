-- Accounts, content and the relations between them. Id 0 stands for none.
-- Keys are VARBINARY, because text collations ignore case or trailing spaces.

CREATE TABLE users (
    id              BIGINT UNSIGNED NOT NULL,
    external_id     VARBINARY(255) NULL,
    handle          VARCHAR(40) NULL,
    handle_key      VARBINARY(255) NULL,                 -- the handle, case folded
    name            VARCHAR(200) NOT NULL DEFAULT '',
    bio             VARCHAR(1000) NOT NULL DEFAULT '',
    avatar_url      VARCHAR(2000) NULL,
    custom          BLOB NULL,
    state           TINYINT NOT NULL DEFAULT 0,          -- active, banned, deleted
    terms_version   VARCHAR(40) NULL,
    imported        BIGINT UNSIGNED NOT NULL DEFAULT 0,  -- a hash of what an import last gave
    created_at      BIGINT NOT NULL,
    last_group_id   BIGINT UNSIGNED NOT NULL DEFAULT 0,
    last_item_at    BIGINT NOT NULL DEFAULT 0,
    follower_count  BIGINT NOT NULL DEFAULT 0,
    following_count BIGINT NOT NULL DEFAULT 0,
    item_count      BIGINT NOT NULL DEFAULT 0,
    group_count     BIGINT NOT NULL DEFAULT 0,
    block_count     BIGINT NOT NULL DEFAULT 0,
    mute_count      BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    UNIQUE KEY by_external_id (external_id),
    UNIQUE KEY by_handle (handle_key),
    KEY by_last_group (last_group_id)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE passwords (
    user_id          BIGINT UNSIGNED NOT NULL,
    hash             VARBINARY(64) NULL, -- scrypt: cost, salt and hash
    reset_hash       BINARY(32) NULL,    -- SHA-256 of a one-time code
    reset_expires_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (user_id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

CREATE TABLE sessions (
    id         BIGINT UNSIGNED NOT NULL,
    user_id    BIGINT UNSIGNED NOT NULL,
    token_hash BINARY(32) NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_user (user_id, created_at)
) ENGINE = InnoDB;

CREATE TABLE server_keys (
    id         BIGINT UNSIGNED NOT NULL,
    name       VARCHAR(100) NOT NULL,
    token_hash BINARY(32) NOT NULL,
    scopes     INT UNSIGNED NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- GROUPS is a reserved word in MySQL 8.
CREATE TABLE user_groups (
    id           BIGINT UNSIGNED NOT NULL,
    owner_id     BIGINT UNSIGNED NOT NULL,
    name         VARCHAR(200) NOT NULL,
    description  VARCHAR(2000) NOT NULL DEFAULT '',
    visibility   TINYINT NOT NULL DEFAULT 0, -- public, private
    posting      TINYINT NOT NULL DEFAULT 0, -- members, owner
    custom       BLOB NULL,
    deleted      TINYINT NOT NULL DEFAULT 0, -- until its members and items are gone
    created_at   BIGINT NOT NULL,
    last_item_at BIGINT NOT NULL DEFAULT 0,
    member_count BIGINT NOT NULL DEFAULT 0,
    item_count   BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_owner (owner_id, created_at, id)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE items (
    id            BIGINT UNSIGNED NOT NULL,
    author_id     BIGINT UNSIGNED NOT NULL,
    group_id      BIGINT UNSIGNED NOT NULL DEFAULT 0,
    external_id   VARBINARY(255) NULL,
    title         VARCHAR(300) NOT NULL,
    title_key     VARBINARY(64) NOT NULL,     -- the start of the title, case folded
    body          MEDIUMTEXT NULL,
    url           VARCHAR(2000) NULL,
    custom        BLOB NULL,
    visibility    TINYINT NOT NULL DEFAULT 0, -- public, followers, group
    state         TINYINT NOT NULL DEFAULT 0, -- draft, scheduled, processing, published, removed
    live          TINYINT NOT NULL DEFAULT 0,
    notify        TINYINT NOT NULL DEFAULT 1,
    publish_at    BIGINT NOT NULL DEFAULT 0,
    published_at  BIGINT NOT NULL DEFAULT 0,
    created_at    BIGINT NOT NULL,
    edited_at     BIGINT NOT NULL DEFAULT 0,
    like_count    BIGINT NOT NULL DEFAULT 0,
    comment_count BIGINT NOT NULL DEFAULT 0,
    play_count    BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    UNIQUE KEY by_external_id (external_id),
    KEY by_author (author_id, created_at, id),
    KEY by_group (group_id),
    KEY by_title (title_key, id)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- The published items of each source: an author, a group, or one of the shards of "everything".
-- An author's unpublished items stand under a source of their own, by their time of creation.
CREATE TABLE postings (
    source       BIGINT UNSIGNED NOT NULL,
    published_at BIGINT NOT NULL,
    item_id      BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (source, published_at, item_id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

CREATE TABLE comments (
    id          BIGINT UNSIGNED NOT NULL,
    item_id     BIGINT UNSIGNED NOT NULL,
    thread_id   BIGINT UNSIGNED NOT NULL, -- the item, or for a reply the comment that starts its thread
    parent_id   BIGINT UNSIGNED NOT NULL DEFAULT 0,
    author_id   BIGINT UNSIGNED NOT NULL,
    body        TEXT NOT NULL,
    custom      BLOB NULL,
    created_at  BIGINT NOT NULL,
    edited_at   BIGINT NOT NULL DEFAULT 0,
    reply_count BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_item (item_id),
    KEY by_thread (thread_id, created_at, id),
    KEY by_author (author_id, created_at, id)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- The five relations have one form. The actor is a user, who follows, blocks or mutes a user, likes
-- an item, or is a member of a group.
CREATE TABLE follows (
    actor      BIGINT UNSIGNED NOT NULL,
    target     BIGINT UNSIGNED NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (target, actor) /*T![clustered_index] CLUSTERED */,
    KEY by_actor (actor, created_at, target),
    KEY by_target (target, created_at, actor)
) ENGINE = InnoDB;

CREATE TABLE blocks LIKE follows;

CREATE TABLE mutes LIKE follows;

CREATE TABLE likes LIKE follows;

CREATE TABLE members LIKE follows;

CREATE TABLE reports (
    id          BIGINT UNSIGNED NOT NULL,
    reporter_id BIGINT UNSIGNED NOT NULL,
    kind        TINYINT NOT NULL,           -- user, item, comment
    subject_id  BIGINT UNSIGNED NOT NULL,
    reason      VARCHAR(1000) NOT NULL DEFAULT '',
    state       TINYINT NOT NULL DEFAULT 1, -- open (1), upheld, dismissed
    created_at  BIGINT NOT NULL,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_reporter (reporter_id, created_at, id),
    KEY by_subject (subject_id, reporter_id),
    KEY by_state (state, created_at, id)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- A row of an inbox gathers the notices of one kind about one subject.
CREATE TABLE inbox_rows (
    id         BIGINT UNSIGNED NOT NULL,
    user_id    BIGINT UNSIGNED NOT NULL,
    kind       TINYINT NOT NULL, -- follow, like, comment, reply
    item_id    BIGINT UNSIGNED NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_user (user_id, created_at, id),
    KEY by_subject (user_id, kind, item_id, created_at)
) ENGINE = InnoDB;

CREATE TABLE inbox_notices (
    actor      BIGINT UNSIGNED NOT NULL,
    cause      BIGINT UNSIGNED NOT NULL, -- the user followed, the item liked, or the comment
    row_id     BIGINT UNSIGNED NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (actor, cause, row_id) /*T![clustered_index] CLUSTERED */,
    KEY by_row (row_id, created_at)
) ENGINE = InnoDB;

CREATE TABLE inbox_marks (
    id      BIGINT UNSIGNED NOT NULL, -- the user
    read_at BIGINT NOT NULL,          -- rows up to this time have been read
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

-- Items that something happened to since the last ranking.
CREATE TABLE ranking_candidates (
    item_id BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (item_id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

CREATE TABLE rankings (
    id       BIGINT UNSIGNED NOT NULL PRIMARY KEY, -- the time at which it was made
    item_ids BLOB NOT NULL                         -- best first, 8 bytes each
) ENGINE = InnoDB;
