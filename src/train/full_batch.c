/* Full-batch training: the cost over all rows as a function of the weights, for optim/solver.h.
 * One iteration of the solver is the trainer's epoch. */
#include "store/model.h"
#include "train/method.h"
#include "train/whiten.h"
#include "util/random.h"

enum {
    MAX_SHARDS = 16,
    SHARD_WORK = 1 << 20,   /* multiply-adds that make a shard worth having */
    SHARD_VALUES = 1 << 21, /* in the gradients of all shards, if there are more than two */
    BLOCK_VALUES = 1 << 16, /* inputs in a block of rows, so that it stays in cache */
    FLOAT_SUM_ROWS = 1024   /* rows summed in float before the sum moves to double */
};

static constexpr double COST_ERROR = 2e-7; /* relative */

/* A fixed range of the rows, which one thread sums. Shards, not threads, fix the order of sums. */
typedef struct row_shard {
    nn_context *context;
    double *gradient; /* laid out as the model's parameters */
    ori_score score;
    nn_status status;
} row_shard;

typedef struct full_batch_state {
    ori_solver solver;
    ori_whitening whitening;
    size_t pass_count;  /* over the data */
    uint64_t signature; /* of the whitening and the frozen layers, which the solver depends on */

    /* The weights are the origin plus the whitening of the solver's x. All are the parameters one
     * after another, in the public layout. `weights` is a workspace, for checkpoints too. */
    double *origin, *weights;
    float *staging;

    row_shard *shards;
    size_t shard_count;
} full_batch_state;

/* What follows the origin in the tensor "trainer.origin". */
enum {
    STORED_PASS_COUNT,
    STORED_SIGNATURE,
    STORED_TRAILER_SIZE
};

static full_batch_state *get_state(const nn_trainer *trainer) {
    return trainer->method_state;
}

static void destroy_state(void *argument) {
    full_batch_state *state = argument;
    for (size_t i = 0; i < state->shard_count; i++) {
        ori_context_free(state->shards[i].context);
        ori_free(state->shards[i].gradient);
    }
    ori_free(state->shards);
    ori_free(state->staging);
    ori_free(state->origin);
    ori_free(state->weights);
    ori_whitening_clear(&state->whitening);
    ori_solver_clear(&state->solver);
    ori_free(state);
}

static double get_solver_option(const nn_trainer *trainer, const char *key) {
    size_t index;
    const ori_spec *spec = trainer->optimizer->spec;
    return ori_kind_has_option(spec->kind, key, &index) ? spec->values[index] : 0;
}

static void flush_gradients(row_shard *shard) {
    nn_context *context = shard->context;
    const float *stored = ori_store_gradients(&context->executor);
    const ori_parameter *parameter;
    for (size_t i = 0; (parameter = ori_model_parameter(context->model, i)); i++) {
        size_t end = ori_has_gradient(&context->executor, parameter)
                         ? parameter->offset + parameter->size
                         : 0;
        for (size_t index = parameter->offset; index < end; index++) {
            shard->gradient[index] += stored[index];
        }
    }
    nn_context_clear_gradients(context);
}

static nn_status sum_shard(const nn_trainer *trainer, size_t index) {
    row_shard *shard = &get_state(trainer)->shards[index];
    nn_context *context = shard->context;
    size_t rows = trainer->training.rows.rows;
    size_t end = rows * (index + 1) / get_state(trainer)->shard_count;
    memset(shard->gradient, 0, ori_get_weights_size(trainer->model) * sizeof(double));
    shard->score = (ori_score){};
    nn_context_clear_gradients(context);
    size_t unflushed = 0;
    for (size_t first = rows * index / get_state(trainer)->shard_count; first < end;) {
        size_t count = ori_min(context->executor.max_batch, end - first);
        ORI_TRY(ori_bound_data_run(&trainer->training, first, count, context, &trainer->loss,
                                   (double)trainer->training_rows * trainer->mean_weight,
                                   ORI_TO_SOLVE, &shard->score));
        ORI_TRY(ori_backward(context));
        first += count;
        unflushed += count;
        if (unflushed >= FLOAT_SUM_ROWS || first == end) {
            flush_gradients(shard);
            unflushed = 0;
        }
    }
    return NN_OK;
}

static void run_shard(const void *job, size_t index, ori_worker *) {
    const nn_trainer *trainer = job;
    get_state(trainer)->shards[index].status = sum_shard(trainer, index);
}

