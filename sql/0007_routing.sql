-- Which of the fail-over addresses takes the writes. docs/database.md explains the lease.
CREATE TABLE primary_seat (
    id     TINYINT NOT NULL,
    term   BIGINT UNSIGNED NOT NULL, -- rises with each change of holder
    beat   BIGINT UNSIGNED NOT NULL, -- rises while any process uses the holder
    holder VARBINARY(512) NOT NULL,  -- the server, as it names itself
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

INSERT IGNORE INTO primary_seat (id, term, beat, holder) VALUES (1, 0, 0, '');

-- Rises several times a second while there are replicas. How far each has come shows its lag.
CREATE TABLE heartbeat (
    id   TINYINT NOT NULL,
    beat BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

INSERT IGNORE INTO heartbeat (id, beat) VALUES (1, 0);
