#include "samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

thread_local size_t largest_allocation;
long allocations_before_failure = -1;

static bool may_allocate(size_t size) {
    largest_allocation = size > largest_allocation ? size : largest_allocation;
    if (allocations_before_failure < 0) {
        return true;
    }
    return allocations_before_failure-- > 0;
}

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *memory, size_t size);

void *__wrap_malloc(size_t size) {
    return may_allocate(size) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return may_allocate(count * size) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *memory, size_t size) {
    return may_allocate(size) ? __real_realloc(memory, size) : NULL;
}

sample sample_of(const void *bytes, size_t size) {
    sample file = {0};
    sample_append(&file, bytes, size);
    return file;
}

void sample_append(sample *file, const void *bytes, size_t size) {
    assert_true(file->size + size <= sizeof file->bytes);
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

sample sample_npy_header(int version, const char *header) {
    size_t length = strlen(header);
    const unsigned char fields[6] = {(unsigned char)version, 0, length & 255, length >> 8 & 255};
    sample file = sample_of("\x93NUMPY", 6);
    sample_append(&file, fields, version == 1 ? 4 : 6);
    sample_append(&file, header, length);
    return file;
}

sample sample_npy(const char *type, const char *shape, const void *elements, size_t size) {
    char header[256];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': False, 'shape': %s, }  \n",
             type, shape);
    sample file = sample_npy_header(1, header);
    sample_append(&file, elements, size);
    return file;
}

sample sample_gzipped(const sample *plain) {
    sample packed = {0};
    z_stream stream = {.next_in = plain->bytes,
                       .avail_in = (uInt)plain->size,
                       .next_out = packed.bytes,
                       .avail_out = sizeof packed.bytes};
    assert_int_equal(deflateInit2(&stream, 6, Z_DEFLATED, MAX_WBITS + 16, 8, 0), Z_OK);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.size = stream.total_out;
    deflateEnd(&stream);
    return packed;
}

static char paths[2][64];

const char *sample_path(const sample *file, int slot) {
    unlink(paths[slot]);
    snprintf(paths[slot], sizeof paths[slot], "/tmp/origann-sample-XXXXXX");
    int descriptor = mkstemp(paths[slot]);
    assert_int_equal(write(descriptor, file->bytes, file->size), file->size);
    close(descriptor);
    return paths[slot];
}

int remove_samples(void **state) {
    (void)state;
    unlink(paths[0]);
    unlink(paths[1]);
    return 0;
}