/* Leaves the sums in the first shard. */
static nn_status sum_rows(nn_trainer *trainer) {
    full_batch_state *state = get_state(trainer);
    size_t work = trainer->training.rows.rows * trainer->model->program.work;
    ori_pool *pool = ori_get_pool(trainer->context);
    ori_pool_run(pool, ori_pool_threads(pool, work), state->shard_count, run_shard, trainer);
    state->pass_count++;
    row_shard *total = state->shards;
    double diverged = 0;
    for (size_t i = 0; i < state->shard_count; i++) {
        const row_shard *shard = &state->shards[i];
        if (shard->status == NN_ERROR_DIVERGED) {
            diverged = 1;
        } else if (shard->status) {
            /* A worker's error message stays on its thread, so this thread repeats the shard. */
            return state->shard_count == 1 ? shard->status : sum_shard(trainer, i);
        } else if (i) {
            ori_add_scaled(total->gradient, 1, shard->gradient,
                           ori_get_weights_size(trainer->model));
            ori_score_add(&total->score, &shard->score);
        }
    }
    for (size_t i = 0; i < ori_get_weights_size(trainer->model); i++) {
        diverged = isfinite(total->gradient[i]) ? diverged : 1;
    }
    ori_communicator *communicator = trainer->data->communicator;
    ORI_TRY(ori_all_reduce(communicator, &diverged, NN_F64, 1));
    if (diverged > 0) {
        return NN_ERROR_DIVERGED;
    }
    ORI_TRY(
        ori_all_reduce(communicator, &total->score, NN_F64, sizeof total->score / sizeof(double)));
    return ori_all_reduce(communicator, total->gradient, NN_F64,
                          ori_get_weights_size(trainer->model));
}

/* Calls `visit` with each parameter, and its offset in the solver's vectors. */
typedef void parameter_visitor(nn_trainer *trainer, const ori_parameter *parameter, size_t offset,
                               double *vector);

static void visit_parameters(nn_trainer *trainer, parameter_visitor *visit, double *vector) {
    const ori_graph *graph = ori_get_graph(trainer->model);
    size_t offset = 0;
    for (size_t i = 0; i < graph->parameter_count; i++) {
        const ori_parameter *parameter = graph->parameters[i];
        visit(trainer, parameter, offset, vector);
        offset += ori_parameter_count(parameter);
    }
}

static void get_weights(nn_trainer *trainer, const ori_parameter *parameter, size_t offset,
                        double *weights) {
    size_t count = ori_parameter_count(parameter);
    ori_parameter_read(parameter, trainer->model->program.weights, 0, count,
                       get_state(trainer)->staging);
    for (size_t i = 0; i < count; i++) {
        weights[offset + i] = get_state(trainer)->staging[i];
    }
}

static void set_weights(nn_trainer *trainer, const ori_parameter *parameter, size_t offset,
                        double *weights) {
    size_t count = parameter->is_frozen ? 0 : ori_parameter_count(parameter);
    for (size_t i = 0; i < count; i++) {
        get_state(trainer)->staging[i] = (float)weights[offset + i];
    }
    ori_parameter_write(parameter, trainer->model->program.weights, 0, count,
                        get_state(trainer)->staging);
}

/* Adds the penalty's gradient too, and leaves only penalised values in the solver's `weights`. */
static void get_gradient(nn_trainer *trainer, const ori_parameter *parameter, size_t offset,
                         double *gradient) {
    double *weights = get_state(trainer)->weights + offset;
    double l2 = get_solver_option(trainer, "l2");
    bool penalised = parameter->layout.rank > 1 && !parameter->is_frozen;
    ori_parameter_read_doubles(parameter, get_state(trainer)->shards[0].gradient,
                               gradient + offset);
    for (size_t i = 0; i < ori_parameter_count(parameter); i++) {
        weights[i] = penalised ? weights[i] : 0;
        gradient[offset + i] += l2 * weights[i];
    }
}

static nn_status evaluate_objective(void *user, const double *x, double *cost, double *gradient) {
    nn_trainer *trainer = user;
    full_batch_state *state = get_state(trainer);
    size_t size = state->solver.objective.size;
    double *weights = memcpy(state->weights, x, size * sizeof *x);
    ori_whitening_to_weights(&state->whitening, weights);
    ori_add_scaled(weights, 1, state->origin, size);
    *cost = INFINITY;
    for (size_t i = 0; i < size; i++) {
        if (!(fabs(weights[i]) <= ORI_WEIGHT_LIMIT)) {
            return NN_OK;
        }
    }
    visit_parameters(trainer, set_weights, weights);
    ori_model_touch(trainer->model);
    nn_status status = sum_rows(trainer);
    if (status) {
        return status == NN_ERROR_DIVERGED ? NN_OK : status;
    }
    trainer->state.running = state->shards[0].score;
    visit_parameters(trainer, get_gradient, gradient);
    ori_whitening_to_gradient(&state->whitening, gradient);
    *cost = trainer->state.running.scaled / trainer->state.running.weight +
            get_solver_option(trainer, "l2") / 2 * ori_inner_product(weights, weights, size);
    return NN_OK;
}

