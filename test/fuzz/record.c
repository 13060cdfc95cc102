/* Cache records: the form that Memcached holds, and an entity's struct behind a right checksum. */
#include "fuzz.h"

#include "cache/record.h"
#include "entity/comment.h"
#include "entity/group.h"
#include "entity/item.h"
#include "entity/media.h"
#include "entity/user.h"

#define ZEROS "\0\0\0\0\0\0\0\0"

constexpr int LAYOUT = 7;
constexpr int POSITION = 100;

const str_t seeds[] = {
    SEED("\0" ZEROS ZEROS "\x2a\0\0\0\0\0\0\0" ZEROS "\2\0\0\0\0\0\0\0" ZEROS
         "\4\0\0\0\0\0\0\0" ZEROS "miMina\"id\":\"42\""),
    SEED("\1" ZEROS ZEROS ZEROS "\xff\xff\xff\xff\xff\xff\xff\xff" ZEROS ZEROS ZEROS ZEROS "x"),
    {},
};

static str_t cached;

/* The linker puts this in the cache's place. */
str_t *__wrap_cache_get_ids(task_t *task, const cache_kind_t *kind, ids_t ids);

str_t *__wrap_cache_get_ids(task_t *, const cache_kind_t *, ids_t)
{
    return &cached;
}

static void check_envelope(task_t *task, str_t value)
{
    const record_t wanted = {.key = {1, 2, 3}, .needs = POSITION};
    record_t record = {.key = wanted.key, .position = POSITION, .value = value};
    buf_t encoded = {.arena = &task->arena};

    record_encode(&encoded, &record, LAYOUT);
    record = wanted;
    ENSURE(!record_decode(value, LAYOUT, &record) || lies_within(record.value, value));
    ENSURE(record_decode(buf_str(&encoded), LAYOUT, &record) && str_equal(record.value, value));

    ENSURE(!record_decode(buf_str(&encoded), LAYOUT + 1, &record));
    ENSURE(!record_decode(buf_str(&encoded), LAYOUT, &(record_t){.key = {1, 2, 4}}));
    ENSURE(!record_decode(buf_str(&encoded), LAYOUT,
                          &(record_t){.key = wanted.key, .needs = POSITION + 1}));
    ENSURE(!record_decode((str_t){encoded.ptr, encoded.len - 1}, LAYOUT, &record));
    encoded.ptr[str_hash(value, 0) % encoded.len] ^= 1;
    ENSURE(!record_decode(buf_str(&encoded), LAYOUT, &record));
}

/* Whatever lengths the struct states, its strings and its JSON share out the bytes behind it. */
static void check_entity(task_t *task, const entity_t *entity, str_t value)
{
    cached = (str_t){arena_copy(&task->arena, value.ptr, value.len), value.len};

    const entity_head_t *head = entity_get_all(task, entity, IDS_ONE(1))[0];
    size_t size = entity->size;

    ENSURE((head != nullptr) == (value.len >= entity->size));
    if (head == nullptr) {
        return;
    }
    for (const field_t *field = entity->fields; field->name != nullptr; field++) {
        if ((field->type == FIELD_TEXT || field->type == FIELD_JSON) &&
            !(field->flags & FIELD_UNKEPT)) {
            const str_t *text = (const str_t *)((const char *)head + field->offset);

            ENSURE(lies_within(*text, cached));
            size += text->len;
        }
    }
    ENSURE(lies_within(head->json, cached) && size + head->json.len == value.len);
}

static void check(task_t *task, str_t input)
{
    static const entity_t *const entities[] = {&user_entity,  &profile_entity, &item_entity,
                                               &group_entity, &comment_entity, &media_entity};
    const entity_t *entity = entities[take_choice(&input, COUNT_OF(entities))];

    check_envelope(task, input);
    check_entity(task, entity, input);
}
