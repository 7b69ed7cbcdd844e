/* What the recipes share. A recipe is a whole program, so any failure ends it with a message. */
#ifndef EXAMPLES_RECIPE_H
#define EXAMPLES_RECIPE_H

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <origann/nn.h>
#include <origann/read.h>
#include <origann/table.h>
#include <origann/vocabulary.h>

enum {
    SPEC_BYTES = 1024
};

[[noreturn]] void fail(const char *message);
_Noreturn void usage(const char *arguments);

/* Ends the program with nn_last_error() unless the call succeeded. */
void must(nn_status status);

/* Ends the program with `subject` and errno's message. */
[[noreturn]] void fail_with_errno(const char *subject);

/* The same unless a system call succeeded. */
static inline void must_succeed(bool succeeded, const char *subject) {
    if (!succeeded) {
        fail_with_errno(subject);
    }
}

/* Zeroed memory, for free(). */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));

/* The number in `text`, which must lie from `low` to `high`. `name` is for the message. */
double number(const char *text, double low, double high, const char *name);
size_t whole_number(const char *text, double low, double high, const char *name);

/* A fresh model, trained on `data`. */
nn_model *fit(const nn_dataset *data, const char *spec, const char *options);

/* One metric, such as "accuracy". */
double score(const nn_model *model, const nn_dataset *data, const char *metric);

/* Each gives the values of all rows, for free(). */
double *predictions(const nn_model *model, const nn_dataset *data);
double *inputs_of(const nn_dataset *data);
int32_t *labels_of(const nn_dataset *data);

/* The numbers below `count` in a shuffled order that is the same on each run, for free(). */
size_t *shuffled(size_t count);

/* Reads the files that a program's arguments name: images and labels to train on, then those to
 * test on. Without the second pair, a fifth of the first is held out. */
void read_images(int argc, char **argv, nn_dataset **train, nn_dataset **test);

/* A field of a table, for free(). */
char *field(const nn_table *table, size_t row, size_t column);
double field_number(const nn_table *table, size_t row, size_t column);

/* Holds out a fifth of the rows at random, has the encoder learn from the others alone, and encodes
 * both parts. */
void learn_and_encode(nn_encoder *encoder, const nn_table *table, nn_dataset **train,
                      nn_dataset **test);

/* The lines of a file that are not empty, in a shuffled order, for free_lines(). Of lines that are
 * the same but for letter case, one is kept: a copy in both parts would flatter the score. */
char **read_lines(const char *path, size_t *count);
void free_lines(char **lines, size_t count);

/* Prints text from a file with '?' for control characters, which a terminal would obey. */
void print_text(const char *text);

#endif
