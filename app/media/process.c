#include "media/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/filter.h>
#include <linux/ioprio.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "media/settings.h"

constexpr size_t OUTPUT_KEPT = 256 * KIB;
constexpr size_t ERRORS_KEPT = 4 * KIB;

constexpr int EXIT_NOT_STARTED = 127;
constexpr int NICENESS =
    10; /* a tenth of a busy core, so that a loaded host still gets through its queue */
constexpr int LOWEST_IO_PRIORITY = 7;
constexpr int POLL_MILLISECONDS = 200;

enum {
    OUTPUT,
    ERRORS,
    STREAMS,
};

typedef struct {
    const char *name;
    pid_t pid;
    struct pollfd streams[STREAMS]; /* one that has ended is -1 */
    buf_t kept[STREAMS];
    usec_t began;
    usec_t progressed;
} process_t;

void args_add(args_t *args, const char *const *more)
{
    for (; *more != nullptr; more++) {
        ENSURE(args->count < PROCESS_MAX_ARGS);
        args->at[args->count++] = *more;
    }
}

static bool limit(int resource, int64_t most)
{
    return setrlimit(resource, &(struct rlimit){(rlim_t)most, (rlim_t)most}) == 0;
}

/* The database's socket is a path that this user may open, so local sockets are refused too. */
static bool forbid_sockets(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {COUNT_OF(rules), rules};

    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

/* Runs between fork() and exec in a process that had threads, so it makes system calls only. */
[[noreturn]] static void become(const args_t *args, int output, int errors, pid_t parent)
{
    const int nothing = open("/dev/null", O_RDONLY);
    sigset_t none;

    sigemptyset(&none);
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0,
            IOPRIO_PRIO_VALUE(IOPRIO_CLASS_BE, LOWEST_IO_PRIORITY));
    if (nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(errors, STDERR_FILENO) >= 0 && setpgid(0, 0) == 0 &&
        prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        sigprocmask(SIG_SETMASK, &none, nullptr) == 0 && nice(NICENESS) != -1 &&
        limit(RLIMIT_CORE, 0) && limit(RLIMIT_FSIZE, MEDIA_LARGEST_FILE) &&
        limit(RLIMIT_DATA, media_settings.memory) && forbid_sockets()) {
        closefrom(STDERR_FILENO + 1);
        execve(args->at[0], (char *const *)args->at, (char *const[]){nullptr});
    }
    _exit(EXIT_NOT_STARTED);
}

static void close_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fds[i] >= 0) {
            close(fds[i]);
        }
    }
}

static bool start(task_t *task, const args_t *args, process_t *process)
{
    int output[2] = {-1, -1};
    int errors[2] = {-1, -1};
    const pid_t parent = getpid();

    process->pid = pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0 ? fork() : -1;
    if (process->pid == 0) {
        become(args, output[1], errors[1], parent);
    }

    const bool ok = process->pid > 0 || FAIL(task, PROBLEM_UNAVAILABLE, "cannot start %s: %s",
                                             args->at[0], strerror(errno));

    close_all((int[]){output[1], errors[1], output[0], errors[0]}, ok ? 2 : 4);
    process->streams[OUTPUT] = (struct pollfd){.fd = output[0], .events = POLLIN};
    process->streams[ERRORS] = (struct pollfd){.fd = errors[0], .events = POLLIN};
    return ok;
}

/* Both pipes are always emptied, so a program that has much to say is never blocked by it. */
static void drain(process_t *process, size_t stream)
{
    char bytes[ERRORS_KEPT];
    buf_t *kept = &process->kept[stream];
    const ssize_t size = read(process->streams[stream].fd, bytes, sizeof(bytes));

    if (size <= 0) {
        close(process->streams[stream].fd);
        process->streams[stream].fd = -1;
    } else if (stream == OUTPUT) {
        process->progressed = clock_steady();
        buf_add(kept, (str_t){bytes, MIN((size_t)size, OUTPUT_KEPT - kept->len)});
    } else {
        if (kept->len > ERRORS_KEPT) {
            memmove(kept->ptr, kept->ptr + kept->len - ERRORS_KEPT, ERRORS_KEPT);
            kept->len = ERRORS_KEPT;
        }
        buf_add(kept, (str_t){bytes, (size_t)size});
    }
}

static bool check_time(task_t *task, const process_t *process)
{
    const usec_t now = clock_steady();

    if (now - process->progressed > media_settings.patience) {
        return FAIL(task, PROBLEM_MALFORMED, "%s made no progress on the file for %" PRId64 " s",
                    process->name, media_settings.patience / SECOND);
    }
    return now - process->began <= media_settings.time_limit ||
           FAIL(task, PROBLEM_MALFORMED, "%s needed more than %" PRId64 " s for the file",
                process->name, media_settings.time_limit / SECOND);
}

/* It is left to be reaped, so that its id still names its group. */
static bool has_ended(const process_t *process)
{
    siginfo_t info = {};

    return waitid(P_PID, (id_t)process->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           info.si_pid != 0;
}

static bool watch(task_t *task, process_t *process, pulse_t *pulse)
{
    for (;;) {
        const bool silent = process->streams[OUTPUT].fd < 0 && process->streams[ERRORS].fd < 0;
        const int ready = poll(process->streams, STREAMS, silent ? 1 : POLL_MILLISECONDS);

        for (size_t stream = 0; ready > 0 && stream < STREAMS; stream++) {
            if (process->streams[stream].revents != 0) {
                drain(process, stream);
            }
        }
        if (ready == 0 && has_ended(process) && poll(process->streams, STREAMS, 0) == 0) {
            return true;
        }
        if (!check_time(task, process) || !pulse(task)) {
            return false;
        }
    }
}

static bool judge_end(task_t *task, const args_t *args, int status)
{
    if (WIFSIGNALED(status)) {
        return WTERMSIG(status) == SIGXFSZ
                   ? FAIL(task, PROBLEM_MALFORMED, "the result would be larger than 5 GiB")
                   : FAIL(task, PROBLEM_INTERNAL, "%s was ended by signal %d", args->at[0],
                          WTERMSIG(status));
    }
    return WEXITSTATUS(status) != EXIT_NOT_STARTED ||
           FAIL(task, PROBLEM_UNAVAILABLE, "cannot run %s", args->at[0]);
}

bool process_run(task_t *task, const args_t *args, pulse_t *pulse, process_result_t *result)
{
    process_t process = {.name = basename(args->at[0]),
                         .kept = {{.arena = &task->arena}, {.arena = &task->arena}},
                         .began = clock_steady(),
                         .progressed = clock_steady()};
    int status = 0;

    if (!start(task, args, &process)) {
        return false;
    }

    const bool ended = watch(task, &process, pulse);

    /* It may not have made its group yet. */
    kill(process.pid, SIGKILL);
    kill(-process.pid, SIGKILL);
    waitpid(process.pid, &status, 0);
    close_all((int[]){process.streams[OUTPUT].fd, process.streams[ERRORS].fd}, STREAMS);

    *result = (process_result_t){WEXITSTATUS(status), buf_str(&process.kept[OUTPUT]),
                                 buf_str(&process.kept[ERRORS])};
    return ended && judge_end(task, args, status);
}
