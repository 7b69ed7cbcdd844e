/* Reading files of tensors, in chunks, so that loading needs no second copy of a model. Nothing in
 * a file is trusted until it is checked against the file's size. Files are read and not mapped: a
 * mapped file that shrinks would send the host a fatal signal. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "store/safetensors.h"
#include "util/file.h"

#define BAD_FILE(...) ORI_FAIL(NN_ERROR_FORMAT, __VA_ARGS__)

static constexpr size_t CHUNK_BYTES = 1 << 18;
static constexpr size_t DECODED_VALUES = 1024;
static constexpr size_t CHECKSUM_END = ORI_CHECKSUM_OFFSET + ORI_CHECKSUM_DIGITS;

typedef struct ori_tensor_entry {
    const char *type;
    json_t *shape;
    json_int_t start, end; /* counted from the end of the header */
    bool is_read;
    uLong checksum;
} tensor_entry;

static nn_status read_bytes(const ori_archive *archive, size_t offset, void *bytes, size_t size) {
    if (archive->file >= 0) {
        return ori_file_read(archive->file, offset, bytes, size);
    }
    memcpy(bytes, archive->memory + offset, size);
    return NN_OK;
}

/* Reads `size` bytes, at most CHUNK_BYTES, into the archive's chunk, and extends `checksum`. */
static nn_status read_chunk(const ori_archive *archive, size_t offset, size_t size,
                            uLong *checksum) {
    ORI_TRY(read_bytes(archive, offset, archive->chunk, size));
    *checksum = archive->checks_checksum ? crc32_z(*checksum, archive->chunk, size) : 0;
    return NN_OK;
}

static nn_status extend_checksum(const ori_archive *archive, size_t offset, size_t end,
                                 uLong *checksum) {
    for (; offset < end; offset += CHUNK_BYTES) {
        ORI_TRY(read_chunk(archive, offset, ori_min(CHUNK_BYTES, end - offset), checksum));
    }
    return NN_OK;
}

/* Combines the checksums of the tensors that were read with those of the bytes between them. */
static nn_status verify_checksum(const ori_archive *archive) {
    uLong checksum = archive->header_checksum;
    size_t offset = archive->data_offset;
    for (size_t i = 0; i < archive->entry_count; i++) {
        const tensor_entry *entry = &archive->entries[i];
        if (entry->is_read) {
            ORI_TRY(extend_checksum(archive, offset, archive->data_offset + (size_t)entry->start,
                                    &checksum));
            checksum = crc32_combine(checksum, entry->checksum, entry->end - entry->start);
            offset = archive->data_offset + (size_t)entry->end;
        }
    }
    ORI_TRY(extend_checksum(archive, offset, archive->size, &checksum));
    char digits[ORI_CHECKSUM_DIGITS + 1];
    ori_format(digits, sizeof digits, "%08lx", checksum);
    return memcmp(digits, archive->expected_checksum, ORI_CHECKSUM_DIGITS) == 0
               ? NN_OK
               : BAD_FILE("the file is damaged or cut short: its checksum does not match");
}

/* `start` holds the first ORI_CHECKSUM_OFFSET bytes, or the whole of a shorter file. */
static nn_status check_start(const unsigned char *start, size_t size, bool is_native,
                             size_t *length) {
    if (size >= 4 && memcmp(start, "PK\3\4", 4) == 0) {
        return BAD_FILE("this is a zip archive, as torch.save writes; save the state dict with "
                        "safetensors.torch.save_file instead");
    }
    if (size < 10 || start[8] != '{') {
        return BAD_FILE("this is not a safetensors file, or it is damaged");
    }
    uint64_t declared;
    memcpy(&declared, start, 8);
    if (declared > size - 8) {
        return BAD_FILE("the file is cut short or damaged: its header does not fit in it");
    }
    if (declared > ORI_MAX_HEADER) {
        return ORI_FAIL(NN_ERROR_LIMIT, "the header of %zu bytes is past the limit of %d",
                        (size_t)declared, ORI_MAX_HEADER);
    }
    *length = declared;
    if (is_native && (8 + declared < CHECKSUM_END ||
                      memcmp(start + 8, ORI_HEADER_START, ORI_CHECKSUM_OFFSET - 8) != 0)) {
        return BAD_FILE("this is not an origann model, or it is damaged; another program's tensors "
                        "need an import, with the model's spec");
    }
    return NN_OK;
}

