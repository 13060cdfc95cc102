/* A file for `belfry import`: its header, its records, and each as a row of the kind's shape. */
#include "valid.h"

#include "import/row.h"
#include "push/device_import.h"

static const import_kind_t kinds[] = {{.shape = &user_row_shape},
                                      {.shape = &follow_row_shape},
                                      {.shape = &device_row_shape},
                                      {.shape = &item_row_shape}};

/* A kind, and the file. */
const str_t seeds[] = {
    SEED("\0Our users\r\n\r\nExternal ID;Name;handle\r\n1;\"Bo \"\"B\"\"\r\nLee\";bo\r\n2;12\" "
         "x;\r\n"),
    SEED("\1follower\tfollowee\tcreated_at\n1\t2\t31/01/2030 9:00 PM\n1.0E+3\t\\N\t1700000000\n"),
    SEED("\2device_id,uid,token,push_enabled,tags,locale,timezone\nd,0,<0a "
         "1b>,yes,\"a,b\",zh_CN,UTC\n"),
    SEED("\3external_id|author|title|url\r7|\xc2\xa0"
         "1|\"open|https://a/b\r"),
    {},
};

static void check_record(const record_t *record, uint64_t last_line)
{
    ENSURE(record->line > last_line && record->filled <= record->count);
    for (size_t i = 0; i < record->count; i++) {
        ENSURE(record->cells[i].ptr[record->cells[i].len] == '\0');
        ENSURE(str_trim(record->cells[i]).len == record->cells[i].len);
    }
}

static void check(task_t *task, str_t input)
{
    static header_t header;
    static record_t record;
    str_t text = input;
    const import_options_t options = {.kind = &kinds[take_choice(&text, COUNT_OF(kinds))]};
    const shape_t *shape = options.kind->shape;

    if (!header_find(task, &options, text, &header)) {
        ensure_refused(task);
        return;
    }
    header.folder = "/media";

    record_parser_t *parser = record_parser_new(&task->arena, header.separator);

    for (uint64_t line = 0; text.len > 0; line = record.line) {
        const size_t before = text.len;
        void *row = arena_zeroed(&task->arena, 1, shape->size);

        record_take(parser, &task->arena, &text, &record);
        ENSURE(text.len < before);
        check_record(&record, line);
        ENSURE(record.line != header.row.line || header_is_repeated(&header, &record));
        if (row_read(&task->arena, &options, &header, &record, row).reason == nullptr) {
            ensure_valid(shape, row);
        }
    }
}
