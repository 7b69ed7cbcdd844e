/* The progress callback. */
#include "host/callback.h"
#include "train/trainer.h"

nn_status ori_trainer_report_progress(nn_trainer *trainer, nn_event event) {
    double cancel_count = 0;
    if (trainer->run.progress) {
        ORI_HOST_SCOPE;
        cancel_count = trainer->run.progress(trainer, event, trainer->run.user) != 0;
    }
    ORI_TRY(ori_all_reduce(trainer->data->communicator, &cancel_count, NN_F64, 1));
    trainer->run.is_cancelled = cancel_count > 0;
    return NN_OK;
}
