/* How much work a batch takes, and how it divides among 16 cores. The tests count the multiply-adds
 * of each loop of tasks, and do not run the products. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernel/gemm/blas.h"
#include "support/support.h"
#include "util/pool.h"

#define BLOCK(filters)                                                                             \
    "residual(conv2d(" filters ", padding=1, bias=false) batch_norm relu conv2d(" filters          \
    ", padding=1, bias=false) batch_norm) relu "
#define STAGE(filters)                                                                             \
    "residual(conv2d(" filters                                                                     \
    ", stride=2, padding=1, bias=false) batch_norm relu conv2d(" filters                           \
    ", padding=1, bias=false) batch_norm, conv2d(" filters                                         \
    ", kernel=1, stride=2, bias=false) batch_norm) relu " BLOCK(filters)

// clang-format off
static const char RESNET_18[] =
    "input(224x224x3) conv2d(64, kernel=7, stride=2, padding=3, bias=false) batch_norm relu "
    "max_pool(3, stride=2, padding=1) " BLOCK("64") BLOCK("64") STAGE("128") STAGE("256")
    STAGE("512") "global_avg_pool dense(1000) softmax";
// clang-format on

static constexpr size_t CORE_COUNT = 16;
static constexpr size_t PIXEL_VALUES = (size_t)224 * 224 * 3;
static constexpr size_t TRAINING_ROWS = 32;

static size_t task_count; /* of the running loop, or 0 outside any */
static double total_work, parallel_work;

__typeof__(sched_getaffinity) __wrap_sched_getaffinity;
__typeof__(ori_pool_run) __wrap_ori_pool_run, __real_ori_pool_run;
__typeof__(ori_get_kernels) __wrap_ori_get_kernels, __real_ori_get_kernels;
__typeof__(ori_blas_multiply) __wrap_ori_blas_multiply;

int __wrap_sched_getaffinity(pid_t, size_t size, cpu_set_t *cores) {
    CPU_ZERO_S(size, cores);
    for (size_t core = 0; core < CORE_COUNT; core++) {
        CPU_SET_S(core, size, cores);
    }
    return 0;
}

ori_absmax __wrap_ori_pool_run(ori_pool *pool, size_t threads, size_t count, ori_pool_task *task,
                               const void *job) {
    size_t outer_count = task_count;
    task_count = threads > 1 ? count : outer_count;
    ori_absmax absmax = __real_ori_pool_run(pool, 1, count, task, job);
    task_count = outer_count;
    return absmax;
}

void __wrap_ori_blas_multiply(const ori_matrix *a, bool, const float *, size_t, const ori_matrix *c,
                              bool) {
    double work = (double)(a->rows * a->columns * c->columns);
    total_work += work;
    parallel_work += task_count >= CORE_COUNT ? work : 0;
}

const ori_kernels *__wrap_ori_get_kernels(void) {
    static ori_kernels counting;
    counting = *__real_ori_get_kernels();
    counting.multiply_tile = __wrap_ori_blas_multiply;
    return &counting;
}

static void assert_work_is_parallel(const char *context_spec, size_t rows, double min_work) {
    nn_model *model = nullptr;
    nn_context *context = nullptr;
    nn_loss *loss = nullptr;
    nn_optimizer *optimizer = nullptr;
    float *images = calloc(rows * PIXEL_VALUES, sizeof *images);
    assert_ok(nn_model_create(RESNET_18, 1, &model));
    assert_ok(nn_context_create(model, context_spec, &context));
    total_work = parallel_work = 0;
    assert_ok(nn_forward(context, images, rows, PIXEL_VALUES, PIXEL_VALUES));
    if (rows == TRAINING_ROWS) {
        assert_ok(nn_loss_create("cross_entropy", &loss));
        assert_ok(nn_optimizer_create(model, "sgd", &optimizer));
        assert_ok(nn_loss_labels(loss, context, (int32_t[TRAINING_ROWS]){}, rows, nullptr));
        assert_ok(nn_backward(context));
        assert_ok(nn_step(optimizer, context));
    }
    print_message("%.1f%% of %.3g multiply-adds\n", 100 * parallel_work / total_work, total_work);
    assert_true(total_work > min_work);
    assert_true(parallel_work >= 0.95 * total_work);
    nn_optimizer_destroy(optimizer);
    nn_loss_destroy(loss);
    nn_context_destroy(context);
    nn_model_destroy(model);
    free(images);
}

static void one_image_divides_into_16_tasks(void **) {
    assert_work_is_parallel("predict(max_batch=1, threads=16)", 1, 9e8);
}

static void a_training_batch_divides_into_16_tasks(void **) {
    assert_work_is_parallel("train(max_batch=32, threads=16)", TRAINING_ROWS, 8e10);
}

static double count_work_of_12_tokens(const char *input, size_t steps) {
    char spec[256];
    (void)snprintf(spec, sizeof spec,
                   "%s embedding(64, count=9) positions residual(layer_norm attention(4)) "
                   "conv1d(32, padding=same) lstm(32, output=all) global_avg_pool dense(2)",
                   input);
    constexpr size_t ROW_COUNT = 4;
    float tokens[ROW_COUNT][256] = {};
    float outputs[ROW_COUNT * 2];
    for (size_t i = 0; i < ROW_COUNT * 12; i++) {
        tokens[i / 12][i % 12] = 1;
    }
    nn_model *model = nullptr;
    assert_ok(nn_model_create(spec, 1, &model));
    total_work = 0;
    assert_ok(nn_predict(model, *tokens, ROW_COUNT, steps, 256, outputs, COUNT(outputs)));
    nn_model_destroy(model);
    return total_work;
}

static void padding_steps_take_no_work(void **) {
    double expected = count_work_of_12_tokens("input(12, padding=0)", 12);
    assert_true(expected > 1e6);
    assert_close(count_work_of_12_tokens("input(256, padding=0)", 256) / expected, 1, 0.05);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padding_steps_take_no_work),
        cmocka_unit_test(one_image_divides_into_16_tasks),
        cmocka_unit_test(a_training_batch_divides_into_16_tasks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
