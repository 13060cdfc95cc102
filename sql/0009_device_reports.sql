-- At most two rows: the report that is being counted, and the last one that was finished.
CREATE TABLE device_reports (
    finished    TINYINT NOT NULL,
    started_at  BIGINT NOT NULL,
    finished_at BIGINT NOT NULL,
    next_owner  BIGINT UNSIGNED NOT NULL, -- the devices of all below it are counted
    counts      MEDIUMBLOB NOT NULL,      -- see app/push/device/breakdown.h
    problem     VARBINARY(1024) NOT NULL, -- why the last step failed, if it did
    PRIMARY KEY (finished) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;
