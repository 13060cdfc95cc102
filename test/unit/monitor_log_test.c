#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/emit.h"
#include "base/host.h"
#include "base/log.h"
#include "base/log_scrub.h"
#include "base/metrics.h"
#include "base/service.h"
#include "monitor/logs/reader.h"

constexpr int THREADS = 4;
constexpr int LINES = 20000; /* for each thread */

static task_t task;
static char *folder;

static int make_folder(void **)
{
    folder = mkdtemp((char *)str_printf(&task.arena, P_tmpdir "/belfry-XXXXXX").ptr);
    return folder == nullptr;
}

static int remove_one(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static int remove_folder(void **)
{
    const int result = nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);

    task_free(&task);
    return result;
}

static void run_threads(void *(*run)(void *))
{
    static uint64_t numbers[THREADS];
    pthread_t threads[THREADS];

    for (size_t i = 0; i < THREADS; i++) {
        numbers[i] = i;
        threads[i] = service_thread("writer", run, &numbers[i]);
    }
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(threads[i], nullptr);
    }
}

static uint64_t number_in(str_t line, str_t key)
{
    uint64_t number = 0;

    assert_true(str_to_u64(log_line_member(line, key), &number));
    return number;
}

static void read_log(log_channel_t channel, on_line_t *on_line, void *context)
{
    log_reader_t reader = {
        .folder = folder, .channel = channel, .on_line = on_line, .context = context};

    assert_true(log_reader_catch_up(&task, &reader));
    log_reader_close(&reader);
}

static void *log_many(void *)
{
    for (int64_t i = 0; i < LINES; i++) {
        emit_int(log_begin(), "n", i);
        log_end(LOG_ACCESS);
    }
    log_error("finished", "an error finds room after a flood");
    return nullptr;
}

typedef struct {
    uint64_t reported;
    uint64_t finished;
} errors_t;

static void count_errors(void *context, str_t line)
{
    errors_t *errors = context;

    if (str_is(log_line_member(line, LOG_KEY("event")), "finished")) {
        errors->finished++;
    } else {
        errors->reported += number_in(line, LOG_KEY("lines"));
    }
}

typedef struct {
    int fd;
    uint64_t lines;
} pipe_t;

static void *count_piped_lines(void *data)
{
    pipe_t *pipe = data;
    char bytes[4096];

    for (ssize_t size; (size = read(pipe->fd, bytes, sizeof(bytes))) > 0;) {
        pipe->lines += log_lines_count(log_lines_within((str_t){bytes, (size_t)size}, SIZE_MAX));
    }
    return nullptr;
}

/* Nobody reads the pipe until the threads have ended, so one that waited would hang the test. */
static void a_blocked_log_blocks_nobody_and_every_line_is_written_or_counted(void **)
{
    const char *path = str_printf(&task.arena, "%s/access.log", folder).ptr;
    errors_t errors = {};

    assert_int_equal(mkfifo(path, 0600), 0);

    pipe_t pipe = {.fd = open(path, O_RDONLY | O_NONBLOCK)};

    fcntl(pipe.fd, F_SETFL, 0);
    host_settings.run_dir = folder;
    log_settings = (log_settings_t){.dir = folder, .budget = 1 << 30, .buffer = 64 * KIB};
    assert_true(log_start(&task, "test", true));
    run_threads(log_many);

    const pthread_t reader = service_thread("reader", count_piped_lines, &pipe);

    log_stop();
    pthread_join(reader, nullptr);
    close(pipe.fd);

    read_log(LOG_ERRORS, count_errors, &errors);
    assert_int_equal(errors.finished, THREADS);
    assert_in_range(pipe.lines, 1, LINES);
    assert_int_equal(pipe.lines + errors.reported, THREADS * LINES);
    assert_int_equal(metric_get(METRIC_LOG_DROPPED, LABELS("access")).value, errors.reported);
}

static void *append_many(void *number)
{
    task_t own = {};
    log_file_t file;
    buf_t lines = {.arena = &own.arena};

    ENSURE(log_file_open(&own, &file, folder, LOG_ACCESS, 4 * MIB));
    for (int i = 0; i < LINES; i++) {
        buf_printf(&lines, "{\"writer\":%d,\"n\":%d}\n", (int)*(uint64_t *)number, i);
        if (i % 50 == 49) {
            ENSURE(log_file_write(&file, buf_str(&lines)) == lines.len);
            lines.len = 0;
        }
    }
    log_file_close(&file);
    task_free(&own);
    return nullptr;
}

static void check_order(void *context, str_t line)
{
    uint64_t *next = context;

    assert_int_equal(number_in(line, LOG_KEY("n")), next[number_in(line, LOG_KEY("writer"))]++);
}

static void writers_that_share_a_file_lose_nothing_to_its_rotation(void **)
{
    uint64_t next[THREADS] = {};

    run_threads(append_many);
    read_log(LOG_ACCESS, check_order, next);

    assert_non_null(log_file_list_rotated(&task.arena, folder, LOG_ACCESS)[0]);
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(next[i], LINES);
    }
}

static void a_line_that_a_full_disk_cuts_short_spoils_no_other(void **)
{
    const str_t second = STR("{\"writer\":0,\"n\":1}\n");
    struct rlimit usual;
    log_file_t file;
    uint64_t next = 0;

    assert_true(log_file_open(&task, &file, folder, LOG_ACCESS, MIB));
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){second.len + 18, usual.rlim_max});

    const size_t written =
        log_file_write(&file, STR("{\"writer\":0,\"n\":0}\n{\"writer\":0,\"n\":9}\n"));
    const size_t written_when_full = log_file_write(&file, second);

    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(written, second.len);
    assert_int_equal(written_when_full, 0);
    assert_int_equal(log_file_write(&file, second), second.len);
    log_file_close(&file);

    read_log(LOG_ACCESS, check_order, &next);
    assert_int_equal(next, 2);
}

static const char *scrubbed(const char *text, size_t most)
{
    buf_t out = {.arena = &task.arena};

    log_emit_scrubbed(&out, nullptr, str_from(text), most);
    return buf_text(&out);
}

static void no_start_of_a_token_survives_at_any_place_or_limit(void **)
{
    for (int place = 0; place < 100; place++) {
        const str_t token = crypto_token(&task.arena, "bk_7");
        const str_t text = str_printf(&task.arena, "%*s%s é %s", place, "", token.ptr, token.ptr);

        for (size_t most = 0; most < 200; most++) {
            assert_null(strchr(scrubbed(text.ptr, most), 'b'));
        }
    }
    assert_string_equal(scrubbed("", 9), "\"\"");
    assert_string_equal(scrubbed("aé", 2), "\"a...\"");
    assert_string_equal(scrubbed("123e4567-E89B-12d3-a456-426614174000", 64),
                        "\"123e4567-E89B-12d3-a456-426614174000\"");
    assert_string_equal(scrubbed("no innodb_flush_log_at_trx_commit_setting", 64),
                        "\"no innodb_flush_log_at_trx_commit_setting\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(
            a_blocked_log_blocks_nobody_and_every_line_is_written_or_counted, make_folder,
            remove_folder),
        cmocka_unit_test_setup_teardown(writers_that_share_a_file_lose_nothing_to_its_rotation,
                                        make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(a_line_that_a_full_disk_cuts_short_spoils_no_other,
                                        make_folder, remove_folder),
        cmocka_unit_test_setup_teardown(no_start_of_a_token_survives_at_any_place_or_limit,
                                        make_folder, remove_folder),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
