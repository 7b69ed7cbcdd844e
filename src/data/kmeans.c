/* k-means by Lloyd's iterations from k-means++ starts. Hamerly's bounds skip most of the distances:
 * a row that is surely nearer to its own center than to any other is not reassigned. */
#include <string.h>

#include <origann/kmeans.h>
#include <origann/random.h>

#include "data/dataset.h"
#include "util/fpmode.h"
#include "util/random.h"

enum {
    MAX_ROUNDS = 300,
    LANES = 8 /* sums side by side, which the compiler keeps in vectors */
};

/* Rows and centers are multiplied by `scale`, a power of two, so that no square overflows. */
typedef struct point_set {
    const nn_dataset *data;
    size_t rows, columns, groups;
    double scale;
    double *row;     /* the current row */
    double *centers; /* groups x columns */
} point_set;

typedef struct membership {
    size_t group;
    double upper_bound; /* at least the distance to its center */
    double lower_bound; /* at most the distance to any other */
} membership;

typedef struct kmeans_state {
    point_set point_set;
    membership *members; /* one for each row */
    double *sums;        /* groups x columns */
    double *weights;     /* of each group */
    double *best;        /* groups x columns */
} kmeans_state;

static nn_status find_absmax(const ori_array *array, const char *name, double *absmax) {
    for (size_t row = 0; row < array->rows; row++) {
        ORI_TRY(array->type == NN_U8 ? NN_OK : ori_array_check_finite(array, row, name));
        for (size_t column = 0; column < array->columns; column++) {
            double size = fabs(ori_array_at(array, row, column));
            *absmax = size > *absmax ? size : *absmax;
        }
    }
    return NN_OK;
}

/* `absmax` is the largest magnitude beside those of the data. */
static nn_status create_point_set(const nn_dataset *data, size_t groups, double absmax,
                                  point_set *result) {
    if (data->fill) {
        return ORI_FAIL(NN_ERROR_ARGUMENT,
                        "k-means needs its rows in memory; nn_dataset_select copies some");
    }
    ORI_TRY(find_absmax(&data->inputs, "inputs", &absmax));
    double scale = absmax > 0 ? ldexp(1, -(int)fmin(ilogb(absmax), 1022)) : 1;
    *result = (point_set){data, data->inputs.rows, data->inputs.columns, groups, scale};
    ORI_TRY(ORI_NEW(result->row, result->columns));
    return ORI_NEW(result->centers, groups * result->columns);
}

static void clear_point_set(point_set *points) {
    ori_free(points->row);
    ori_free(points->centers);
}

static void load_row(const point_set *points, size_t row, double *values) {
    const ori_array inputs = points->data->inputs;
    const double scale = points->scale;
    for (size_t column = 0; column < inputs.columns; column++) {
        values[column] = scale * ori_array_at(&inputs, row, column);
    }
}

/* From the current row to a center. */
static double squared_distance(const point_set *points, size_t group) {
    const double *center = points->centers + group * points->columns;
    double sums[LANES] = {};
    size_t column = 0;
    for (; column + LANES <= points->columns; column += LANES) {
        for (size_t lane = 0; lane < LANES; lane++) {
            double difference = points->row[column + lane] - center[column + lane];
            sums[lane] += difference * difference;
        }
    }
    double total = 0;
    for (; column < points->columns; column++) {
        total += (points->row[column] - center[column]) * (points->row[column] - center[column]);
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        total += sums[lane];
    }
    return total;
}

static void update_membership(membership *member, size_t group, double distance) {
    if (distance < member->upper_bound) {
        *member = (membership){group, distance, member->upper_bound};
    } else if (distance < member->lower_bound) {
        member->lower_bound = distance;
    }
}

static membership find_nearest(const point_set *points, size_t row) {
    membership member = {0, INFINITY, INFINITY};
    load_row(points, row, points->row);
    for (size_t group = 0; group < points->groups; group++) {
        update_membership(&member, group, sqrt(squared_distance(points, group)));
    }
    return member;
}

/* A row's chance to be the next center: its weight, times the squared distance to those so far. */
static double get_seeding_weight(const kmeans_state *run, size_t row, size_t chosen) {
    double distance = chosen ? run->members[row].upper_bound : 1;
    return ori_row_weight(run->point_set.data, row) * distance * distance;
}

static nn_status choose_centers(kmeans_state *run, uint64_t rng_state) {
    const point_set *points = &run->point_set;
    for (size_t row = 0; row < points->rows; row++) {
        run->members[row] = (membership){0, INFINITY, INFINITY};
    }
    for (size_t group = 0; group < points->groups; group++) {
        double total = 0;
        for (size_t row = 0; row < points->rows; row++) {
            total += get_seeding_weight(run, row, group);
        }
        if (total == 0) {
            return ORI_FAIL(NN_ERROR_DATA, "%zu groups need as many different rows; there are %zu",
                            points->groups, group);
        }
        size_t chosen_row = 0;
        double remaining = nn_random_uniform(&rng_state) * total;
        for (size_t row = 0; row < points->rows && remaining >= 0; row++) {
            chosen_row = get_seeding_weight(run, row, group) > 0 ? row : chosen_row;
            remaining -= get_seeding_weight(run, row, group);
        }
        load_row(points, chosen_row, points->centers + group * points->columns);
        for (size_t row = 0; row < points->rows; row++) {
            load_row(points, row, points->row);
            update_membership(&run->members[row], group, sqrt(squared_distance(points, group)));
        }
    }
    return NN_OK;
}

/* Moves each center to the mean of its rows, and gives the longest move. A center with no rows
 * stays where it is. */
