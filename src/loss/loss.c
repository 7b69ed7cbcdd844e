#include "loss/loss.h"

static const ori_kind *const kinds[] = {&ori_mse.kind, &ori_mae.kind, &ori_huber.kind,
                                        &ori_cross_entropy.kind};

const ori_family ori_losses = {"loss", ORI_TABLE(kinds)};

nn_loss ori_loss_from(const ori_spec *spec) {
    return (nn_loss){(const ori_loss_kind *)spec->kind, *spec};
}

nn_status nn_loss_create(const char *spec, nn_loss **loss) {
    ORI_REQUIRE_RESULT(loss);
    ORI_REQUIRE(spec);
    ori_spec parsed;
    ORI_TRY(ori_spec_parse(spec, &ori_losses, &parsed));
    ORI_TRY(ORI_NEW(*loss, 1));
    **loss = ori_loss_from(&parsed);
    return NN_OK;
}

void nn_loss_destroy(nn_loss *loss) {
    if (loss) {
        ori_free(loss->class_weights);
        ori_free(loss);
    }
}

nn_status nn_loss_set_class_weights(nn_loss *loss, const float *weights, size_t classes) {
    ORI_REQUIRE(loss);
    ORI_TRY(ori_copy_weights(weights, classes, "class", &loss->class_weights));
    loss->classes = classes;
    return NN_OK;
}
