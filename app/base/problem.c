#include "base/problem.h"

const problem_info_t problem_table[PROBLEM_COUNT] = {
#define X(name, status, code, title) [PROBLEM_##name] = {status, code, title},
    PROBLEMS(X)
#undef X
};
