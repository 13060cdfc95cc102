/*
 * Fields and shapes: one description of a piece of data, which drives the validation of input, the
 * mapping of entity rows, and the OpenAPI file.
 */
#pragma once

#include "base/clock.h"

typedef enum {
    FIELD_TEXT,   /* .text: valid UTF-8 without NUL; `min` and `max` count characters */
    FIELD_INT,    /* .number, from `min` to `max` */
    FIELD_REAL,   /* .real, from `min` to `max` */
    FIELD_BOOL,   /* .flag */
    FIELD_ID,     /* .id: decimal digits in a string */
    FIELD_TIME,   /* .time: RFC 3339 */
    FIELD_CHOICE, /* .number: the place in `choices`, which is spelled out in .text */
    FIELD_JSON,   /* .text: any object as compact JSON of at most `max` bytes; .json is its tree */
    FIELD_OBJECT, /* .object: a struct of values, laid out by `shape` */
} field_type_t;

typedef enum {
    FIELD_REQUIRED = 1 << 0, /* input must have it */
    FIELD_NULLABLE = 1 << 1,
    FIELD_LIST = 1 << 2,   /* an array, or commas in a query: .items, .count */
    FIELD_MAP = 1 << 3,    /* an object with keys of the caller's choice: .items, each with .key */
    FIELD_SECRET = 1 << 4, /* never logged */
    FIELD_OPTIONAL = 1 << 5, /* a reply may leave it out */
    FIELD_HIDDEN = 1 << 6,   /* an entity's column that its JSON does not show */
    FIELD_UNKEPT = 1 << 7,   /* an entity's column that only its JSON holds: it has no member */
    FIELD_PROSE = 1 << 8,    /* others read it: it is filtered, and with a `min` may not be blank */
    FIELD_PASSWORD = 1 << 9, /* a secret that a person chose, and so can be guessed */
} field_flag_t;

typedef struct shape shape_t;

typedef struct {
    const char *name; /* Null ends the table */
    field_type_t type;
    unsigned flags;
    size_t offset;
    int64_t min;
    int64_t max;                /* 0 for none */
    size_t max_count;           /* of a list or map; 0 for none */
    const char *const *choices; /* ends in null */
    const shape_t *shape;
    const char *column; /* of an entity, if not its name; of input, where it is stored as it is */
    const char *doc;

    /* A further rule for a text. Returns null, or what a right value looks like. */
    const char *(*check)(str_t text);
} field_t;

/* The start of a row whose name is spelled like its struct member. */
#define FIELD(owner, member, kind) \
    .name = #member, .type = FIELD_##kind, .offset = offsetof(owner, member)

/* The start of a row that only describes: a field of a reply. */
#define FIELD_NAMED(field_name, kind) .name = (field_name), .type = FIELD_##kind

constexpr int SHAPE_MAX_PARTS = 4;

struct shape {
    const char *name;                      /* in the OpenAPI file; null describes it in place */
    size_t size;                           /* of the struct of values that input is read into */
    bool open;                             /* unknown fields are passed over instead of refused */
    const field_t *parts[SHAPE_MAX_PARTS]; /* its fields, in one table or several */
};

/* One field of input, after validation. A zeroed value was not given. */
typedef struct value {
    bool given;
    bool null; /* given as null; the rest is then zero */
    str_t text;
    union {
        int64_t number;
        double real;
        bool flag;
        uint64_t id;
        usec_t time;
        void *object;
        struct json_object *json;
    };
    struct value *items;
    size_t count;
    str_t key;
} value_t;

static inline bool value_is_set(const value_t *value)
{
    return value->given && !value->null;
}

static inline const value_t *field_value(const field_t *field, const void *values)
{
    return (const value_t *)((const char *)values + field->offset);
}

/* The shape's fields, counted across its parts. Null past the last. */
const field_t *shape_field(const shape_t *shape, size_t index);

const field_t *shape_find(const shape_t *shape, str_t name);

/* Reads one value of a plain type from text. Returns null, or what a right value looks like. */
const char *field_read(arena_t *arena, const field_t *field, str_t text, value_t *value);
