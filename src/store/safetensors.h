/* Files of named tensors, in the safetensors format. docs/format.md describes ours. */
#ifndef ORI_STORE_SAFETENSORS_H
#define ORI_STORE_SAFETENSORS_H

#include <jansson.h>

#include "graph/parameter.h"
#include "util/text.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "files are little-endian, and their values are copied unchanged"
#endif

constexpr int ORI_MAX_HEADER = 32'000'000;
constexpr size_t ORI_CHECKSUM_DIGITS = 8;

/* Our header starts with this, and then the digits of the checksum. */
#define ORI_HEADER_START "{\"__metadata__\":{\"origann.crc32\":\""
#define ORI_CHECKSUM_OFFSET (8 + sizeof ORI_HEADER_START - 1)

/* A tensor, and where its values are in memory: a parameter within a block of floats or, with
 * no parameter, `count` doubles. */
typedef struct ori_file_tensor {
    char name[ORI_PATH_BYTES + 48];
    const ori_parameter *parameter;
    void *values;
    size_t count;
} ori_file_tensor;

ori_file_tensor ori_make_parameter_tensor(const char *prefix, const ori_parameter *parameter,
                                          float *block);
ori_file_tensor ori_make_doubles_tensor(const char *name, double *values, size_t count);

/* Its sizes as a JSON array, or NULL if memory ran out. */
json_t *ori_describe_tensor_shape(const ori_file_tensor *tensor);

/* A count is stored as I64, as PyTorch has it. */
static inline bool ori_file_tensor_is_count(const ori_file_tensor *tensor) {
    return tensor->parameter && tensor->parameter->layout.role == ORI_COUNTER;
}

/* What a file will hold, zeroed to start. A failed allocation is reported when it is written. */
typedef struct ori_contents {
    json_t *metadata;
    ori_file_tensor *tensors;
    size_t count, capacity;
    bool failed;
} ori_contents;

void ori_contents_add(ori_contents *contents, ori_file_tensor tensor);

/* Adds the metadata "origann.KEY". A NULL `text` marks a failed allocation. */
void ori_contents_add_metadata(ori_contents *contents, const char *key, const char *text);

/* Both free the contents. */
nn_status ori_contents_save(ori_contents *contents, const char *path);
nn_status ori_contents_save_memory(ori_contents *contents, void *buffer, size_t capacity,
                                   size_t *size);

/* An open file, or its bytes in memory. Only the header is held: tensors are read in chunks, and
 * leave `header` as they are read. */
typedef struct ori_archive {
    json_t *header, *metadata;
    int file; /* or -1 for `memory` */
    const unsigned char *memory;
    unsigned char *chunk;
    size_t size, data_offset;

    struct ori_tensor_entry *entries; /* in the order of their offsets */
    size_t entry_count;

    bool checks_checksum; /* when it is closed */
    uint32_t header_checksum;
    char expected_checksum[ORI_CHECKSUM_DIGITS];
} ori_archive;

/* `is_native` requires a file that this library wrote, and otherwise it must be another program's.
 * After a failure there is nothing to close. */
nn_status ori_archive_open(const char *path, bool is_native, ori_archive *archive);
nn_status ori_archive_open_memory(const void *bytes, size_t size, bool is_native,
                                  ori_archive *archive);

/* Returns `status`, the result of reading, unless the checksum does not match: then that is the
 * error, and what was read must be discarded. The checksum covers the very bytes that were read, so
 * a file that was overwritten meanwhile is refused. */
[[nodiscard]] nn_status ori_archive_close(ori_archive *archive, nn_status status);

/* The metadata "origann.KEY". */
nn_status ori_archive_get_metadata(const ori_archive *archive, const char *key, const char **text);

bool ori_archive_has_tensor(const ori_archive *archive, const char *name);

/* The tensor is there, with this shape and a floating-point type. */
nn_status ori_archive_check(const ori_archive *archive, const ori_file_tensor *tensor);

/* Checks it and copies it out. A parameter's values must be finite, and within `limit`. */
nn_status ori_archive_read(ori_archive *archive, const ori_file_tensor *tensor, double limit);

/* Checks it, and counts it as read without reading its values. */
nn_status ori_archive_skip(ori_archive *archive, const ori_file_tensor *tensor);

/* No tensor is left unread, but for those whose names start with `prefix` (NULL for none). */
nn_status ori_archive_check_unread(const ori_archive *archive, const char *prefix);

#endif
