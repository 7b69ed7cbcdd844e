#include "solving.h"

#include <math.h>
#include <stdio.h>

const char *const SOLVERS[ALL_SOLVERS] = {"cg", "bfgs", "lbfgs", "gd"};

const char *with_solver(const char *solver, const char *rest) {
    static char options[256];
    (void)snprintf(options, sizeof options, "optimizer=%s%s", solver, rest);
    return options;
}

solution solve_from(nn_model *model, const nn_dataset *data, const char *options) {
    nn_trainer *trainer = NULL;
    assert_ok(nn_trainer_create(model, data, NULL, options, &trainer));
    assert_ok(nn_trainer_run(trainer, NULL, NULL));
    solution found = {model_of(trainer), nn_trainer_stop_reason(trainer), figure(trainer, "cost"),
                      figure(trainer, "epoch")};
    nn_trainer_destroy(trainer);
    return found;
}

solution solve(const char *spec, const nn_dataset *data, const char *options) {
    nn_model *model = fresh_model(spec);
    solution found = solve_from(model, data, options);
    nn_model_destroy(model);
    return found;
}

void assert_settled(solution found) {
    assert_in_range(found.stop, NN_STOP_CONVERGED, NN_STOP_STALLED);
    assert_true(isfinite(found.cost));
    assert_finite_weights(found.model);
}

sample overlapping_classes(uint64_t seed, size_t rows, size_t columns, size_t classes) {
    sample made = sample_of_classes(seed, rows, columns, classes);
    for (size_t row = 0; row < rows; row += 5) {
        made.labels[row] = (made.labels[row] + 1) % (int32_t)classes;
    }
    assert_ok(nn_dataset_set_labels(made.data, made.labels, rows));
    return made;
}