static nn_status unpack_entry(const char *name, json_t *json, tensor_entry *entry) {
    if (json_unpack(json, "{sssos[II!]}", "dtype", &entry->type, "shape", &entry->shape,
                    "data_offsets", &entry->start, &entry->end) != 0 ||
        !json_is_array(entry->shape) || entry->start < 0 || entry->end < entry->start) {
        return BAD_FILE("the header's entry for tensor '%.64s' is malformed", name);
    }
    return NN_OK;
}

static int compare_entries(const void *left, const void *right) {
    const tensor_entry *a = left;
    const tensor_entry *b = right;
    return a->start != b->start ? (a->start > b->start) - (a->start < b->start)
                                : (a->end > b->end) - (a->end < b->end);
}

/* The tensors fill the data exactly, with no gap or overlap. */
static nn_status check_layout(ori_archive *archive) {
    ORI_TRY(ORI_NEW(archive->entries, json_object_size(archive->header)));
    tensor_entry *entries = archive->entries;
    const char *name;
    json_t *json;
    json_object_foreach(archive->header, name, json) {
        ORI_TRY(unpack_entry(name, json, &entries[archive->entry_count++]));
    }
    qsort(entries, archive->entry_count, sizeof *entries, compare_entries);
    json_int_t end = 0;
    for (size_t i = 0; i < archive->entry_count; i++) {
        if (entries[i].start != end) {
            return BAD_FILE("the file is damaged: its tensors overlap or leave a gap");
        }
        end = entries[i].end;
    }
    size_t data_size = archive->size - archive->data_offset;
    return (size_t)end == data_size
               ? NN_OK
               : BAD_FILE("the file is cut short or damaged: its tensors need %zu bytes, and it "
                          "holds %zu",
                          (size_t)end, data_size);
}

/* `bytes` is a buffer for the file up to its data. */
static nn_status parse_header(ori_archive *archive, bool is_native, unsigned char *bytes) {
    ORI_TRY(read_bytes(archive, 0, bytes, archive->data_offset));
    json_error_t error;
    archive->header = json_loadb((const char *)bytes + 8, archive->data_offset - 8,
                                 JSON_REJECT_DUPLICATES, &error);
    if (is_native) {
        memcpy(archive->expected_checksum, bytes + ORI_CHECKSUM_OFFSET, ORI_CHECKSUM_DIGITS);
        memset(bytes + ORI_CHECKSUM_OFFSET, '0', ORI_CHECKSUM_DIGITS);
        archive->header_checksum = (uint32_t)crc32_z(0, bytes, archive->data_offset);
        archive->checks_checksum = true;
    }
    if (!archive->header) {
        return BAD_FILE("the header is not valid JSON: %s", error.text);
    }
    archive->metadata = json_incref(json_object_get(archive->header, "__metadata__"));
    json_object_del(archive->header, "__metadata__");
    if (!is_native && (json_object_get(archive->metadata, "origann.format") ||
                       json_object_get(archive->metadata, "origann.crc32"))) {
        return BAD_FILE("this is an origann model: load it instead of importing it");
    }
    return check_layout(archive);
}

static nn_status read_header(ori_archive *archive, bool is_native) {
    unsigned char start[ORI_CHECKSUM_OFFSET];
    size_t length;
    ORI_TRY(read_bytes(archive, 0, start, ori_min(archive->size, sizeof start)));
    ORI_TRY(check_start(start, archive->size, is_native, &length));
    archive->data_offset = 8 + length;
    ORI_TRY(ORI_NEW(archive->chunk, ori_min(CHUNK_BYTES, archive->size)));
    unsigned char *bytes;
    ORI_TRY(ORI_NEW(bytes, archive->data_offset));
    nn_status status = parse_header(archive, is_native, bytes);
    ori_free(bytes);
    return status;
}

