/* IDX: two zero bytes, a type, a rank, then sizes and elements, all big-endian. */
#include "array.h"
#include "failure.h"

static const struct {
    unsigned char code;
    ori_element_kind kind;
    size_t bytes;
} types[] = {
    {0x08, ORI_ELEMENT_UNSIGNED, 1}, {0x09, ORI_ELEMENT_SIGNED, 1}, {0x0B, ORI_ELEMENT_SIGNED, 2},
    {0x0C, ORI_ELEMENT_SIGNED, 4},   {0x0D, ORI_ELEMENT_FLOAT, 4},  {0x0E, ORI_ELEMENT_FLOAT, 8},
};

bool ori_idx_matches(const unsigned char *signature) {
    return signature[0] == 0 && signature[1] == 0 && signature[2] != 0;
}

nn_status ori_idx_read_header(ori_source *source, const unsigned char *signature,
                              ori_array_layout *layout) {
    *layout = (ori_array_layout){.big_endian = true, .rank = signature[3]};
    for (size_t i = 0; i < sizeof types / sizeof types[0]; i++) {
        if (types[i].code == signature[2]) {
            layout->kind = types[i].kind;
            layout->element_bytes = types[i].bytes;
        }
    }
    if (!layout->element_bytes) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, ori_source_path(source),
                           "starts like an IDX file, but 0x%02X is no IDX type", signature[2]);
    }
    if (layout->rank > ORI_ARRAY_MAX_RANK) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, ori_source_path(source),
                           "declares %zu axes, and the limit is %d", layout->rank,
                           ORI_ARRAY_MAX_RANK);
    }
    for (size_t axis = 0; axis < layout->rank; axis++) {
        unsigned char size[4];
        nn_status status = ori_source_read_header(source, size, sizeof size);
        if (status) {
            return status;
        }
        layout->shape[axis] = (size_t)ori_load_unsigned(size, sizeof size, true);
    }
    return NN_OK;
}
