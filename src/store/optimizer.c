/* Saving and loading an optimizer's state. */
#include "store/optimizer.h"

#include <float.h>
#include <stdlib.h>

#include "util/fpmode.h"

#define PREFIX ORI_OPTIMIZER_KEY "."

typedef struct moment {
    char prefix[32];
    float *values; /* NULL if the optimizer has none */
    double limit;
} moment;

static moment get_moment(const char *prefix, const nn_optimizer *optimizer, size_t order) {
    moment result = {"", order == 1 ? optimizer->m : optimizer->v, order == 1 ? 1e30 : FLT_MAX / 2};
    ori_format(result.prefix, sizeof result.prefix, "%s%s.", prefix, order == 1 ? "m" : "v");
    return result;
}

ori_file_tensor ori_get_powers_tensor(const char *name, const nn_optimizer *optimizer) {
    return ori_make_doubles_tensor(name, (double *)optimizer->powers,
                                   2 * ori_get_graph(optimizer->model)->group_count);
}

void ori_contents_add_moments(ori_contents *contents, const char *prefix,
                              const nn_optimizer *optimizer) {
    for (size_t order = 1; order <= 2; order++) {
        moment block = get_moment(prefix, optimizer, order);
        if (block.values) {
            ori_contents_add_block(contents, optimizer->model, block.prefix, block.values);
        }
    }
}

nn_status ori_archive_read_moments(ori_archive *archive, const char *prefix,
                                   nn_optimizer *optimizer) {
    const nn_model *model = optimizer->model;
    for (size_t order = 1; order <= 2; order++) {
        moment block = get_moment(prefix, optimizer, order);
        ORI_TRY(block.values ? ori_archive_read_block(archive, model, block.prefix, block.values,
                                                      block.limit)
                             : NN_OK);
    }
    bool is_valid = true;
    for (size_t i = 0; i < ori_get_graph(model)->group_count; i++) {
        ori_powers powers = optimizer->powers[i];
        is_valid &=
            powers.first >= 0 && powers.first <= 1 && powers.second >= 0 && powers.second <= 1;
    }
    for (size_t i = 0; optimizer->v && i < ori_get_weights_size(model); i++) {
        is_valid &= optimizer->v[i] >= 0;
    }
    return is_valid ? NN_OK : ORI_FAIL(NN_ERROR_FORMAT, "the optimizer's state is out of range");
}

static ori_contents list_contents(const nn_optimizer *optimizer) {
    ori_contents contents = {};
    ori_text text = {};
    char *spec = nullptr;
    ori_spec_write(optimizer->spec, &text);
    (void)ori_text_finish(&text, &spec); /* the contents record a NULL as a failure */
    ori_contents_add_metadata(&contents, "format", "1");
    ori_contents_add_metadata(&contents, ORI_OPTIMIZER_KEY, spec);
    free(spec);
    ori_contents_add(&contents,
                     ori_make_doubles_tensor(PREFIX "step", (double *)&optimizer->steps, 1));
    ori_contents_add(&contents, ori_get_powers_tensor(PREFIX "powers", optimizer));
    ori_contents_add_moments(&contents, PREFIX, optimizer);
    return contents;
}

nn_status nn_optimizer_save(const nn_optimizer *optimizer, const char *path) {
    ORI_REQUIRE(optimizer);
    ORI_REQUIRE(path);
    ori_contents contents = list_contents(optimizer);
    return ori_contents_save(&contents, path);
}

nn_status nn_optimizer_save_memory(const nn_optimizer *optimizer, void *buffer, size_t capacity,
                                   size_t *size) {
    ORI_REQUIRE(optimizer);
    ori_contents contents = list_contents(optimizer);
    return ori_contents_save_memory(&contents, buffer, capacity, size ? size : &(size_t){});
}

static nn_status read_state(ori_archive *archive, nn_optimizer *optimizer) {
    ori_file_tensor step = ori_make_doubles_tensor(PREFIX "step", &optimizer->steps, 1);
    ori_file_tensor powers = ori_get_powers_tensor(PREFIX "powers", optimizer);
    ORI_TRY(ori_archive_read(archive, &step, 0));
    ORI_TRY(ori_archive_read(archive, &powers, 0));
    double steps = optimizer->steps;
    if (!(steps >= 0 && steps <= 0x1p53 && steps == floor(steps))) {
        return ORI_FAIL(NN_ERROR_FORMAT, "the optimizer's step count is %g", steps);
    }
    ORI_TRY(ori_archive_read_moments(archive, PREFIX, optimizer));
    return ori_archive_check_unread(archive, nullptr);
}

static nn_status read_and_close(ori_archive *archive, nn_model *model, nn_optimizer **optimizer) {
    ORI_COMPUTE_SCOPE;
    const char *spec;
    nn_status status = ori_archive_get_metadata(archive, ORI_OPTIMIZER_KEY, &spec)
                           ? ORI_FAIL(NN_ERROR_FORMAT, "this is not the file of an optimizer")
                           : ori_as_file_status(nn_optimizer_create(model, spec, optimizer));
    status = ori_archive_close(archive, status ? status : read_state(archive, *optimizer));
    if (status) {
        nn_optimizer_destroy(*optimizer);
        *optimizer = nullptr;
    }
    return status;
}

nn_status nn_optimizer_load(nn_model *model, const char *path, nn_optimizer **optimizer) {
    ORI_REQUIRE_RESULT(optimizer);
    ORI_REQUIRE(model);
    ORI_REQUIRE(path);
    ori_archive archive;
    nn_status status = ori_archive_open(path, true, &archive);
    return ori_prefix_error(path, status ? status : read_and_close(&archive, model, optimizer));
}

nn_status nn_optimizer_load_memory(nn_model *model, const void *bytes, size_t size,
                                   nn_optimizer **optimizer) {
    ORI_REQUIRE_RESULT(optimizer);
    ORI_REQUIRE(model);
    ORI_REQUIRE(bytes);
    ori_archive archive;
    ORI_TRY(ori_archive_open_memory(bytes, size, true, &archive));
    return read_and_close(&archive, model, optimizer);
}
