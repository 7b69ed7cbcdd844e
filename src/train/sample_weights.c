/* The class weights and the mean sample weight of a trainer. */
#include "train/trainer.h"

typedef struct weight_sum_job {
    const nn_model *model;
    const nn_dataset *data;
    ori_sequences sequences; /* with no steps, unless padding shortens the output */
    double total;
} weight_sum_job;

/* Adds the weights of the positions that count. */
static nn_status add_weights(void *argument, const ori_source *source, size_t rows) {
    weight_sum_job *job = argument;
    const nn_dataset *data = job->data;
    size_t positions = ori_output_positions(job->model);
    for (size_t i = 0; i < rows; i++) {
        size_t row = ori_source_number(source, i);
        if (job->sequences.steps) {
            size_t length =
                ori_min(job->sequences.steps, ori_sequence_length(&job->sequences, source, i));
            positions = ori_output_length(job->model, length);
        }
        double weight = data->labels ? 0 : (double)positions;
        for (size_t k = 0; data->labels && k < positions; k++) {
            int32_t label = data->labels[row * data->positions + k];
            weight += label < 0 ? 0 : data->class_weights ? data->class_weights[label] : 1;
        }
        job->total += ori_row_weight(data, row) * weight;
    }
    return NN_OK;
}

/* Batches are divided by their expected weight, not their own, so that a weight means the same at
 * any batch size. */
nn_status ori_trainer_compute_weights(nn_trainer *trainer) {
    const nn_dataset *data = trainer->data;
    const ori_bound_data *training = &trainer->training;
    if (data->class_weights) {
        trainer->loss.classes = trainer->model->classes.count;
        ORI_TRY(ORI_NEW(trainer->loss.class_weights, trainer->loss.classes));
        for (size_t i = 0; i < trainer->loss.classes; i++) {
            trainer->loss.class_weights[i] = 1;
        }
        for (size_t i = 0; i < data->classes.count; i++) {
            size_t class = training->classes ? (size_t)training->classes[i] : i;
            if (class <
                trainer->loss.classes) { /* a class with no rows may be none of the model's */
                trainer->loss.class_weights[class] = data->class_weights[i];
            }
        }
    }
    weight_sum_job job = {trainer->model, data,
                          ori_get_sequences(ori_get_graph(trainer->model)->inputs, data->lengths)};
    if (training->positions > 1 && ori_has_padding(&job.sequences)) {
        ORI_TRY(ori_visit_rows(&training->rows, add_weights, &job));
    } else {
        job.sequences.steps = 0;
        ORI_TRY(
            add_weights(&job, &(ori_source){.order = training->rows.order}, training->rows.rows));
    }
    ORI_TRY(ori_all_reduce(data->communicator, &job.total, NN_F64, 1));
    trainer->mean_weight = job.total / (double)trainer->training_rows;
    return job.total > 0 ? NN_OK : ORI_FAIL(NN_ERROR_DATA, "every training row has a weight of 0");
}
