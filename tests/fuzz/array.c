/* IDX and .npy files, as two targets: FIRST_BYTE keeps each to its own format. Every way to read a
 * file must give the same values, plain or gzipped. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include <origann/read.h>

#include "fuzz.h"

static const char *gzipped_file(const char *bytes, size_t size) {
    gzFile file = gzopen(scratch_path(1), "wb0");
    REQUIRE(file && gzwrite(file, bytes, (unsigned)size) == (int)size && gzclose(file) == Z_OK);
    return scratch_path(1);
}

static void require_sound_array(const nn_array *array) {
    size_t rows = nn_array_rows(array);
    size_t columns = nn_array_columns(array);
    size_t count = 1;
    for (size_t axis = 0; axis < nn_array_rank(array); axis++) {
        count *= nn_array_size(array, axis);
    }
    REQUIRE(count > 0 && count == rows * columns);
    nn_type type = NN_U8;
    const void *numbers = nn_array_numbers(array, &type);
    for (size_t i = 0; i < count; i++) {
        const char *text = nn_array_text(array, i / columns, i % columns);
        REQUIRE(numbers ? !text : text && strlen(text) < SIZE_MAX / 2);
    }
}

static void require_same_as_array(const nn_dataset *data, const nn_array *array) {
    nn_type type = NN_U8;
    const void *numbers = nn_array_numbers(array, &type);
    size_t columns = nn_array_columns(array);
    nn_dataset *copy = NULL;
    REQUIRE(nn_dataset_rows(data) == nn_array_rows(array));
    REQUIRE(MAKES(copy,
                  nn_dataset_create(numbers, type, nn_array_rows(array), columns, columns, &copy)));
    require_same_inputs(data, 0, copy);
    nn_dataset_destroy(copy);
}

/* `whole` is NULL if the file was refused. */
static void require_same_shares(const char *path, const nn_dataset *whole, size_t shares) {
    size_t first = 0;
    for (size_t share = 0; share < shares; share++) {
        nn_dataset *part = NULL;
        bool mapped = MAKES(part, nn_dataset_map(path, share, shares, &part));
        REQUIRE(whole ? mapped == (shares <= nn_dataset_rows(whole)) : !mapped || shares > 1);
        if (whole && mapped) {
            require_same_inputs(whole, first, part);
            first += nn_dataset_rows(part);
            SUCCEEDS(nn_dataset_read_labels(part, path, NN_GOAL_AUTO, share, shares));
        }
        nn_dataset_destroy(part);
    }
    REQUIRE(first == 0 || first == nn_dataset_rows(whole));
}

static void try_labels(const char *path, size_t rows) {
    uint8_t *inputs = zeros(rows, 1);
    nn_dataset *data = NULL;
    REQUIRE(MAKES(data, nn_dataset_create(inputs, NN_U8, rows, 1, 1, &data)));
    for (nn_goal goal = NN_GOAL_AUTO; goal <= NN_GOAL_POSITIONS; goal++) {
        if (SUCCEEDS(nn_dataset_read_labels(data, path, goal, 0, 1))) {
            REQUIRE((nn_dataset_positions(data) > 0) != (nn_dataset_targets(data) > 0));
        }
    }
    nn_dataset_destroy(data);
    free(inputs);
}

bool try_input(char *bytes, size_t size) {
    if (size > 0 && (unsigned char)*bytes != FIRST_BYTE) {
        return false;
    }
    const char *path = scratch_file(0, bytes, size);
    nn_array *array = NULL;
    nn_dataset *data = NULL;
    bool taken = MAKES(array, nn_array_read(path, &array));
    if (taken) {
        require_sound_array(array);
        try_labels(path, nn_array_rows(array));
    }
    if (MAKES(data, nn_dataset_read(path, NULL, NN_GOAL_AUTO, &data))) {
        require_same_as_array(data, array);
    }
    require_same_shares(path, data, 1);
    require_same_shares(size % 2 ? path : gzipped_file(bytes, size), data, 2);
    REQUIRE(!memory_was_refused);
    nn_dataset_destroy(data);
    nn_array_destroy(array);
    return taken;
}