nn_status ori_archive_close(ori_archive *archive, nn_status status) {
    nn_status checksum_status = archive->checks_checksum ? verify_checksum(archive) : NN_OK;
    if (archive->file >= 0) {
        close(archive->file);
    }
    json_decref(archive->header);
    json_decref(archive->metadata);
    ori_free(archive->chunk);
    ori_free(archive->entries);
    return checksum_status ? checksum_status : status;
}

static nn_status finish_opening(ori_archive *archive, bool is_native) {
    nn_status status = read_header(archive, is_native);
    return status ? ori_archive_close(archive, status) : NN_OK;
}

nn_status ori_archive_open_memory(const void *bytes, size_t size, bool is_native,
                                  ori_archive *archive) {
    *archive = (ori_archive){.file = -1, .memory = bytes, .size = size};
    return finish_opening(archive, is_native);
}

nn_status ori_archive_open(const char *path, bool is_native, ori_archive *archive) {
    *archive = (ori_archive){};
    ORI_TRY(ori_file_open(path, &archive->file, &archive->size));
    return finish_opening(archive, is_native);
}

nn_status ori_archive_get_metadata(const ori_archive *archive, const char *key, const char **text) {
    char name[64];
    ori_format(name, sizeof name, "origann.%s", key);
    *text = json_string_value(json_object_get(archive->metadata, name));
    return *text ? NN_OK : BAD_FILE("the metadata has no %s", name);
}

bool ori_archive_has_tensor(const ori_archive *archive, const char *name) {
    return json_object_get(archive->header, name);
}

static double decode_f16(const unsigned char *bytes) {
    int exponent = bytes[1] >> 2 & 31;
    double fraction = (bytes[1] & 3) << 8 | bytes[0];
    double size = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                  : exponent     ? (1024 + fraction) * (1U << exponent) * 0x1p-25
                                 : fraction * 0x1p-24;
    return bytes[1] & 128 ? -size : size;
}

