/* The bytes of a file, inflated if it is gzipped. It is read once from the start, as a pipe is. */
#ifndef ORIGANN_READ_SOURCE_H
#define ORIGANN_READ_SOURCE_H

#include <origann/base.h>

typedef struct ori_source ori_source;

/* As a path, this very pointer opens standard input. */
extern const char ori_standard_input[];

/* `path` must outlast the source. */
nn_status ori_source_open(const char *path, ori_source **source);
void ori_source_close(ori_source *source);
const char *ori_source_path(const ori_source *source);

/* `*delivered` is less than `size` only at the end of the file. */
nn_status ori_source_read(ori_source *source, void *bytes, size_t size, size_t *delivered);

/* Reads part of a header, which must be there in full. */
nn_status ori_source_read_header(ori_source *source, void *bytes, size_t size);

/* Reads the rest of the file, which must be `size` bytes. It keeps `count` of them, from `first`,
 * in memory for the caller to free. */
nn_status ori_source_read_part(ori_source *source, size_t size, size_t first, size_t count,
                               unsigned char **bytes);

typedef struct ori_mapping {
    void *start; /* for munmap, with `size` */
    size_t size;
    const unsigned char *rest;
} ori_mapping;

/* Maps the rest of the file, which must be `size` bytes. `start` stays NULL for what cannot be
 * mapped, such as a pipe or a gzipped file. */
nn_status ori_source_map_rest(ori_source *source, size_t size, ori_mapping *mapping);

#endif
