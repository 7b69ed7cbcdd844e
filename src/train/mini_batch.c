/* Mini-batch training: one optimizer step for each batch of the shuffled rows. */
#include "train/method.h"

static constexpr size_t MAX_PASS_ROWS = 1024; /* a larger batch accumulates over several passes */

static ori_context_options choose_context_options(const nn_trainer *trainer) {
    size_t batch_size = ori_trainer_get_option(trainer, ORI_FIT_BATCH);
    batch_size = batch_size ? ori_min(batch_size, trainer->training_rows) : trainer->training_rows;
    return (ori_context_options){batch_size <= MAX_PASS_ROWS
                                     ? batch_size
                                     : ori_choose_batch_size(trainer->model, batch_size),
                                 ori_trainer_get_option(trainer, ORI_FIT_THREADS), ORI_TRAIN,
                                 ori_trainer_get_option(trainer, ORI_FIT_SEED)};
}

/* Sums a step's gradients, their bound and its score over the ranks. */
static nn_status all_reduce_step(nn_trainer *trainer, ori_score *score) {
    ori_executor *executor = &trainer->context->executor;
    struct {
        ori_score score;
        double bound;
    } sums = {*score, executor->extras->gradients.bound};
    ORI_TRY(ori_all_reduce_gradients(executor));
    ORI_TRY(
        ori_all_reduce(trainer->data->communicator, &sums, NN_F64, sizeof sums / sizeof(double)));
    *score = sums.score;
    executor->extras->gradients.bound = sums.bound;
    return NN_OK;
}

/* Trains on the epoch's next `rows` rows. This rank's start at `*local_position` of its shard. */
static nn_status take_step(nn_trainer *trainer, size_t rows, size_t *local_position) {
    nn_context *context = trainer->context;
    double divisor = (double)rows * trainer->mean_weight;
    ori_score score = {};
    for (size_t offset = 0; offset < rows; offset += context->executor.max_batch) {
        size_t count =
            ori_trainer_count_local_rows(trainer, trainer->state.position + offset,
                                         ori_min(context->executor.max_batch, rows - offset));
        if (count) {
            ORI_TRY(ori_bound_data_run(&trainer->training, *local_position, count, context,
                                       &trainer->loss, divisor, ORI_TO_TRAIN, &score));
            ORI_TRY(ori_backward(context));
        } else {
            ori_executor_skip_batch(&context->executor);
        }
        *local_position += count;
    }
    ORI_TRY(trainer->data->communicator ? all_reduce_step(trainer, &score) : NN_OK);
    ori_score_add(&trainer->state.running, &score);
    return ori_optimizer_step(trainer->optimizer, context);
}

static nn_status run_epoch(nn_trainer *trainer) {
    ori_trainer_state *state = &trainer->state;
    size_t rows = trainer->training_rows;
    size_t step_rows = ori_count_step_rows(&trainer->options, rows);
    size_t interval = ori_trainer_get_option(trainer, ORI_FIT_PROGRESS_EVERY);
    size_t steps_until_report = interval - (size_t)trainer->optimizer->steps % interval;
    if (state->position == 0) {
        state->running = (ori_score){};
    }
    ori_trainer_shuffle_rows(trainer);
    size_t local_position = ori_trainer_count_local_rows(trainer, 0, state->position);
    while (state->position < rows && !trainer->run.is_cancelled) {
        size_t count = ori_min(step_rows, rows - state->position);
        ORI_TRY(take_step(trainer, count, &local_position));
        state->position += count;
        if (--steps_until_report == 0) {
            steps_until_report = interval;
            ORI_TRY(ori_trainer_report_progress(trainer, NN_EVENT_STEPS));
        }
    }
    return NN_OK;
}

const ori_training_method ori_mini_batch_method = {choose_context_options, run_epoch};
