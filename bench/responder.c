/*
 * The ceiling for reads: Belfry's own FastCGI transport, answering every request with one file.
 *
 * usage: responder FILE SOCKET
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/service.h"
#include "http/fastcgi.h"
#include "http/listen.h"
#include "http/reply.h"
#include "stack/folder.h"

constexpr int THREADS = 16;

static str_t body;

static void respond(request_t *request)
{
    request->status = 200;
    reply_header(request, "Content-Type", STR("application/json"));
    buf_add(&request->out, body);
}

int main(int argc, char **argv)
{
    task_t task = {};
    const int listener = argc == 3 ? listen_on(&task, argv[2]) : -1;

    if (listener < 0) {
        fprintf(stderr, "usage: responder FILE SOCKET\n%s\n", task.problem.detail);
        return EXIT_FAILURE;
    }

    body = folder_read(&task.arena, argv[1], MIB);
    service_begin();
    fastcgi_start(listener, &(setting_list_t){}, THREADS, respond);
    service_wait();
    fastcgi_drain();
    task_free(&task);
    return EXIT_SUCCESS;
}
