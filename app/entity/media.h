/* What is known of an upload. Its files are the business of app/media. */
#pragma once

#include "entity/entity.h"

/* The numbers of these enums are stored. */
typedef enum {
    MEDIA_PROCESSING,
    MEDIA_READY,
    MEDIA_FAILED,
} media_state_t;

typedef enum {
    MEDIA_AUDIO,
    MEDIA_VIDEO,
    MEDIA_IMAGE,
} media_kind_t;

typedef enum {
    FORMAT_M4A,
    FORMAT_MP4,
    FORMAT_JPEG,
    FORMAT_PNG,
} media_format_t;

typedef struct {
    entity_head_t head;
    uint64_t id;
    uint64_t owner_id;
    media_state_t state;
    str_t reason;
    int64_t size;

    /* Once it is ready. */
    media_kind_t kind;
    media_format_t format;
    int64_t duration_ms;
    int64_t width;
    int64_t height;
    bool has_thumbnail;
} media_t;

extern const char *const media_content_types[]; /* by format */
extern const field_t media_fields[];
extern const entity_t media_entity;

/*
 * From the database, for a chore: its host may not have heard yet of the write that made the chore.
 * Null with PROBLEM_NOT_FOUND if it is absent.
 */
const media_t *media_read(task_t *task, uint64_t id);

/* The same, locked after its owner, whose lock every change to it or to its attachments holds. */
const media_t *media_lock(task_t *task, uint64_t id);
