/* Data sets from files. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "array.h"
#include "directory.h"
#include "failure.h"
#include "labels.h"

static void release_array(void *array) {
    nn_array_destroy(array);
}

/* Of an array that is decoded, and holds no text. */
static nn_status check_finite(const nn_array *array, const char *path) {
    ori_array_layout decoded = {array->type == NN_U8 ? ORI_ELEMENT_UNSIGNED : ORI_ELEMENT_FLOAT,
                                ori_bytes_of_type(array->type),
                                __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
    return ori_check_finite(&decoded, array->elements, (ori_shard){0, array->rows}, array->columns,
                            path);
}

/* A row of more than three axes stays flat. */
nn_status ori_dataset_take_shape(nn_dataset *data, const nn_array *array) {
    const ori_array_layout *layout = &array->layout;
    size_t first = array->image ? 0 : 1;
    if (layout->rank <= first || layout->rank - first > 3) {
        return NN_OK;
    }
    return nn_dataset_set_shape(data, layout->shape + first, layout->rank - first);
}

static nn_status read_inputs(const char *path, nn_dataset **data) {
    nn_array *inputs = nullptr;
    nn_status status = nn_array_read(path, &inputs);
    if (status) {
        return status;
    }
    status = ori_check_numeric(&inputs->layout, path);
    status = status ? status : check_finite(inputs, path);
    if (!status) {
        size_t rows = inputs->image ? 1 : inputs->rows;
        size_t columns = inputs->rows * inputs->columns / rows;
        status = nn_dataset_wrap(inputs->elements, inputs->type, rows, columns, columns,
                                 release_array, inputs, data);
        status = ori_prefix_path(status, path);
    }
    if (status) {
        nn_array_destroy(inputs);
        return status;
    }
    return ori_dataset_take_shape(*data, inputs);
}

static nn_status check_goal(nn_goal goal, const char *call) {
    return (unsigned)goal <= NN_GOAL_POSITIONS
               ? NN_OK
               : ORI_FAIL_IN(NN_ERROR_ARGUMENT, call, "%d is no nn_goal", (int)goal);
}

static nn_status attach_share(nn_dataset *data, const nn_array *labels, nn_goal goal, size_t share,
                              size_t shares, const char *path) {
    ori_shard own = ori_get_shard(labels->rows, share, shares);
    size_t rows = nn_dataset_rows(data);
    if (own.rows != rows && shares == 1) {
        return ORI_FAIL_IN(NN_ERROR_SHAPE, path, "has %zu rows of labels for %zu rows of inputs",
                           labels->rows, rows);
    }
    if (own.rows != rows) {
        return ORI_FAIL_IN(NN_ERROR_SHAPE, path,
                           "has %zu rows of labels, and the inputs have %s rows", labels->rows,
                           own.rows < rows ? "more" : "fewer");
    }
    /* The core would count the rows from the start of the share. */
    ORI_TRY(shares > 1 && !labels->text_stride ? check_finite(labels, path) : NN_OK);
    return ori_labels_attach(data, labels, own, goal, path);
}

nn_status nn_dataset_read_labels(nn_dataset *data, const char *path, nn_goal goal, size_t share,
                                 size_t shares) {
    ORI_REQUIRE(data);
    ORI_REQUIRE(path);
    ORI_TRY(check_goal(goal, __func__));
    ORI_TRY(ori_check_shard(share, shares, __func__));
    nn_array *labels = nullptr;
    ORI_TRY(nn_array_read(path, &labels));
    nn_status status = attach_share(data, labels, goal, share, shares, path);
    nn_array_destroy(labels);
    return status;
}

static nn_status read_directory(const char *path, const char *labels_path, nn_goal goal,
                                nn_dataset **data) {
    if (labels_path) {
        return ORI_FAIL_IN(
            NN_ERROR_ARGUMENT, path,
            "is a folder, whose subfolders name the classes: it takes no file of labels");
    }
    if (goal == NN_GOAL_REGRESS) {
        return ORI_FAIL_IN(NN_ERROR_DATA, path,
                           "is a folder, whose subfolders name classes, and regression needs "
                           "numbers: to classify, end the model in softmax or sigmoid");
    }
    return ori_directory_read(path, data);
}

nn_status nn_dataset_read(const char *inputs_path, const char *labels_path, nn_goal goal,
                          nn_dataset **data) {
    if (data) {
        *data = nullptr;
    }
    if (!inputs_path || !data) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, "nn_dataset_read", "inputs_path or data is NULL");
    }
    ORI_TRY(check_goal(goal, __func__));
    struct stat entry;
    nn_status status = stat(inputs_path, &entry) == 0 && S_ISDIR(entry.st_mode)
                           ? read_directory(inputs_path, labels_path, goal, data)
                           : read_inputs(inputs_path, data);
    if (!status && labels_path) {
        status = nn_dataset_read_labels(*data, labels_path, goal, 0, 1);
    }
    if (status) {
        nn_dataset_destroy(*data);
        *data = nullptr;
    }
    return status;
}

/* Images of one size, end to end. */
typedef struct image_stack {
    unsigned char *pixels;
    size_t width;
    size_t height;
} image_stack;

static nn_status stack_image(const nn_array *image, const char *const *paths, size_t index,
                             size_t count, image_stack *stack) {
    if (!image->image) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, paths[index], "is an array, not a PNG image");
    }
    size_t size = image->rows * image->columns;
    if (index == 0) {
        *stack = (image_stack){calloc(count, size), image->columns, image->rows};
    }
    if (!stack->pixels) {
        return ORI_FAIL_IN(NN_ERROR_MEMORY, paths[0],
                           "out of memory for %zu images of %zu x %zu pixels", count, stack->width,
                           stack->height);
    }
    if (image->columns != stack->width || image->rows != stack->height) {
        return ORI_FAIL_IN(
            NN_ERROR_SHAPE, paths[index],
            "is %zu x %zu pixels, but %s is %zu x %zu; all images must have one size",
            image->columns, image->rows, paths[0], stack->width, stack->height);
    }
    memcpy(stack->pixels + index * size, image->elements, size);
    return NN_OK;
}

nn_status nn_dataset_read_images(const char *const *paths, size_t count, nn_dataset **data) {
    if (data) {
        *data = nullptr;
    }
    if (!paths || !data || count == 0) {
        return ORI_FAIL_IN(NN_ERROR_ARGUMENT, "nn_dataset_read_images",
                           "paths or data is NULL, or count is 0");
    }
    image_stack stack = {};
    nn_status status = NN_OK;
    for (size_t i = 0; !status && i < count; i++) {
        nn_array *image = nullptr;
        status = nn_array_read(paths[i], &image);
        if (!status) {
            status = stack_image(image, paths, i, count, &stack);
        }
        nn_array_destroy(image);
    }
    if (!status) {
        size_t size = stack.width * stack.height;
        status = ori_prefix_path(
            nn_dataset_wrap(stack.pixels, NN_U8, count, size, size, free, stack.pixels, data),
            paths[0]);
    }
    if (status) {
        free(stack.pixels);
        return status;
    }
    return nn_dataset_set_shape(*data, (size_t[]){stack.height, stack.width}, 2);
}
