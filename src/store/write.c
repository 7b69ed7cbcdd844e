/* Writing files of tensors, in chunks, so that saving needs no second copy of a model. */
#include <stdlib.h>
#include <zlib.h>

#include "store/safetensors.h"
#include "util/file.h"

static constexpr size_t CHUNK_VALUES = 1 << 16;

ori_file_tensor ori_make_parameter_tensor(const char *prefix, const ori_parameter *parameter,
                                          float *block) {
    ori_file_tensor tensor = {"", parameter, block, ori_parameter_count(parameter)};
    ori_format(tensor.name, sizeof tensor.name, "%s%s", prefix, parameter->name);
    return tensor;
}

ori_file_tensor ori_make_doubles_tensor(const char *name, double *values, size_t count) {
    ori_file_tensor tensor = {"", nullptr, values, count};
    ori_format(tensor.name, sizeof tensor.name, "%s", name);
    return tensor;
}

void ori_contents_add(ori_contents *contents, ori_file_tensor tensor) {
    nn_status status = ORI_RESERVE(contents->tensors, &contents->capacity, contents->count + 1);
    if (status) {
        contents->failed = true;
        return;
    }
    contents->tensors[contents->count++] = tensor;
}

void ori_contents_add_metadata(ori_contents *contents, const char *key, const char *text) {
    if (!contents->metadata) {
        contents->metadata = json_pack("{ss}", "origann.crc32", "00000000");
    }
    char name[64];
    ori_format(name, sizeof name, "origann.%s", key);
    contents->failed |= json_object_set_new(contents->metadata, name, json_string(text)) != 0;
}

static bool has_8_byte_elements(const ori_file_tensor *tensor) {
    return !tensor->parameter || ori_file_tensor_is_count(tensor);
}

static size_t get_byte_count(const ori_file_tensor *tensor) {
    return tensor->count * (has_8_byte_elements(tensor) ? 8 : 4);
}

/* Elements of 8 bytes go first, so that every tensor is aligned. Index i runs to twice the count.
 */
static const ori_file_tensor *get_tensor_in_file_order(const ori_contents *contents, size_t i) {
    const ori_file_tensor *tensor =
        &contents->tensors[i < contents->count ? i : i - contents->count];
    return (i < contents->count) == has_8_byte_elements(tensor) ? tensor : nullptr;
}

json_t *ori_describe_tensor_shape(const ori_file_tensor *tensor) {
    const ori_parameter *parameter = tensor->parameter;
    json_t *sizes = json_array();
    for (size_t i = 0; sizes && i < (parameter ? parameter->layout.rank : 1); i++) {
        size_t size = parameter ? parameter->layout.shape[i] : tensor->count;
        if (json_array_append_new(sizes, json_integer((json_int_t)size))) {
            json_decref(sizes);
            return nullptr;
        }
    }
    return sizes;
}

static json_t *describe_tensor(const ori_file_tensor *tensor, size_t start) {
    const char *type = ori_file_tensor_is_count(tensor) ? "I64" : tensor->parameter ? "F32" : "F64";
    size_t end = start + get_byte_count(tensor);
    return json_pack("{sssos[II]}", "dtype", type, "shape", ori_describe_tensor_shape(tensor),
                     "data_offsets", (json_int_t)start, (json_int_t)end);
}

typedef struct writer {
    const ori_contents *contents;
    char *header; /* with its length in front */
    size_t header_size, size;
    float *chunk;

    const ori_replacement *file; /* or */
    char *memory;
    size_t written;
    uLong checksum;
} writer;

static nn_status dump_header(const json_t *json, writer *output) {
    size_t length = json_dumpb(json, nullptr, 0, JSON_COMPACT);
    uint64_t padded = ori_divide_round_up(length, 8) * 8;
    if (padded > ORI_MAX_HEADER) {
        return ORI_FAIL(NN_ERROR_LIMIT, "the header of %zu bytes is past the limit of %d", length,
                        ORI_MAX_HEADER);
    }
    output->header_size = 8 + padded;
    output->size += output->header_size;
    ORI_TRY(ORI_NEW(output->header, output->header_size));
    memcpy(output->header, &padded, 8);
    memset(output->header + 8, ' ', padded);
    return length && json_dumpb(json, output->header + 8, length, JSON_COMPACT) == length
               ? NN_OK
               : ORI_FAIL(NN_ERROR_MEMORY, "out of memory for the file's header");
}

