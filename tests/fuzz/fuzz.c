#include "fuzz.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/memory.h"
#include "util/text.h"

enum {
    MOST_BYTES = 16 << 20,
    MOST_ALIGNED_BYTES = 1 << 18, /* the sanitizer starts larger blocks on a page */
    MOST_THREADS = 12             /* started for one input */
};

nn_status last_status;
bool memory_was_refused;
static int threads_started;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);
int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument);

static bool fits(size_t count, size_t size) {
    if (size && count > MOST_BYTES / size) {
        memory_was_refused = true;
        return false;
    }
    return true;
}

void *__wrap_malloc(size_t size) {
    return fits(1, size) ? __real_malloc(size) : NULL;
}

/* ori_allocate moves on to the next cache line. From a block that starts on one, it has no spare
 * bytes at the end, where an overrun would go unseen. */
void *__wrap_calloc(size_t count, size_t size) {
    if (!fits(count, size)) {
        return NULL;
    }
    void *memory = NULL;
    if (count * size > MOST_ALIGNED_BYTES ||
        posix_memalign(&memory, ORI_CACHE_LINE, count * size) != 0) {
        return __real_calloc(count, size);
    }
    return memset(memory, 0, count * size);
}

void *__wrap_realloc(void *memory, size_t size) {
    return fits(1, size) ? __real_realloc(memory, size) : NULL;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*start)(void *), void *argument) {
    return threads_started++ < MOST_THREADS
               ? __real_pthread_create(thread, attributes, start, argument)
               : EAGAIN;
}

void give_up(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: broken: %s\nthe last message: %s\n", file, line, condition,
            nn_last_error());
    abort();
}

bool judge(nn_status status, const char *call, const char *file, int line) {
    const char *message = nn_last_error();
    bool sound = status == NN_OK || (status <= NN_ERROR_UNDEFINED && *message);
    for (size_t length = 0; sound && *message; message += length) {
        length = ori_printable_length(message);
        sound = length > 0;
    }
    if (!sound) {
        give_up(call, file, line);
    }
    last_status = status;
    return status == NN_OK;
}

void *zeros(size_t count, size_t size) {
    void *memory = __real_calloc(count ? count : 1, size);
    REQUIRE(memory);
    return memory;
}

static char paths[2][PATH_MAX];

static void remove_scratch(void) {
    unlink(paths[0]);
    unlink(paths[1]);
}

const char *scratch_path(int slot) {
    if (!*paths[slot]) {
        const char *folder = getenv("TMPDIR");
        snprintf(paths[slot], PATH_MAX, "%s/origann-fuzz-XXXXXX", folder ? folder : "/tmp");
        REQUIRE(close(mkstemp(paths[slot])) == 0 && atexit(remove_scratch) == 0);
    }
    return paths[slot];
}

const char *scratch_file(int slot, const void *bytes, size_t size) {
    int file = open(scratch_path(slot), O_WRONLY);
    REQUIRE(write(file, bytes, size) == (ssize_t)size && ftruncate(file, (off_t)size) == 0);
    close(file);
    return paths[slot];
}

char *take_line(char **text) {
    return strsep(text, "\n");
}

void require_same_inputs(const nn_dataset *whole, size_t first, const nn_dataset *part) {
    size_t rows = nn_dataset_rows(part);
    size_t count = rows * nn_dataset_columns(part);
    REQUIRE(nn_dataset_columns(whole) == nn_dataset_columns(part));
    double *values = zeros(2 * count, sizeof *values);
    REQUIRE(SUCCEEDS(nn_dataset_get_inputs(whole, first, rows, values, count)));
    REQUIRE(SUCCEEDS(nn_dataset_get_inputs(part, 0, rows, values + count, count)));
    for (size_t i = 0; i < count; i++) {
        REQUIRE(isfinite(values[i]) && values[i] == values[count + i]);
    }
    free(values);
}

bool run_input(const void *bytes, size_t size) {
    memory_was_refused = false;
    threads_started = 0;
    char *copy = memcpy(zeros(size + 1, 1), bytes, size);
    bool taken = try_input(copy, size);
    free(copy);
    return taken;
}
