/* What is in this image? A convolutional network learns to name grey images. */
#include "recipe.h"

/* Each convolution finds patterns in 3 x 3 patches, and pooling halves the height and the width. */
#define NETWORK                                                                                    \
    "conv2d(32, padding=same) max_pool batch_norm relu "                                           \
    "conv2d(32, padding=same) batch_norm relu "                                                    \
    "conv2d(64, padding=same) max_pool batch_norm relu "                                           \
    "flatten dropout(0.3) dense(128) batch_norm relu dense softmax"
#define OPTIONS                                                                                    \
    "epochs=12, batch=128, validation=0, threads=0, loss=cross_entropy(label_smoothing=0.1), "     \
    "optimizer=adamw(lr=0.004, weight_decay=0.1, schedule=linear(warmup_share=0.1))"

static int show_progress(nn_trainer *trainer, nn_event event, void *user) {
    (void)user;
    double epoch = 0;
    double loss = 0;
    if (event == NN_EVENT_EPOCH) {
        must(nn_trainer_get(trainer, "epoch", &epoch));
        must(nn_trainer_get(trainer, "loss", &loss));
        fprintf(stderr, "epoch %.0f, training loss %.4f\n", epoch, loss);
    }
    return 0;
}

int main(int argc, char **argv) {
    nn_dataset *train = NULL;
    nn_dataset *test = NULL;
    read_images(argc, argv, &train, &test);

    nn_model *linear = fit(train, "dense softmax", "epochs=10, batch=128, threads=0");
    printf("linear: accuracy %.2f%%\n", 100 * score(linear, test, "accuracy"));

    /* The data set knows the height and width of its images, so the spec needs no `input`. */
    nn_model *network = NULL;
    nn_trainer *trainer = NULL;
    must(nn_model_create_for(train, NETWORK, 0, &network));
    must(nn_trainer_create(network, train, NULL, OPTIONS, &trainer));
    must(nn_trainer_run(trainer, show_progress, NULL));
    printf("network: accuracy %.2f%%\n", 100 * score(network, test, "accuracy"));

    nn_trainer_destroy(trainer);
    nn_model_destroy(network);
    nn_model_destroy(linear);
    nn_dataset_destroy(test);
    nn_dataset_destroy(train);
    return 0;
}
