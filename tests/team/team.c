#include "team/team.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct meeting {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t arrived, round;
    bool broken; /* a rank has left, or brought another kind of array */
    void *values[MOST_RANKS];
    size_t count;
    nn_type type;
} meeting;

static size_t class_of(size_t row) {
    return row * CLASSES / ROWS;
}

float problem_input(const problem *posed, size_t row, size_t column) {
    uint64_t seed = 1000 * row + column + 1;
    double noise = random_between(&seed, -1, 1);
    if (posed->ids) {
        return row == ROWS - 1 ? 11 : (float)(1 + 2 * class_of(row) + random_size(&seed, 0, 3));
    }
    return (float)((double)(column + 1) * (5 + noise + 0.7 * (column % CLASSES == class_of(row))));
}

static void set_truth(const problem *posed, size_t first, size_t rows, nn_dataset *data) {
    int32_t indexes[ROWS];
    int32_t positions[ROWS * COLUMNS];
    double numbers[ROWS];
    const char *texts[ROWS];
    for (size_t i = 0; i < rows; i++) {
        size_t class = class_of(first + i);
        indexes[i] = (int32_t)class;
        numbers[i] = (const double[]){10, -2.5, 9}[class];
        texts[i] = (const char *[]){"zebra", "\xc3\xa9lan", "ant"}[class];
        for (size_t k = 0; k < COLUMNS; k++) {
            positions[i * COLUMNS + k] = k > 4 + (first + i) % 8 ? -1 : (int32_t)(class + k % 2);
        }
    }
    assert_ok(posed->truth == INDEXES   ? nn_dataset_set_labels(data, indexes, rows)
              : posed->truth == NUMBERS ? nn_dataset_set_label_numbers(data, numbers, rows)
              : posed->truth == TEXTS   ? nn_dataset_set_label_names(data, texts, rows)
              : posed->truth == TARGETS
                  ? nn_dataset_set_targets(data, numbers, NN_F64, rows, 1, 1)
                  : nn_dataset_set_position_labels(data, positions, rows, COLUMNS));
}

nn_dataset *problem_rows(const problem *posed, size_t first, size_t end, nn_fill fill,
                         void *owner) {
    size_t rows = end - first;
    float inputs[ROWS * COLUMNS];
    float weights[ROWS];
    size_t lengths[ROWS];
    for (size_t i = 0; i < rows; i++) {
        for (size_t k = 0; k < COLUMNS; k++) {
            inputs[i * COLUMNS + k] = problem_input(posed, first + i, k);
        }
        weights[i] = (float)((first + i + 1) % 4);
        lengths[i] = 1 + (first + i) % 6;
    }
    nn_dataset *data;
    assert_ok(fill ? nn_dataset_from_callback(fill, NN_F32, rows, COLUMNS, NULL, owner, &data)
                   : nn_dataset_create(inputs, NN_F32, rows, COLUMNS, COLUMNS, &data));
    set_truth(posed, first, rows, data);
    assert_ok(posed->weights ? nn_dataset_set_row_weights(data, weights, rows) : NN_OK);
    assert_ok(posed->lengths ? nn_dataset_set_lengths(data, lengths, rows) : NN_OK);
    assert_ok(nn_dataset_set_block(data, posed->block));
    return data;
}

static void add_up(const meeting *room, size_t ranks) {
    size_t size = room->type == NN_F32 ? sizeof(float) : sizeof(double);
    for (size_t rank = 1; rank < ranks; rank++) {
        for (size_t i = 0; i < room->count; i++) {
            if (room->type == NN_F32) {
                ((float *)room->values[0])[i] += ((float *)room->values[rank])[i];
            } else {
                ((double *)room->values[0])[i] += ((double *)room->values[rank])[i];
            }
        }
    }
    for (size_t rank = 1; rank < ranks; rank++) {
        memcpy(room->values[rank], room->values[0], room->count * size);
    }
}

static int sum(void *values, nn_type type, size_t count, void *user) {
    member *own = user;
    meeting *room = own->team->meeting;
    if (++own->sums == own->failing_sum) {
        return 7;
    }
    pthread_mutex_lock(&room->lock);
    size_t round = room->round;
    room->broken |= room->arrived && (room->count != count || room->type != type);
    room->values[own->rank] = values;
    room->count = count;
    room->type = type;
    if (!room->broken && ++room->arrived == own->team->ranks) {
        add_up(room, own->team->ranks);
        room->arrived = 0;
        room->round++;
    }
    pthread_cond_broadcast(&room->changed);
    while (round == room->round && !room->broken) {
        pthread_cond_wait(&room->changed, &room->lock);
    }
    int failure = round == room->round ? 99 : 0;
    pthread_mutex_unlock(&room->lock);
    return failure;
}

