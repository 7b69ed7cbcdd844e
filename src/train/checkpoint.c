/* Checkpoints: the model's file, plus all that the rest of a run depends on. */
#include "host/callback.h"
#include "store/optimizer.h"
#include "train/method.h"

#define SAVED_WEIGHTS ORI_TRAINER_PREFIX "spare."
#define POWERS ORI_TRAINER_PREFIX "powers"

/* The layout of the tensor "trainer.standing", which holds ori_trainer_state. */
typedef struct stored_state {
    double fingerprint, steps, epoch, position, first_step;
    ori_score running;
    double validation_loss, validation_accuracy, best_epoch, best_scaled, best_reported, is_swapped;
} stored_state;

static_assert(sizeof(stored_state) == 14 * sizeof(double), "format 1 fixes it: add a new tensor");

static ori_file_tensor get_state_tensor(stored_state *stored) {
    return ori_make_doubles_tensor(ORI_TRAINER_PREFIX "standing", (double *)stored,
                                   sizeof *stored / sizeof(double));
}

static stored_state serialize_state(const nn_trainer *trainer) {
    const ori_trainer_state *state = &trainer->state;
    return (stored_state){
        (double)trainer->fingerprint, trainer->optimizer->steps,  (double)state->epoch,
        (double)state->position,      (double)state->first_step,  state->running,
        state->validation_loss,       state->validation_accuracy, (double)state->best_epoch,
        state->best_scaled,           state->best_reported,       state->is_swapped};
}

static nn_status deserialize_state(const stored_state *stored, nn_trainer *trainer) {
    ORI_TRY(ori_check_state_range(
        ori_is_count(stored->steps, ORI_MAX_STORED_COUNT) &&
        ori_is_count(stored->first_step, ORI_MAX_STORED_COUNT) &&
        ori_is_count(stored->epoch, 1e9) && ori_is_count(stored->best_epoch, stored->epoch) &&
        ori_is_count(stored->position, (double)trainer->training_rows) &&
        ori_is_count(stored->is_swapped, 1) &&
        !isnan(stored->running.scaled + stored->running.reported + stored->running.weight +
               stored->validation_loss + stored->validation_accuracy + stored->best_scaled +
               stored->best_reported)));
    trainer->state = (ori_trainer_state){(size_t)stored->epoch,        (size_t)stored->position,
                                         (uint64_t)stored->first_step, stored->running,
                                         stored->validation_loss,      stored->validation_accuracy,
                                         (size_t)stored->best_epoch,   stored->best_scaled,
                                         stored->best_reported,        stored->is_swapped > 0};
    trainer->optimizer->steps = stored->steps;
    return NN_OK;
}

nn_status nn_trainer_save(nn_trainer *trainer, const char *path) {
    ORI_REQUIRE(trainer);
    ORI_REQUIRE(path);
    if (trainer->stop == NN_STOP_FAILED) {
        return ORI_FAIL(NN_ERROR_STATE, "the trainer failed, and has nothing to resume");
    }
    if (trainer->is_holdout) {
        return ORI_FAIL(NN_ERROR_STATE, "a holdout run cannot be saved as a checkpoint");
    }
    ori_trainer_detect_changes(trainer);
    ORI_TRY(ori_trainer_compute_fingerprint(trainer));
    stored_state values = serialize_state(trainer);
    ori_contents contents = {};
    ori_contents_add_model(&contents, trainer->model);
    ori_contents_add_metadata(&contents, ORI_TRAINER_KEY, trainer->options_text);
    ori_contents_add(&contents, get_state_tensor(&values));
    ori_contents_add(&contents, ori_get_powers_tensor(POWERS, trainer->optimizer));
    if (trainer->method->write_state) {
        trainer->method->write_state(trainer, &contents);
    }
    ori_contents_add_block(&contents, trainer->model, SAVED_WEIGHTS, trainer->saved_weights);
    ori_contents_add_moments(&contents, ORI_TRAINER_PREFIX, trainer->optimizer);
    return ori_contents_save(&contents, path);
}

