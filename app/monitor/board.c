#include "monitor/board.h"

bool turn_take(turn_t *turn, usec_t pause)
{
    const usec_t now = clock_steady();
    usec_t due = *turn;

    /* A turn that is taken a little late keeps the beat. */
    const usec_t next = (now - due < pause / 2 ? due : now) + pause;

    return due <= now && atomic_compare_exchange_strong(turn, &due, next);
}

void board_post(board_t *board, void *copies, const void *value, size_t size)
{
    const uint64_t number = ++board->begun;
    const size_t copy = number % BOARD_COPIES;

    memcpy((char *)copies + copy * size, value, size);
    board->checksums[copy] = str_hash((str_t){value, size}, number);
    board->posted = number;
}

/* A writer that wakes from a long freeze can spoil the latest copy, so older ones stand by. */
void board_read(const board_t *board, const void *copies, void *value, size_t size)
{
    for (uint64_t age = 0; age < BOARD_COPIES; age++) {
        const uint64_t number = board->posted - age;
        const size_t copy = number % BOARD_COPIES;

        memcpy(value, (const char *)copies + copy * size, size);
        if (str_hash((str_t){value, size}, number) == board->checksums[copy]) {
            return;
        }
    }
    memset(value, 0, size);
}