static double decode_f32(const unsigned char *bytes) {
    float value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static double decode_bf16(const unsigned char *bytes) {
    return decode_f32((const unsigned char[]){0, 0, bytes[0], bytes[1]});
}

static double decode_f64(const unsigned char *bytes) {
    double value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static double decode_i64(const unsigned char *bytes) {
    int64_t value;
    memcpy(&value, bytes, sizeof value);
    return (double)value;
}

typedef struct element_type {
    const char *name;
    size_t size;
    double (*decode)(const unsigned char *bytes);
} element_type;

static const element_type element_types[] = {{"F32", 4, decode_f32},
                                             {"F64", 8, decode_f64},
                                             {"F16", 2, decode_f16},
                                             {"BF16", 2, decode_bf16},
                                             {"I64", 8, decode_i64} /* for counts alone */};

static nn_status check_shape(const ori_file_tensor *tensor, const json_t *actual) {
    json_t *expected = ori_describe_tensor_shape(tensor);
    nn_status status = expected ? NN_OK : ORI_FAIL(NN_ERROR_MEMORY, "out of memory for a shape");
    if (expected && !json_equal(expected, actual)) {
        char texts[2][80] = {"", ""};
        json_dumpb(actual, texts[0], sizeof texts[0] - 1, 0);
        json_dumpb(expected, texts[1], sizeof texts[1] - 1, 0);
        status = BAD_FILE("tensor '%s' has the shape %s, but the model needs %s", tensor->name,
                          texts[0], texts[1]);
    }
    json_decref(expected);
    return status;
}

static nn_status find_tensor(const ori_archive *archive, const ori_file_tensor *tensor,
                             const element_type **type, tensor_entry *entry) {
    json_t *json = json_object_get(archive->header, tensor->name);
    if (!json) {
        const char *other = json_object_iter_key(json_object_iter(archive->header));
        return BAD_FILE("tensor '%s' is missing; the file has %s%.64s%s", tensor->name,
                        other ? "names such as '" : "no more", other ? other : "",
                        other ? "'" : "");
    }
    ORI_TRY(unpack_entry(tensor->name, json, entry));
    ORI_TRY(check_shape(tensor, entry->shape));
    for (*type = element_types; strcmp((*type)->name, entry->type) != 0;) {
        if (++*type ==
            element_types + ORI_COUNT(element_types) - !ori_file_tensor_is_count(tensor)) {
            return BAD_FILE("tensor '%s' has the type %.16s; it must be F32, F16, BF16 or F64",
                            tensor->name, entry->type);
        }
    }
    return (size_t)(entry->end - entry->start) == tensor->count * (*type)->size
               ? NN_OK
               : BAD_FILE("tensor '%s' has too many or too few bytes for its shape", tensor->name);
}

nn_status ori_archive_check(const ori_archive *archive, const ori_file_tensor *tensor) {
    const element_type *type;
    return find_tensor(archive, tensor, &type, &(tensor_entry){});
}

nn_status ori_archive_skip(ori_archive *archive, const ori_file_tensor *tensor) {
    ORI_TRY(ori_archive_check(archive, tensor));
    json_object_del(archive->header, tensor->name);
    return NN_OK;
}

/* Decodes `count` values from `bytes`, as those of the tensor from index `first`. */
static nn_status store_values(const ori_file_tensor *tensor, const element_type *type,
                              const unsigned char *bytes, size_t first, size_t count,
                              double limit) {
    if (!tensor->parameter) {
        for (size_t i = 0; i < count; i++) {
            ((double *)tensor->values)[first + i] = type->decode(bytes + i * type->size);
        }
        return NN_OK;
    }
    float values[DECODED_VALUES];
    if (type->decode == decode_f32) {
        memcpy(values, bytes, count * sizeof(float));
    } else {
        for (size_t i = 0; i < count; i++) {
            values[i] = (float)type->decode(bytes + i * type->size);
        }
    }
    if (ori_check_magnitudes(tensor->name, values, count, limit, nullptr)) {
        return NN_ERROR_FORMAT;
    }
    ori_parameter_write(tensor->parameter, tensor->values, first, count, values);
    return NN_OK;
}

nn_status ori_archive_read(ori_archive *archive, const ori_file_tensor *tensor, double limit) {
    const element_type *type;
    tensor_entry entry = {.is_read = true};
    ORI_TRY(find_tensor(archive, tensor, &type, &entry));
    size_t start = archive->data_offset + (size_t)entry.start;
    for (size_t first = 0; first < tensor->count; first += DECODED_VALUES) {
        size_t remaining = tensor->count - first;
        size_t offset = first * type->size;
        ORI_TRY(offset % CHUNK_BYTES
                    ? NN_OK
                    : read_chunk(archive, start + offset,
                                 ori_min(CHUNK_BYTES, remaining * type->size), &entry.checksum));
        ORI_TRY(store_values(tensor, type, archive->chunk + offset % CHUNK_BYTES, first,
                             ori_min(DECODED_VALUES, remaining), limit));
    }
    *(tensor_entry *)bsearch(&entry, archive->entries, archive->entry_count, sizeof entry,
                             compare_entries) = entry;
    json_object_del(archive->header, tensor->name);
    return NN_OK;
}

nn_status ori_archive_check_unread(const ori_archive *archive, const char *prefix) {
    const char *name;
    json_t *json;
    json_object_foreach(archive->header, name, json) {
        if (!prefix || strncmp(name, prefix, strlen(prefix)) != 0) {
            return BAD_FILE("tensor '%.64s' is extra: the model has no parameter of that name",
                            name);
        }
    }
    return NN_OK;
}
