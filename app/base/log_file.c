#include "base/log_file.h"

#include <errno.h>
#include <fcntl.h>
#include <log4c.h>
#include <unistd.h>

/*
 * log4c is set up in code, because log4c_init() reads a log4crc from the working directory. Its
 * own file appenders truncate or rotate at every start and cannot be shared between processes, so
 * this one appends each batch with a single write().
 */
typedef struct {
    const char *name;
    log4c_category_t *category;
    int fd;
    uint64_t lost; /* lines of the batch in hand */
} log_file_t;

static log_file_t files[LOG_CHANNELS] = {
    [LOG_ACCESS] = {.name = "access"},
    [LOG_ERRORS] = {.name = "error"},
};

static const char *format_as_is(const log4c_layout_t *layout UNUSED,
                                const log4c_logging_event_t *event)
{
    return event->evt_msg;
}

static int append(log4c_appender_t *appender, const log4c_logging_event_t *event)
{
    log_file_t *file = log4c_appender_get_udata(appender);
    const char *lines = event->evt_rendered_msg;
    const ssize_t written = write(file->fd, lines, strlen(lines));

    for (const char *rest = lines + MAX(written, 0); *rest != '\0'; rest++) {
        file->lost += *rest == '\n';
    }
    return (int)written;
}

static const log4c_layout_type_t layout_type = {.name = "as_is", .format = format_as_is};
static const log4c_appender_type_t appender_type = {.name = "shared_file", .append = append};

static void connect_category(log_file_t *file)
{
    log4c_layout_t *layout = log4c_layout_get(layout_type.name);
    log4c_appender_t *appender = log4c_appender_get(file->name);

    log4c_layout_set_type(layout, &layout_type);
    log4c_appender_set_type(appender, &appender_type);
    log4c_appender_set_layout(appender, layout);
    log4c_appender_set_udata(appender, file);

    file->category = log4c_category_get(file->name);
    log4c_category_set_appender(file->category, appender);
    log4c_category_set_additivity(file->category, 0);
    log4c_category_set_priority(file->category, LOG4C_PRIORITY_INFO);
}

bool log_file_open(task_t *task, const char *folder)
{
    for (log_file_t *file = files; file < files + LOG_CHANNELS; file++) {
        const char *path = str_printf(&task->arena, "%s/%s.log", folder, file->name).ptr;

        file->fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0640);
        if (file->fd < 0) {
            return FAIL(task, PROBLEM_INTERNAL, "cannot write %s: %s", path, strerror(errno));
        }
        connect_category(file);
    }
    return true;
}

uint64_t log_file_write(log_channel_t channel, const char *lines)
{
    log_file_t *file = &files[channel];

    file->lost = 0;
    log4c_category_log(file->category, LOG4C_PRIORITY_INFO, "%s", lines);
    return file->lost;
}

void log_file_close(void)
{
    for (log_file_t *file = files; file < files + LOG_CHANNELS; file++) {
        close(file->fd);
    }
}
