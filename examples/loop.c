/* The four calls: a training loop of one's own, which learns exclusive or. */
#include <stdio.h>

#include <origann/nn.h>

int main(void) {
    const float inputs[4][2] = {{0, 0}, {0, 1}, {1, 0}, {1, 1}};
    const int32_t labels[4] = {0, 1, 1, 0};

    nn_model *model = NULL;
    nn_context *context = NULL;
    nn_loss *loss = NULL;
    nn_optimizer *optimizer = NULL;
    int failed = nn_model_create("input(2) dense(8) tanh dense(1) sigmoid", 42, &model) ||
                 nn_context_create(model, "train(max_batch=4)", &context) ||
                 nn_loss_create("cross_entropy", &loss) ||
                 nn_optimizer_create(model, "adam(lr=0.05)", &optimizer);

    double value = 0;
    for (int step = 0; step < 200 && !failed; step++) {
        failed = nn_forward(context, inputs[0], 4, 2, 2) ||
                 nn_loss_labels(loss, context, labels, 4, &value) || nn_backward(context) ||
                 nn_step(optimizer, context);
    }

    float yes[4] = {0};
    failed = failed || nn_predict(model, inputs[0], 4, 2, 2, yes, 4);
    if (failed) {
        fprintf(stderr, "%s\n", nn_last_error());
    } else {
        printf("loss %.4f, answers %.2f %.2f %.2f %.2f\n", value, yes[0], yes[1], yes[2], yes[3]);
    }
    nn_optimizer_destroy(optimizer);
    nn_loss_destroy(loss);
    nn_context_destroy(context);
    nn_model_destroy(model);
    return failed;
}
