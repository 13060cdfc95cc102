-- The console: the people who use it, their sessions, and what they did.

CREATE TABLE operators (
    id           BIGINT UNSIGNED NOT NULL,
    name         VARCHAR(60) NOT NULL,
    name_key     VARBINARY(32) NOT NULL,    -- SHA-256 of the name, case folded
    role         TINYINT NOT NULL,          -- viewer, operator, admin
    hash         VARBINARY(64) NOT NULL,    -- of the password, as in `passwords`
    created_at   BIGINT NOT NULL,
    signed_in_at BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    UNIQUE KEY by_name (name_key)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

CREATE TABLE operator_sessions (
    id          BIGINT UNSIGNED NOT NULL,
    operator_id BIGINT UNSIGNED NOT NULL,
    token_hash  BINARY(32) NOT NULL,
    expires_at  BIGINT NOT NULL,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_operator (operator_id, expires_at)
) ENGINE = InnoDB;

CREATE TABLE audit_entries (
    id         BIGINT UNSIGNED NOT NULL,
    log        TINYINT NOT NULL DEFAULT 1,  -- the owner of the one timeline
    created_at BIGINT NOT NULL,
    operator   VARCHAR(60) NULL,            -- the name, which outlives its operator
    address    VARCHAR(64) NULL,
    action     VARCHAR(60) NOT NULL,
    subject    VARCHAR(300) NULL,
    input      BLOB NULL,                   -- JSON
    status     SMALLINT NOT NULL DEFAULT 0, -- HTTP; 0 until the outcome is known
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_time (log, created_at, id)
) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