static double move_centers(kmeans_state *run) {
    const point_set *points = &run->point_set;
    memset(run->sums, 0, points->groups * points->columns * sizeof *run->sums);
    memset(run->weights, 0, points->groups * sizeof *run->weights);
    for (size_t row = 0; row < points->rows; row++) {
        double weight = ori_row_weight(points->data, row);
        double *sum = run->sums + run->members[row].group * points->columns;
        run->weights[run->members[row].group] += weight;
        load_row(points, row, points->row);
        for (size_t column = 0; column < points->columns; column++) {
            sum[column] += weight * points->row[column];
        }
    }
    double longest = 0;
    for (size_t group = 0; group < points->groups; group++) {
        if (run->weights[group] > 0) {
            for (size_t column = 0; column < points->columns; column++) {
                points->row[column] =
                    run->sums[group * points->columns + column] / run->weights[group];
            }
            longest = fmax(longest, sqrt(squared_distance(points, group)));
            memcpy(points->centers + group * points->columns, points->row,
                   points->columns * sizeof *points->row);
        }
    }
    return longest;
}

/* True if a row changed its group. */
static bool reassign_rows(kmeans_state *run, double longest_move) {
    bool changed = false;
    for (size_t row = 0; row < run->point_set.rows; row++) {
        membership *member = &run->members[row];
        member->upper_bound += longest_move;
        member->lower_bound -= longest_move;
        if (member->upper_bound > member->lower_bound) {
            size_t before = member->group;
            *member = find_nearest(&run->point_set, row);
            changed |= member->group != before;
        }
    }
    return changed;
}

static double compute_cost(const kmeans_state *run) {
    const point_set *points = &run->point_set;
    double total = 0;
    double weight = 0;
    for (size_t row = 0; row < points->rows; row++) {
        load_row(points, row, points->row);
        total +=
            ori_row_weight(points->data, row) * squared_distance(points, run->members[row].group);
        weight += ori_row_weight(points->data, row);
    }
    return total / weight;
}

static nn_status find_best(kmeans_state *run, size_t starts, uint64_t seed, double *lowest) {
    size_t values = run->point_set.groups * run->point_set.columns;
    ORI_TRY(ORI_NEW(run->members, run->point_set.rows));
    ORI_TRY(ORI_NEW(run->sums, values));
    ORI_TRY(ORI_NEW(run->weights, run->point_set.groups));
    ORI_TRY(ORI_NEW(run->best, values));
    for (size_t start = 0; start < starts; start++) {
        ORI_TRY(choose_centers(run, ori_random_branch(seed, start)));
        bool changed = true;
        for (int round = 0; changed && round < MAX_ROUNDS; round++) {
            changed = reassign_rows(run, move_centers(run));
        }
        double cost = compute_cost(run);
        if (cost < *lowest) {
            *lowest = cost;
            memcpy(run->best, run->point_set.centers, values * sizeof *run->best);
        }
    }
    return NN_OK;
}

static nn_status check_groups(size_t groups) {
    return groups >= 1 && groups <= ORI_MAX_CLASSES
               ? NN_OK
               : ORI_FAIL(groups ? NN_ERROR_LIMIT : NN_ERROR_ARGUMENT,
                          "there may be 1 to %d groups, not %zu", ORI_MAX_CLASSES, groups);
}

nn_status nn_kmeans_fit(const nn_dataset *data, size_t groups, size_t starts, uint64_t seed,
                        double *centers, size_t capacity, double *cost) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(data);
    ORI_TRY(check_groups(groups));
    ORI_TRY(ori_check_capacity(centers, capacity, groups, data->inputs.columns));
    if (starts == 0) {
        return ORI_FAIL(NN_ERROR_ARGUMENT, "k-means needs at least one start");
    }
    if (groups > data->inputs.rows) {
        return ORI_FAIL(NN_ERROR_DATA, "%zu groups need as many rows; there are %zu", groups,
                        data->inputs.rows);
    }
    kmeans_state run = {};
    double lowest = INFINITY;
    nn_status status = create_point_set(data, groups, 0, &run.point_set);
    status = status ? status : find_best(&run, starts, seed, &lowest);
    for (size_t i = 0; !status && i < groups * run.point_set.columns; i++) {
        centers[i] = run.best[i] / run.point_set.scale;
    }
    if (!status && cost) {
        *cost = lowest / run.point_set.scale / run.point_set.scale;
    }
    clear_point_set(&run.point_set);
    ori_free(run.members);
    ori_free(run.sums);
    ori_free(run.weights);
    ori_free(run.best);
    return status;
}

nn_status nn_kmeans_assign(const nn_dataset *data, const double *centers, size_t groups,
                           size_t columns, int32_t *labels, size_t capacity) {
    ORI_COMPUTE_SCOPE;
    ORI_REQUIRE(data);
    ORI_TRY(check_groups(groups));
    ORI_TRY(ori_check_capacity(labels, capacity, data->inputs.rows, 1));
    if (columns != data->inputs.columns) {
        return ORI_FAIL(NN_ERROR_SHAPE, "the centers have %zu columns, and the data has %zu",
                        columns, data->inputs.columns);
    }
    ori_array center_array = {centers, NN_F64, groups, columns, columns};
    double absmax = 0;
    ORI_TRY(ori_array_check(&center_array, "centers"));
    ORI_TRY(find_absmax(&center_array, "centers", &absmax));
    point_set points = {};
    nn_status status = create_point_set(data, groups, absmax, &points);
    for (size_t i = 0; !status && i < groups * columns; i++) {
        points.centers[i] = points.scale * centers[i];
    }
    for (size_t row = 0; !status && row < points.rows; row++) {
        labels[row] = (int32_t)find_nearest(&points, row).group;
    }
    clear_point_set(&points);
    return status;
}
