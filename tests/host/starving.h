/* PERSIST makes a call again and again, with its first allocation failing, then its second, and so
 * on until it succeeds. It makes a plain call until `starving` is set. */
#ifndef TESTS_STARVING_H
#define TESTS_STARVING_H

#include "data/allocations.h"
#include "support/support.h"

static bool starving;
static size_t refusals;
static size_t live_before;

static inline void begin_attempt(size_t attempt) {
    live_before = allocations()->live;
    allocations()->failing = starving ? allocations()->calls + attempt : 0;
}

/* Whether the call ran out of memory, as it must report, with nothing left behind. */
static inline bool ran_out(nn_status status, const char *file, int line) {
    bool refused = allocations()->failing && allocations()->calls >= allocations()->failing;
    allocations()->failing = 0;
    check_status(status, refused ? NN_ERROR_MEMORY : NN_OK, refused ? "memory" : "", file, line);
    if (refused && allocations()->live != live_before) {
        fail_msg("line %d: %zu blocks before the failed call, and %zu after", line, live_before,
                 allocations()->live);
    }
    refusals += refused;
    return refused;
}

#define PERSIST(call)                                                                              \
    for (size_t attempt = 1; begin_attempt(attempt), ran_out(call, __FILE__, __LINE__);            \
         attempt++) {                                                                              \
    }

#endif
