/*
 * What every fuzz target starts with. A target defines `seeds` and check(), which states with
 * ENSURE() what must hold for any input.
 *
 * Under libFuzzer it first writes its seeds into the folder `corpus`. Built any other way it is a
 * unit test that checks each start of each seed, so a finding is kept by adding it as a seed.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/host.h"
#include "base/text.h"

/* Ends in {}. */
extern const str_t seeds[];

#define SEED(literal) {"" literal, sizeof(literal) - 1}

static void check(task_t *task, str_t input);

/* Takes the first byte, as a choice among `count` things. */
static inline size_t take_choice(str_t *input, size_t count)
{
    if (input->len == 0) {
        return 0;
    }
    input->len--;
    return (uint8_t)*input->ptr++ % count;
}

static inline bool lies_within(str_t part, str_t whole)
{
    return part.len == 0 || (part.ptr >= whole.ptr && part.ptr + part.len <= whole.ptr + whole.len);
}

/* A refusal blames the input, and says why. Forgets the problem. */
static inline void ensure_refused(task_t *task)
{
    ENSURE(problem_table[task->problem.kind].status / 100 == 4 && task->problem.detail[0] != '\0');
    task->problem.kind = PROBLEM_NONE;
}

static inline void write_file(const char *path, str_t contents)
{
    FILE *file = fopen(path, "w");

    ENSURE(file != nullptr);
    ENSURE(contents.len == 0 || fwrite(contents.ptr, contents.len, 1, file) == 1);
    fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    task_t task = {};

    host_settings.secret = "a secret for fuzzing, and long enough";
    check(&task, (str_t){(const char *)bytes, size});
    task_free(&task);
    return 0;
}

#ifdef FUZZING

int LLVMFuzzerInitialize(int *argc, char ***argv);

int LLVMFuzzerInitialize(int *, char ***)
{
    for (size_t i = 0; seeds[i].ptr != nullptr; i++) {
        char path[32];

        snprintf(path, sizeof(path), "corpus/seed-%zu", i);
        write_file(path, seeds[i]);
    }
    return 0;
}

#else

int main(void)
{
    for (const str_t *seed = seeds; seed->ptr != nullptr; seed++) {
        for (size_t len = 1; len <= seed->len; len++) {
            uint8_t *copy = memcpy(heap_resize(nullptr, len), seed->ptr, len);

            LLVMFuzzerTestOneInput(copy, len);
            free(copy);
        }
    }
    return 0;
}

#endif
