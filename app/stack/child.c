#include "stack/child.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "http/socket_address.h"
#include "stack/folder.h"

constexpr int EXIT_NOT_STARTED = 127;
constexpr int LAST_WORDS_SIZE = 1024;

/* Debian keeps servers in /usr/sbin, which a plain user's PATH lacks. */
const char *child_find_program(task_t *task, const char *name, const char *package)
{
    const str_t path = str_from(getenv("PATH"));

    for (str_t rest = str_printf(&task->arena, "%.*s:/usr/sbin", STR_ARG(path)); rest.len > 0;) {
        const str_t folder = str_cut(&rest, ':');
        const char *program = str_printf(&task->arena, "%.*s/%s", STR_ARG(folder), name).ptr;

        if (program[0] == '/' && access(program, X_OK) == 0) {
            return program;
        }
    }
    task_set_problem(task, PROBLEM_NOT_FOUND, nullptr,
                     "%s is not installed: it is in Debian's package %s", name, package);
    return nullptr;
}

static const char *pid_path(arena_t *arena, const child_t *child)
{
    return str_printf(arena, "run/%s.pid", child->name).ptr;
}

const char *child_output_path(arena_t *arena, const child_t *child)
{
    return str_printf(arena, "log/%s.out", child->name).ptr;
}

/* Only the supervisor speaks to systemd. Free the result with g_strfreev(). */
static char **environment_of(arena_t *arena, const child_t *child)
{
    char **environment = g_environ_unsetenv(g_get_environ(), "NOTIFY_SOCKET");
    buf_t sockets = {.arena = arena};

    for (size_t i = 0; child->inherits != nullptr && i < child->inherits->count; i++) {
        buf_printf(&sockets, "%d;", child->inherits->at[i]);
    }
    return sockets.len > 0 ? g_environ_setenv(environment, "NGINX", buf_text(&sockets), TRUE)
                           : environment;
}

/*
 * Runs between fork() and exec in a process that had threads, so it makes system calls only. A
 * session of its own keeps the terminal's Ctrl-C away, which lets the supervisor stop children in
 * order.
 */
[[noreturn]] static void become(const child_t *child, const char *output, char **environment,
                                pid_t supervisor)
{
    const int in = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const int out = open(output, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    const int orphan_signal = child->orphan_signal != 0 ? child->orphan_signal : SIGKILL;
    sigset_t none;

    for (size_t i = 0; child->inherits != nullptr && i < child->inherits->count; i++) {
        fcntl(child->inherits->at[i], F_SETFD, 0);
    }
    sigemptyset(&none);
    if (in >= 0 && out >= 0 && dup2(in, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
        dup2(out, STDERR_FILENO) >= 0 && setsid() >= 0 &&
        prctl(PR_SET_PDEATHSIG, orphan_signal) == 0 && getppid() == supervisor &&
        sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
        execve(child->argv[0], (char *const *)child->argv, environment);
    }
    _exit(EXIT_NOT_STARTED);
}

bool child_start(task_t *task, child_t *child)
{
    const char *output = child_output_path(&task->arena, child);
    g_auto(GStrv) environment = environment_of(&task->arena, child);
    const pid_t supervisor = getpid();
    const pid_t pid = fork();

    if (pid == 0) {
        become(child, output, environment, supervisor);
    }
    if (pid < 0) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot start %s: %s", child->name, strerror(errno));
    }

    child->pid = pid;
    child->started_at = clock_steady();
    return folder_write(task, pid_path(&task->arena, child), str_printf(&task->arena, "%d\n", pid));
}

bool child_run(task_t *task, child_t *child)
{
    int status = 0;

    if (!child_start(task, child)) {
        return false;
    }
    waitpid(child->pid, &status, 0);
    unlink(pid_path(&task->arena, child));
    child->pid = 0;
    return status == 0 || FAIL(task, PROBLEM_UNAVAILABLE, "%s failed: see %s", child->name,
                               child_output_path(&task->arena, child));
}

const char *child_reap(arena_t *arena, child_t *child)
{
    siginfo_t end = {};

    if (child->pid == 0 ||
        waitid(P_PID, (id_t)child->pid, &end, WEXITED | WNOHANG | WNOWAIT) != 0 ||
        end.si_pid == 0) {
        return nullptr;
    }

    /* nginx's workers outlive a killed master. Until the wait below, the id cannot be reused. */
    kill(-child->pid, SIGKILL);
    unlink(pid_path(arena, child));
    waitpid(child->pid, nullptr, 0);
    child->pid = 0;

    return end.si_code == CLD_EXITED
               ? str_printf(arena, "exited with status %d", end.si_status).ptr
               : str_printf(arena, "was ended by signal %d", end.si_status).ptr;
}

void child_signal(const child_t *child, int signal_number)
{
    if (child->pid != 0) {
        /* A later SIGCONT could cancel the stop by which a sanitizer looks for leaks at exit. */
        kill(-child->pid, SIGCONT);
        kill(child->pid, signal_number);
    }
}

bool child_is_up(const child_t *child)
{
    if (child->pid == 0) {
        return false;
    }
    if (child->socket != nullptr) {
        return socket_address_accepts(child->socket);
    }

    g_autofree char *address = g_strdup_printf("127.0.0.1:%u", child->port);

    return child->port == 0 || socket_address_accepts(address);
}

bool child_is_held(arena_t *arena, const child_t *child)
{
    return folder_has(str_printf(arena, "run/%s.hold", child->name).ptr);
}

str_t child_last_words(arena_t *arena, const child_t *child)
{
    str_t words = folder_read(arena, child_output_path(arena, child), LAST_WORDS_SIZE);

    if (words.len == LAST_WORDS_SIZE) {
        str_cut(&words, '\n');
    }
    return words;
}