static nn_status start_writer(const ori_contents *contents, writer *output) {
    *output = (writer){contents};
    json_t *json = json_pack("{sO}", "__metadata__", contents->metadata);
    bool failed = contents->failed || !json;
    for (size_t i = 0; !failed && i < 2 * contents->count; i++) {
        const ori_file_tensor *tensor = get_tensor_in_file_order(contents, i);
        if (tensor) {
            failed =
                json_object_set_new(json, tensor->name, describe_tensor(tensor, output->size)) != 0;
            output->size += get_byte_count(tensor);
        }
    }
    nn_status status = failed ? ORI_FAIL(NN_ERROR_MEMORY, "out of memory for the file's header")
                              : dump_header(json, output);
    json_decref(json);
    return status ? status : ORI_NEW(output->chunk, CHUNK_VALUES);
}

static nn_status write_bytes(const writer *output, size_t offset, const void *bytes, size_t size) {
    if (output->file) {
        return ori_replacement_write(output->file, offset, bytes, size);
    }
    memcpy(output->memory + offset, bytes, size);
    return NN_OK;
}

static nn_status append_bytes(writer *output, const void *bytes, size_t size) {
    output->checksum = crc32_z(output->checksum, bytes, size);
    output->written += size;
    return write_bytes(output, output->written - size, bytes, size);
}

static nn_status write_all(writer *output) {
    ORI_TRY(append_bytes(output, output->header, output->header_size));
    for (size_t i = 0; i < 2 * output->contents->count; i++) {
        const ori_file_tensor *tensor = get_tensor_in_file_order(output->contents, i);
        if (tensor && !tensor->parameter) {
            ORI_TRY(append_bytes(output, tensor->values, get_byte_count(tensor)));
        }
        for (size_t first = 0; tensor && tensor->parameter && first < tensor->count;
             first += CHUNK_VALUES) {
            size_t count = ori_min(CHUNK_VALUES, tensor->count - first);
            ori_parameter_read(tensor->parameter, tensor->values, first, count, output->chunk);
            int64_t counter = ori_file_tensor_is_count(tensor) ? (int64_t)output->chunk[0] : 0;
            ORI_TRY(ori_file_tensor_is_count(tensor)
                        ? append_bytes(output, &counter, sizeof counter)
                        : append_bytes(output, output->chunk, count * sizeof(float)));
        }
    }
    char digits[ORI_CHECKSUM_DIGITS + 1];
    ori_format(digits, sizeof digits, "%08lx", output->checksum);
    return write_bytes(output, ORI_CHECKSUM_OFFSET, digits, ORI_CHECKSUM_DIGITS);
}

static nn_status finish_writer(ori_contents *contents, writer *output, nn_status status) {
    ori_free(output->header);
    ori_free(output->chunk);
    json_decref(contents->metadata);
    ori_free(contents->tensors);
    return status;
}

nn_status ori_contents_save(ori_contents *contents, const char *path) {
    writer output;
    ori_replacement file;
    nn_status status = start_writer(contents, &output);
    status = status ? status : ori_replacement_start(path, output.size, &file);
    if (!status) {
        output.file = &file;
        status = ori_replacement_finish(&file, write_all(&output));
    }
    return ori_prefix_error(path, finish_writer(contents, &output, status));
}

nn_status ori_contents_save_memory(ori_contents *contents, void *buffer, size_t capacity,
                                   size_t *size) {
    writer output;
    nn_status status = start_writer(contents, &output);
    if (!status) {
        *size = output.size;
    }
    if (!status && buffer) {
        output.memory = buffer;
        status = ori_check_capacity(buffer, capacity, 1, output.size);
        status = status ? status : write_all(&output);
    }
    return finish_writer(contents, &output, status);
}
