/* The short way: learn z = sin(x) * y from samples, save the model, load it and predict.
 * Usage: fit MODEL */
#include <math.h>
#include <stdio.h>

#include <origann/nn.h>

enum {
    SIDE = 40,
    ROWS = SIDE * SIDE
};

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: fit MODEL\n");
        return 2;
    }
    static float inputs[SIDE][SIDE][2];
    static float targets[SIDE][SIDE];
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            float x = inputs[i][j][0] = 0.1F * (float)i;
            float y = inputs[i][j][1] = 25.0F * (float)j;
            targets[i][j] = sinf(x) * y;
        }
    }

    nn_dataset *data = NULL;
    nn_model *model = NULL;
    nn_model *loaded = NULL;
    const float query[2] = {1.234F, 567.0F};
    float answer = 0;
    int failed = nn_dataset_create(inputs, NN_F32, ROWS, 2, 2, &data) ||
                 nn_dataset_set_targets(data, targets, NN_F32, ROWS, 1, 1) ||
                 nn_model_create_for(data, NULL, 42, &model) || nn_fit(model, data, NULL) ||
                 nn_model_save(model, argv[1]) || nn_model_load(argv[1], &loaded) ||
                 nn_predict(loaded, query, 1, 2, 2, &answer, 1);
    if (failed) {
        fprintf(stderr, "%s\n", nn_last_error());
    } else {
        printf("predicted %.1f, true %.1f\n", answer, sinf(query[0]) * query[1]);
    }
    nn_model_destroy(loaded);
    nn_model_destroy(model);
    nn_dataset_destroy(data);
    return failed;
}
