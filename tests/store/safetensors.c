#include "safetensors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

static const char OPENING[] = "{\"__metadata__\":{\"origann.crc32\":\"";

size_t data_start(blob file) {
    uint64_t length = 0;
    memcpy(&length, file.bytes, sizeof length);
    assert_true(length <= file.size - sizeof length);
    return sizeof length + length;
}

json_t *file_header(blob file) {
    json_t *header = json_loadb(file.bytes + 8, data_start(file) - 8, JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(header);
    return header;
}

blob tensor_bytes(blob file, const json_t *entry) {
    const json_t *offsets = json_object_get(entry, "data_offsets");
    size_t first = (size_t)json_integer_value(json_array_get(offsets, 0));
    size_t end = (size_t)json_integer_value(json_array_get(offsets, 1));
    assert_in_range(end, first, file.size - data_start(file));
    return (blob){file.bytes + data_start(file) + first, end - first};
}

void reseal(blob file) {
    char *digits = file.bytes + 8 + strlen(OPENING);
    memset(digits, '0', 8);
    char text[9];
    snprintf(text, sizeof text, "%08x",
             (unsigned)crc32(0, (const Bytef *)file.bytes, (uInt)file.size));
    memcpy(digits, text, 8);
}

/* Releases the header, and leaves zeros for the data. */
static blob start_file(json_t *header, size_t data_size) {
    uint64_t length = (json_dumpb(header, NULL, 0, JSON_COMPACT) + 7) / 8 * 8;
    blob made = {calloc(8 + length + data_size + 1, 1), 8 + length + data_size};
    if (!made.bytes) {
        abort();
    }
    memcpy(made.bytes, &length, 8);
    memset(made.bytes + 8, ' ', length);
    json_dumpb(header, made.bytes + 8, length, JSON_COMPACT);
    json_decref(header);
    return made;
}

blob with_tensors(blob file, json_t *tensors) {
    json_t *packed = json_deep_copy(tensors);
    size_t size = 0;
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach(packed, name, entry) {
        size_t first = size;
        size += tensor_bytes(file, entry).size;
        json_object_set_new(entry, "data_offsets",
                            json_pack("[II]", (json_int_t)first, (json_int_t)size));
    }
    blob made = start_file(json_incref(packed), size);
    json_object_foreach(tensors, name, entry) {
        blob from = tensor_bytes(file, entry);
        memcpy(tensor_bytes(made, json_object_get(packed, name)).bytes, from.bytes, from.size);
    }
    json_decref(packed);
    json_decref(tensors);
    return made;
}

blob with_header(blob file, json_t *header) {
    size_t data_size = file.size - data_start(file);
    blob made = start_file(header, data_size);
    assert_memory_equal(made.bytes + 8, OPENING, strlen(OPENING));
    memcpy(made.bytes + data_start(made), file.bytes + data_start(file), data_size);
    reseal(made);
    return made;
}
