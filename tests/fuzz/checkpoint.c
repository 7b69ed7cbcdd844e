/* Checkpoints of runs on the rows that data_for makes. */
#include "models.h"

/* A checkpoint of the resumed run must load too. */
static bool resume(const char *path, const nn_dataset *data) {
    nn_trainer *trainer = NULL;
    nn_trainer *again = NULL;
    bool ran =
        MAKES(trainer, nn_trainer_load(path, data, NULL, NULL, &trainer)) && train_briefly(trainer);
    if (ran) {
        REQUIRE(SUCCEEDS(nn_trainer_save(trainer, scratch_path(1))));
        REQUIRE(MAKES(again, nn_trainer_load(scratch_path(1), data, NULL, "epochs=9", &again)) ||
                memory_was_refused);
    }
    nn_trainer_destroy(again);
    nn_trainer_destroy(trainer);
    return ran;
}

bool try_input(char *bytes, size_t size) {
    json_decref(mend_file(bytes, size));
    nn_model *model = NULL;
    bool taken = MAKES(model, nn_model_load_memory(bytes, size, &model)) && is_small(model);
    if (taken) {
        nn_dataset *data = data_for(model);
        taken = resume(scratch_file(0, bytes, size), data);
        nn_dataset_destroy(data);
    }
    nn_model_destroy(model);
    return taken;
}
