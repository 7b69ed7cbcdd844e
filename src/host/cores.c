/* The thread count that threads=0 stands for. */
#include <stdlib.h>
#include <string.h>

#include "util/cpu_limits.h"
#include "util/memory.h"

/* Process pools such as joblib's, and cluster schedulers, set OMP_NUM_THREADS to each process's
 * part of the machine. It may be a list, whose first item is for the outermost level. */
static size_t read_environment_limit(void) {
    const char *text = getenv("OMP_NUM_THREADS");
    if (!text) {
        return SIZE_MAX;
    }
    char *end;
    long limit = strtol(text, &end, 10);
    return limit > 0 && strchr(",", end[strspn(end, " \t")]) ? (size_t)limit : SIZE_MAX;
}

size_t nn_cores(void) {
    return ori_min(ori_count_available_cores(), read_environment_limit());
}
