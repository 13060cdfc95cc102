-- Each running host's word on what all hosts must have alike. Nothing here needs a backup.

CREATE TABLE hosts (
    id         BIGINT UNSIGNED NOT NULL, -- a hash of its name and run_dir
    name       VARBINARY(255) NOT NULL,
    version    VARBINARY(255) NOT NULL,  -- of Belfry
    roles      VARBINARY(255) NOT NULL,  -- those that run, for people to read
    secret     BIGINT UNSIGNED NOT NULL, -- these three are fingerprints; 0 if it has no such thing
    cache      BIGINT UNSIGNED NOT NULL,
    media      BIGINT UNSIGNED NOT NULL,
    expires_at BIGINT NOT NULL,          -- on the database's clock
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;