/* An option that `b` leaves unset matches any value in `a`. */
static bool is_same_option(const ori_spec *a, const ori_spec *b, size_t option) {
    if (!a->nested[option] || !b->nested[option]) {
        return !ori_spec_has(b, option) || a->values[option] == b->values[option];
    }
    a = a->nested[option];
    b = b->nested[option];
    bool same = a->kind == b->kind;
    for (size_t i = 0; same && i < a->kind->option_count; i++) {
        same = is_same_option(a, b, i);
    }
    return same;
}

static nn_status override_options(ori_spec *options, const char *text) {
    ori_spec changes;
    ORI_TRY(ori_spec_parse_list(text, &ori_fit_options, &changes));
    nn_status status = NN_OK;
    for (size_t i = 0; !status && i < ori_fit_options.option_count; i++) {
        if (!changes.given[i]) {
            continue;
        }
        if (i == ORI_FIT_EPOCHS || i == ORI_FIT_PATIENCE || i == ORI_FIT_THREADS ||
            i == ORI_FIT_PROGRESS_EVERY) {
            options->values[i] = changes.values[i];
        } else if (!is_same_option(options, &changes, i)) {
            status =
                ORI_FAIL(NN_ERROR_SPEC,
                         "%s differs from the checkpoint's, and a resumed run cannot change it",
                         ori_fit_options.options[i].key);
        }
    }
    ori_spec_clear(&changes);
    return status;
}

static nn_status read_state(ori_archive *archive, nn_trainer *trainer) {
    stored_state values;
    ori_file_tensor state = get_state_tensor(&values);
    ori_file_tensor powers = ori_get_powers_tensor(POWERS, trainer->optimizer);
    ORI_TRY(ori_archive_read(archive, &state, 0));
    ORI_TRY(ori_archive_read(archive, &powers, 0));
    ORI_TRY(ori_trainer_compute_fingerprint(trainer));
    if (values.fingerprint != (double)trainer->fingerprint) {
        return ORI_FAIL(NN_ERROR_DATA, "the data differs from what the checkpoint was trained on");
    }
    ORI_TRY(ori_archive_read_block(archive, trainer->model, SAVED_WEIGHTS, trainer->saved_weights,
                                   ORI_WEIGHT_LIMIT));
    ORI_TRY(ori_archive_read_moments(archive, ORI_TRAINER_PREFIX, trainer->optimizer));
    ORI_TRY(trainer->method->read_state ? trainer->method->read_state(trainer, archive) : NN_OK);
    ORI_TRY(deserialize_state(&values, trainer));
    return ori_as_file_status(ori_archive_check_unread(archive, nullptr));
}

static nn_status resume_trainer(ori_archive *archive, nn_model *model, const nn_dataset *data,
                                const nn_dataset *validation, const char *changes,
                                nn_trainer **trainer) {
    const char *saved;
    if (ori_archive_get_metadata(archive, ORI_TRAINER_KEY, &saved)) {
        return ORI_FAIL(NN_ERROR_FORMAT, "this is a model, not a checkpoint");
    }
    ori_spec options;
    ORI_TRY(ori_as_file_status(ori_spec_parse_list(saved, &ori_fit_options, &options)));
    nn_status status = override_options(&options, changes);
    if (status) {
        ori_spec_clear(&options);
        return status;
    }
    ORI_TRY(ori_trainer_create(model, data, validation, &options, trainer));
    return read_state(archive, *trainer);
}

nn_status nn_trainer_load(const char *path, const nn_dataset *data, const nn_dataset *validation,
                          const char *options, nn_trainer **trainer) {
    ORI_CALLING_SCOPE;
    ORI_REQUIRE_RESULT(trainer);
    ORI_REQUIRE(path);
    ORI_REQUIRE(data);
    ori_archive archive;
    nn_model *model = nullptr;
    ORI_TRY(ori_prefix_error(path, ori_archive_open(path, true, &archive)));
    nn_status status = ori_archive_read_model(&archive, &model);
    status = status ? status : resume_trainer(&archive, model, data, validation, options, trainer);
    nn_model_destroy(model);
    status = ori_archive_close(&archive, status);
    if (status) {
        nn_trainer_destroy(*trainer);
        *trainer = nullptr;
    }
    return ori_prefix_error(path, status);
}
