#include "entity/token.h"

typedef struct {
    uint64_t id;
    uint8_t secret[24];
} contents_t;

token_t token_make(task_t *task, const char *prefix, uint64_t id)
{
    contents_t contents = {.id = id};
    buf_t text = {.arena = &task->arena};

    crypto_random(contents.secret, sizeof(contents.secret));
    buf_add_text(&text, prefix);
    crypto_seal(&text, str_from(prefix), STR_OF(contents));
    return (token_t){str_from(buf_text(&text)), id, crypto_sha256(STR_OF(contents))};
}

bool token_read(task_t *task, const char *prefix, str_t text, token_t *token)
{
    str_t contents;

    token->text = text;
    if (!str_take_prefix(&text, prefix) ||
        !crypto_unseal(&task->arena, str_from(prefix), text, &contents) ||
        contents.len != sizeof(contents_t)) {
        return false;
    }

    memcpy(&token->id, contents.ptr, sizeof(token->id));
    token->hash = crypto_sha256(contents);
    return true;
}
