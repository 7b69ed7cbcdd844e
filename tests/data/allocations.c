#include "allocations.h"

#include <stdint.h>
#include <stdlib.h>

void *__wrap_malloc(size_t size);
void *__real_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__real_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);
void *__real_realloc(void *block, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size);
void *__real_aligned_alloc(size_t alignment, size_t size);
void __wrap_free(void *block);
void __real_free(void *block);

static allocation_log seen;

/* Counting calls to free would not do: it is also given blocks that other libraries allocated. */
static struct {
    void *start;
    size_t size;
} blocks[1 << 14];

allocation_log *allocations(void) {
    return &seen;
}

static bool is_granted(size_t size) {
    seen.largest = size > seen.largest ? size : seen.largest;
    return ++seen.calls != seen.failing;
}

static void *remember(void *block, size_t size) {
    if (seen.live == sizeof blocks / sizeof blocks[0]) {
        abort();
    }
    if (block) {
        blocks[seen.live].start = block;
        blocks[seen.live++].size = size;
    }
    return block;
}

void *__wrap_malloc(size_t size) {
    return is_granted(size) ? remember(__real_malloc(size), size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    size_t bytes = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    return is_granted(bytes) ? remember(__real_calloc(count, size), bytes) : NULL;
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return is_granted(size) ? remember(__real_aligned_alloc(alignment, size), size) : NULL;
}

/* Returns the block's size, or 0 if it is another library's. */
static size_t forget(const void *block) {
    for (size_t i = seen.live; i-- > 0;) {
        if (blocks[i].start == block) {
            size_t size = blocks[i].size;
            blocks[i] = blocks[--seen.live];
            blocks[seen.live].start = NULL;
            return size;
        }
    }
    return 0;
}

/* Shrinking a block takes no memory. */
void *__wrap_realloc(void *block, size_t size) {
    size_t old_size = forget(block);
    void *moved = size < old_size || is_granted(size) ? __real_realloc(block, size) : NULL;
    remember(moved ? moved : block, moved ? size : old_size);
    return moved;
}

void __wrap_free(void *block) {
    forget(block);
    __real_free(block);
}