/* The signature changes when a layer is frozen, or a run resumes on a CPU that rounds differently.
 */
static void invalidate_state(nn_trainer *trainer, bool weights_changed) {
    full_batch_state *state = get_state(trainer);
    uint64_t signature = 0;
    const ori_architecture *architecture = &trainer->model->architecture;
    for (size_t i = 0, layer = 0; i < architecture->rng_count; i++) { /* as format 1 fixes it */
        layer += layer + 1 < architecture->top_level_count &&
                 i == architecture->top_level[layer + 1]->rng_index;
        signature = ori_random_branch(signature, architecture->top_level[layer]->is_frozen);
    }
    signature = ori_random_branch(signature, state->whitening.signature) >> 11; /* fits a double */
    if (weights_changed || signature != state->signature) {
        state->signature = signature;
        state->solver.state = (ori_solver_state){};
    }
}

static nn_status run_epoch(nn_trainer *trainer) {
    invalidate_state(trainer, false);
    ori_solver *solver = &get_state(trainer)->solver;
    if (solver->state.iteration_count == 0) {
        visit_parameters(trainer, get_weights, get_state(trainer)->origin);
        memset(solver->vectors, 0, solver->objective.size * sizeof(double));
    }
    ORI_TRY(ori_solver_iterate(solver, get_solver_option(trainer, "lr"),
                               get_solver_option(trainer, "tolerance")));
    trainer->optimizer->steps++;
    trainer->model->steps++;
    return NN_OK;
}

static nn_status create_shards(const nn_trainer *trainer, full_batch_state *state) {
    const nn_model *model = trainer->model;
    size_t rows = trainer->training.rows.rows;
    size_t count = 1;
    while (!trainer->data->fill /* which only the caller's thread may call */ &&
           2 * count <= ori_min(MAX_SHARDS, rows) &&
           rows * model->program.work >= 2 * count * SHARD_WORK &&
           (count == 1 || 2 * count * ori_get_weights_size(model) <= SHARD_VALUES)) {
        count *= 2;
    }
    ORI_TRY(ORI_NEW(state->shards, count));
    state->shard_count = count;
    size_t min_block_rows = model->architecture.top_level[0]->output->shape.channels == 1
                                ? 8
                                : 32; /* BLAS needs more rows to be fast */
    size_t block = ori_min(ori_divide_round_up(rows, count),
                           ori_max(min_block_rows, BLOCK_VALUES / model->inputs));
    for (size_t i = 0; i < count; i++) {
        ORI_TRY(ORI_NEW(state->shards[i].gradient, ori_get_weights_size(model)));
        ORI_TRY(ori_context_create(
            model,
            (ori_context_options){ori_choose_batch_size(model, block), 1, ORI_TRAIN,
                                  .pool_owner = count == 1 ? trainer->context : nullptr},
            &state->shards[i].context));
    }
    return NN_OK;
}

static nn_status create_state(nn_trainer *trainer, bool is_fresh) {
    nn_model *model = trainer->model;
    size_t size = 0;
    for (size_t i = 0; i < nn_model_parameters(model); i++) {
        size += ori_parameter_count(ori_model_parameter(model, i));
    }
    full_batch_state *state;
    ORI_TRY(ORI_NEW(state, 1));
    trainer->method_state = state;
    ori_method method = trainer->optimizer->kind->method;
    ORI_TRY(ori_solver_init(method, (ori_objective){size, evaluate_objective, trainer, COST_ERROR},
                            (size_t)get_solver_option(trainer, "memory"), &state->solver));
    ORI_TRY(ORI_NEW(state->origin, size));
    ORI_TRY(ORI_NEW(state->weights, size + STORED_TRAILER_SIZE));
    ORI_TRY(ORI_NEW(state->staging, size));
    ORI_TRY(create_shards(trainer, state));
    if (method != ORI_GD) {
        /* Near a good fit, most rows are classed with confidence and add little curvature. */
        double curvature = trainer->loss.kind->on_logits ? 0.02 : 2 / (double)model->width;
        ORI_TRY(ori_whitening_fit(model, &trainer->context->executor.backend,
                                  &trainer->training.rows,
                                  get_solver_option(trainer, "l2") / curvature, &state->whitening));
    }
    if (is_fresh && ori_model_is_linear(model)) { /* the cost is convex */
        memset(model->program.weights, 0, ori_get_weights_size(model) * sizeof(float));
    }
    return NN_OK;
}