static int watch(nn_trainer *trainer, nn_event event, void *user) {
    const member *own = user;
    double step = 0;
    (void)event;
    return own->cancel_at && !nn_trainer_get(trainer, "step", &step) &&
           step >= (double)own->cancel_at;
}

static nn_status set_up(member *own) {
    size_t ranks = own->team->ranks;
    nn_status status = ranks > 1 ? nn_dataset_join(own->data, own->rank, ranks, sum, own) : NN_OK;
    if (!status && ranks > 1 && own->validation) {
        status = nn_dataset_join(own->validation, own->rank, ranks, sum, own);
    }
    if (!status && own->posed.weights && own->posed.truth == INDEXES) {
        status = nn_dataset_set_class_weights(own->data, (float[]){1, 3, 0.5f}, CLASSES);
    }
    if (own->load) {
        status = status
                     ? status
                     : nn_trainer_load(own->load, own->data, own->validation, NULL, &own->trainer);
        return status ? status : nn_trainer_share_model(own->trainer, &own->model);
    }
    status =
        status ? status : nn_model_create_for(own->data, own->posed.spec, own->seed, &own->model);
    return status ? status
                  : nn_trainer_create(own->model, own->data, own->validation, own->posed.options,
                                      &own->trainer);
}

static void *work(void *argument) {
    member *own = argument;
    nn_status status = set_up(own);
    status = status ? status : nn_trainer_run(own->trainer, watch, own);
    own->status = status || !own->save ? status : nn_trainer_save(own->trainer, own->save);
    snprintf(own->message, sizeof own->message, "%s", own->status ? nn_last_error() : "");
    meeting *room = own->team->meeting;
    pthread_mutex_lock(&room->lock);
    room->broken = true;
    pthread_cond_broadcast(&room->changed);
    pthread_mutex_unlock(&room->lock);
    return NULL;
}

team team_of(problem posed, const size_t *cuts) {
    team all = {0};
    do {
        assert_true(all.ranks < MOST_RANKS);
        all.members[all.ranks].posed = posed;
        all.cuts[++all.ranks] = *cuts ? *cuts : ROWS;
    } while (*cuts++);
    return all;
}

void team_run(team *all) {
    meeting room = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_t threads[MOST_RANKS];
    assert_true(all->ranks <= MOST_RANKS);
    all->meeting = &room;
    for (size_t rank = 0; rank < all->ranks; rank++) {
        member *own = &all->members[rank];
        own->team = all;
        own->rank = rank;
        own->data = problem_rows(&own->posed, all->cuts[rank], all->cuts[rank + 1], NULL, NULL);
        if (own->posed.validation_set) {
            own->validation = problem_rows(&own->posed, 20 + 50 * rank / all->ranks,
                                           20 + 50 * (rank + 1) / all->ranks, NULL, NULL);
        }
    }
    size_t ranks = all->ranks;
    for (size_t rank = 0; rank < ranks; rank++) {
        assert_int_equal(pthread_create(&threads[rank], NULL, work, &all->members[rank]), 0);
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        pthread_join(threads[rank], NULL);
    }
    all->meeting = NULL;
}

void team_train(team *all) {
    team_run(all);
    bool failed = false;
    for (size_t rank = 0; rank < all->ranks; rank++) {
        const member *own = &all->members[rank];
        if (own->status) {
            print_error("%s; %s; rank %zu of %zu: %s\n", own->posed.spec, own->posed.options, rank,
                        all->ranks, own->message);
            failed = true;
        }
    }
    assert_false(failed);
    for (size_t rank = 1; rank < all->ranks; rank++) {
        assert_same_model(all->members[0].model, all->members[rank].model);
    }
}

void team_free(team *all) {
    for (size_t rank = 0; rank < all->ranks; rank++) {
        member *own = &all->members[rank];
        nn_trainer_destroy(own->trainer);
        nn_model_destroy(own->model);
        nn_dataset_destroy(own->data);
        nn_dataset_destroy(own->validation);
    }
}

double parameter_distance(const nn_model *one, const nn_model *other) {
    double largest = 0;
    for (size_t index = 0; index < nn_model_parameters(one); index++) {
        const char *name = nn_model_parameter_name(one, index);
        size_t count = nn_model_parameter_values(one, name);
        float *values = test_malloc(2 * count * sizeof *values);
        assert_ok(nn_model_get_parameter(one, name, values, count));
        assert_ok(nn_model_get_parameter(other, name, values + count, count));
        for (size_t i = 0; i < count; i++) {
            double magnitude = fabsf(values[i] - values[count + i]);
            largest = magnitude > largest ? magnitude : largest;
        }
        test_free(values);
    }
    return largest;
}
