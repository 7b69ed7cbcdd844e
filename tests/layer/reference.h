/* Every layer and loss, written plainly in double precision, for one row and forward only. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include <stddef.h>

enum {
    REFERENCE_EXAMPLES = 3
};

/* What a layer or loss may depend on, beside its input. */
typedef struct reference_setting {
    const char *spec;      /* with every option spelled out */
    double option;         /* the value of its kind's numeric option */
    size_t inputs;         /* the width of a row going in */
    size_t outputs;        /* and coming out */
    const double *weights; /* the layer's parameters, one after another */
    size_t weight_count;
    const float *observed; /* what the library gave for this row, which shows its random choices */
    const double *spreads; /* for a loss: the unit of each column, in which its option is given */
    bool yes_no;           /* whether the model ends in a sigmoid */
} reference_setting;

typedef struct reference_layer {
    const char *kind;
    const char *examples[REFERENCE_EXAMPLES]; /* the specs to test */
    const char *option;                       /* the key of its numeric option, or NULL */
    bool kinked;                              /* whether its slope can jump at an input of 0 */
    double (*each)(double x, double option);  /* one of these two is set */
    void (*row)(const reference_setting *setting, const double *x, double *y);
} reference_layer;

typedef struct reference_loss {
    const char *kind;
    const char *examples[REFERENCE_EXAMPLES]; /* with the option spelled out */
    const char *option;
    bool kinked;        /* whether its slope jumps where output and target meet */
    bool probabilities; /* whether it needs a last softmax or sigmoid */
    double (*row)(const reference_setting *setting, const double *y, const double *target);
} reference_loss;

/* Each table ends with a row whose kind is NULL. */
extern const reference_layer reference_layers[];
extern const reference_loss reference_losses[];

/* The row for a spec's kind, or NULL. */
const reference_layer *find_reference_layer(const char *spec);
const reference_loss *find_reference_loss(const char *spec);

/* The number after `key=` in a spec, or 0 for a NULL key. */
double reference_option(const char *spec, const char *key);

#endif