/* Each shard has a context of its own, so the trainer's only validates. */
static ori_context_options choose_context_options(const nn_trainer *trainer) {
    const nn_model *model = trainer->model;
    return (ori_context_options){
        ori_choose_batch_size(model, trainer->validation.rows.rows),
        ori_trainer_get_option(trainer, ORI_FIT_THREADS),
        .min_useful_threads = ori_useful_threads(trainer->training_rows * model->program.work)};
}

/* A new rate or tolerance may allow further progress. */
static nn_status set_option(nn_trainer *trainer, const char *key, double value) {
    if (key && (strcmp(key, "l2") == 0 || strcmp(key, "memory") == 0)) {
        return ORI_FAIL(NN_ERROR_STATE, "a solver's %s cannot change; make a new trainer", key);
    }
    ORI_TRY(ori_trainer_set_option(trainer, key, value));
    ori_solver_state *solver_state = &get_state(trainer)->solver.state;
    solver_state->stop = NN_STOP_NONE;
    solver_state->small_step_count = solver_state->stall_count = 0;
    return NN_OK;
}

static nn_stop get_stop_reason(const nn_trainer *trainer) {
    return get_state(trainer)->solver.state.stop;
}

static nn_status check_result(const nn_trainer *trainer) {
    return ori_solver_check_decrease(&get_state(trainer)->solver);
}

static void get_statistics(const nn_trainer *trainer, double *cost, size_t *pass_count) {
    *cost = get_state(trainer)->solver.state.cost;
    *pass_count = get_state(trainer)->pass_count;
}

static ori_file_tensor get_origin_tensor(const full_batch_state *state) {
    return ori_make_doubles_tensor(ORI_TRAINER_PREFIX "origin", state->weights,
                                   state->solver.objective.size + STORED_TRAILER_SIZE);
}

static ori_file_tensor get_solver_tensor(const full_batch_state *state) {
    return ori_make_doubles_tensor(ORI_TRAINER_PREFIX "solver", state->solver.serialized,
                                   state->solver.serialized_size);
}

static void write_state(nn_trainer *trainer, ori_contents *contents) {
    full_batch_state *state = get_state(trainer);
    size_t size = state->solver.objective.size;
    memcpy(state->weights, state->origin, size * sizeof(double));
    state->weights[size + STORED_PASS_COUNT] = (double)state->pass_count;
    state->weights[size + STORED_SIGNATURE] = (double)state->signature;
    ori_solver_serialize(&state->solver);
    ori_contents_add(contents, get_origin_tensor(state));
    ori_contents_add(contents, get_solver_tensor(state));
}

static nn_status read_state(nn_trainer *trainer, ori_archive *archive) {
    full_batch_state *state = get_state(trainer);
    ori_file_tensor origin = get_origin_tensor(state);
    ori_file_tensor solver = get_solver_tensor(state);
    ORI_TRY(ori_archive_read(archive, &origin, 0));
    ORI_TRY(ori_archive_read(archive, &solver, 0));
    size_t size = state->solver.objective.size;
    const double *trailer = state->weights + size;
    bool is_valid = ori_solver_deserialize(&state->solver) &&
                    ori_is_count(trailer[STORED_PASS_COUNT], ORI_MAX_STORED_COUNT) &&
                    ori_is_count(trailer[STORED_SIGNATURE], ORI_MAX_STORED_COUNT);
    for (size_t i = 0; i < size; i++) {
        state->origin[i] = state->weights[i];
        is_valid = is_valid && isfinite(state->origin[i]);
    }
    ORI_TRY(ori_check_state_range(is_valid));
    state->pass_count = (size_t)trailer[STORED_PASS_COUNT];
    state->signature = (uint64_t)trailer[STORED_SIGNATURE];
    return NN_OK;
}

const ori_training_method ori_full_batch_method = {
    .choose_context_options = choose_context_options,
    .run_epoch = run_epoch,
    .create_state = create_state,
    .destroy_state = destroy_state,
    .invalidate_state = invalidate_state,
    .set_option = set_option,
    .get_stop_reason = get_stop_reason,
    .check_result = check_result,
    .get_statistics = get_statistics,
    .write_state = write_state,
    .read_state = read_state,
};
