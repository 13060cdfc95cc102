-- Uploads, the items that show them, and who has played what.

CREATE TABLE media (
    id            BIGINT UNSIGNED NOT NULL,
    owner_id      BIGINT UNSIGNED NOT NULL,
    state         TINYINT NOT NULL DEFAULT 0, -- processing, ready, failed
    reason        VARBINARY(512) NULL,        -- why it failed, or is still waiting
    kind          TINYINT NULL,               -- audio, video, image
    format        TINYINT NULL,               -- m4a, mp4, jpg, png
    size          BIGINT NOT NULL,            -- of the upload, until the result takes its place
    duration_ms   BIGINT NULL,
    width         INT NULL,
    height        INT NULL,
    has_thumbnail TINYINT NOT NULL DEFAULT 0,
    runs          INT NOT NULL DEFAULT 0,     -- of the transcoder, that ended without a verdict
    created_at    BIGINT NOT NULL,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */,
    KEY by_owner (owner_id)
) ENGINE = InnoDB;

-- The reverse of items.media_id and items.cover_id, so that items without media pay for no index.
CREATE TABLE attachments (
    media_id BIGINT UNSIGNED NOT NULL,
    item_id  BIGINT UNSIGNED NOT NULL,
    PRIMARY KEY (media_id, item_id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

CREATE TABLE plays (
    id         BIGINT UNSIGNED NOT NULL, -- a keyed hash of the item and the listener
    counted_at BIGINT NOT NULL,
    PRIMARY KEY (id) /*T![clustered_index] CLUSTERED */
) ENGINE = InnoDB;

ALTER TABLE items ADD COLUMN media_id BIGINT UNSIGNED NOT NULL DEFAULT 0;
ALTER TABLE items ADD COLUMN cover_id BIGINT UNSIGNED NOT NULL DEFAULT 0;

-- The sum of the sizes of the user's media.
ALTER TABLE users ADD COLUMN media_bytes BIGINT NOT NULL DEFAULT 0;
