/* Ranks as threads of one process, and a made-up problem for them to share. */
#ifndef TESTS_TEAM_H
#define TESTS_TEAM_H

#include <origann/team.h>

#include "data/fixtures.h"

enum {
    MOST_RANKS = 3,
    ROWS = 90,
    COLUMNS = 12,
    CLASSES = 3
};

typedef enum truth {
    INDEXES,
    NUMBERS,
    TEXTS,
    TARGETS,
    POSITIONS
} truth;

/* The rows are sorted by class, so that most shares lack some. */
typedef struct problem {
    const char *spec;
    const char *options;
    truth truth;
    bool ids; /* the inputs are whole numbers, and the last row has the largest */
    bool weights;
    bool lengths;
    bool validation_set;
    size_t block;
} problem;

/* The rows from `first` up to `end`. With `fill`, the inputs come from that callback. */
nn_dataset *problem_rows(const problem *posed, size_t first, size_t end, nn_fill fill, void *owner);
float problem_input(const problem *posed, size_t row, size_t column);

typedef struct member {
    /* Set by the test. */
    problem posed;
    uint64_t seed;
    size_t cancel_at;   /* a step, or 0 */
    size_t failing_sum; /* from 1, or 0 */
    const char *load;   /* checkpoints */
    const char *save;

    /* Set by the run. */
    struct team *team;
    size_t rank;
    nn_dataset *data, *validation;
    nn_trainer *trainer;
    nn_model *model;
    size_t sums;
    nn_status status;
    char message[256];
} member;

typedef struct team {
    size_t ranks;
    size_t cuts[MOST_RANKS + 1];
    member members[MOST_RANKS];
    struct meeting *meeting;
} team;

/* `cuts` has the first row of each rank after rank 0, and ends in 0. One rank joins no team. */
team team_of(problem posed, const size_t *cuts);
#define ALONE ((const size_t[]){0})

/* Joins, trains, and waits for all. Ranks that sum unlike things get a failure, and do not hang. */
void team_run(team *all);

/* The same, where all must succeed and end with one model. */
void team_train(team *all);
void team_free(team *all);

/* The largest difference between two parameters, running statistics included. */
double parameter_distance(const nn_model *one, const nn_model *other);

#endif
