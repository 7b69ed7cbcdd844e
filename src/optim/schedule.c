#include "optim/schedule.h"

#define MAX_STEPS 1e15

typedef struct schedule_kind {
    ori_kind kind;
    size_t steps; /* the index of that option */
    bool needs_steps;

    /* `taken` and `length` leave out the warm-up. */
    double (*factor)(const double *options, double taken, double length);
} schedule_kind;

#define STEPS_OPTION                                                                               \
    {"steps", ORI_INTEGER, "auto", "the length of the run; a trainer knows it", 1, MAX_STEPS}

/* Every table ends with these two. */
#define WARMUP_OPTIONS                                                                             \
    {"warmup", ORI_INTEGER, "0", "steps over which the rate first rises to lr", 0, MAX_STEPS},     \
        {"warmup_share",                                                                           \
         ORI_REAL,                                                                                 \
         "0",                                                                                      \
         "the same as a fraction of the run; the longer applies",                                  \
         0,                                                                                        \
         1}

static const ori_option constant_options[] = {STEPS_OPTION, WARMUP_OPTIONS};

static const ori_option step_options[] = {
    {"every", ORI_INTEGER, "auto", "steps between decays; a third of the run if left out", 1,
     MAX_STEPS},
    {"factor", ORI_REAL, "0.1", "what each decay multiplies the rate by", 0, 1},
    STEPS_OPTION,
    WARMUP_OPTIONS,
};

static const ori_option decay_options[] = {
    STEPS_OPTION,
    {"end", ORI_REAL, "0", "the final rate, as a fraction of lr", 0, 1},
    WARMUP_OPTIONS,
};

static double constant(const double *, double, double) {
    return 1;
}

static double step(const double *options, double taken, double length) {
    double every = isnan(options[0]) ? ceil(length / 3) : options[0];
    return pow(options[1], floor(taken / every));
}

static double linear(const double *options, double taken, double length) {
    return options[1] + (1 - options[1]) * (1 - fmin(1, taken / length));
}

static double cosine(const double *options, double taken, double length) {
    return options[1] + (1 - options[1]) * (1 + cos(M_PI * fmin(1, taken / length))) / 2;
}

static const schedule_kind table[] = {
    {{"constant", "Keeps the rate.", ORI_TABLE(constant_options)}, 0, false, constant},
    {{"step", "Decays the rate at fixed intervals.", ORI_TABLE(step_options)}, 2, true, step},
    {{"linear", "Lowers the rate in a straight line.", ORI_TABLE(decay_options)}, 0, true, linear},
    {{"cosine", "Lowers the rate along half a cosine.", ORI_TABLE(decay_options)}, 0, true, cosine},
};

static const ori_kind *const kinds[] = {&table[0].kind, &table[1].kind, &table[2].kind,
                                        &table[3].kind};

const ori_family ori_schedules = {"schedule", ORI_TABLE(kinds)};

static const schedule_kind *get_kind(const ori_spec *schedule) {
    return (const schedule_kind *)schedule->kind;
}

static double get_length(const ori_spec *schedule, double planned) {
    size_t steps = get_kind(schedule)->steps;
    return ori_spec_has(schedule, steps) ? schedule->values[steps] : planned;
}

static const double *get_warmup_options(const ori_spec *schedule) {
    return schedule->values + schedule->kind->option_count - 2;
}

nn_status ori_schedule_check(const ori_spec *schedule, double planned) {
    /* The first option of each kind that needs a length gives one. */
    bool needed = get_kind(schedule)->needs_steps && !ori_spec_has(schedule, 0);
    if ((needed || get_warmup_options(schedule)[1] > 0) && get_length(schedule, planned) == 0) {
        return ORI_FAIL(NN_ERROR_SPEC,
                        "%s: outside a trainer, the schedule needs its steps, as in %s(steps=1000)",
                        schedule->kind->name, schedule->kind->name);
    }
    return NN_OK;
}

double ori_schedule_factor(const ori_spec *schedule, double planned, double steps_taken) {
    double length = get_length(schedule, planned);
    double warmup =
        fmax(get_warmup_options(schedule)[0], round(get_warmup_options(schedule)[1] * length));
    if (steps_taken < warmup) {
        return (steps_taken + 1) / warmup;
    }
    return get_kind(schedule)->factor(schedule->values, steps_taken - warmup,
                                      fmax(1, length - warmup));
}
