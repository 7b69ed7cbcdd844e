/* An encoder: what was learnt of each column, and where its inputs lie. */
#ifndef ORIGANN_READ_ENCODER_H
#define ORIGANN_READ_ENCODER_H

#include "table/table.h"

/* The values of these enums are in the order of their names. */
typedef enum ori_role {
    ORI_ROLE_IGNORE,
    ORI_ROLE_TARGET,
    ORI_ROLE_NUMBER,
    ORI_ROLE_CATEGORY,
    ORI_ROLE_DATE,
    ORI_ROLE_ID,
    ORI_ROLE_WEIGHT,
    ORI_ROLE_AUTO /* until it is learnt */
} ori_role;

typedef enum ori_task {
    ORI_ANY_TASK,
    ORI_CLASSIFY,
    ORI_REGRESS
} ori_task;

typedef enum ori_match {
    ORI_MATCH_AUTO,
    ORI_MATCH_EXACT,
    ORI_MATCH_FOLD
} ori_match;

typedef enum ori_totals {
    ORI_REJECT_TOTALS,
    ORI_SKIP_TOTALS,
    ORI_KEEP_TOTALS
} ori_totals;

/* What an incremental encoder has yet to learn of a column. */
typedef enum ori_pending {
    ORI_PENDING_NOTHING,
    ORI_PENDING_SCALE,  /* it has had one value */
    ORI_PENDING_VALUES, /* it has had none, and the user gave its role */
    ORI_PENDING_ROLE    /* it has had none */
} ori_pending;

constexpr size_t ORI_RESERVED_INPUTS = 16;

extern const char *const ori_match_names[];
extern const char *const ori_totals_names[];
extern const char *const ori_role_names[];
extern const char *const ori_task_names[];

enum {
    ORI_CYCLICAL_FEATURES =
        6, /* the sine and cosine of a date's phase in the year, the week and the day */
    ORI_SUMMARY_BYTES = 120,
    ORI_MAX_ENCODING_BYTES = 8 * 1000 * 1000 /* as in model.h */
};

typedef struct ori_column {
    char *name;
    int role; /* an ori_role */
    char summary[ORI_SUMMARY_BYTES];
    bool flagged;          /* an input is 1 where the value is missing */
    int decimal_separator; /* an ori_decimal_separator, if it decided a value in training */
    int order;             /* likewise an ori_order */

    bool is_duration;        /* so that "1 days 02:00:00" is a number */
    ori_string_pool missing; /* the codes for missing values that were detected */
    size_t reserved; /* if not 0, it has so many inputs beside the flag, whatever it learns later */
    int pending;     /* an ori_pending */

    /* A number or a date gives (value - center) / spread, or no input if the spread is 0. */
    double center;
    double spread;
    double fill; /* stands in for a missing value */
    double low;
    double high;
    bool two_valued;        /* so that its input is among the 0/1 ones */
    bool words_are_missing; /* words are missing values */
    size_t waves;           /* a bit for each that is an input */

    /* A category, an id, or a target whose classes have names. */
    ori_string_pool keys;         /* see keys.h */
    ori_string_pool exact_groups; /* folded forms whose spellings are separate keys */
    ori_string_pool period_forms; /* folded forms that match without their final period */
    size_t slots;                 /* so many of them have an input each */
    bool pooled;                  /* the others share one */
    bool partial;              /* some were not kept, so that an unknown one may have been seen */
    ori_string_pool spellings; /* of the classes, one for each key */

    /* Its inputs: `values` from `first`, and the flag. */
    size_t values;
    size_t first;
    size_t flag;
} ori_column;

typedef struct ori_role_override {
    char *name;
    int role;
} ori_role_override;

typedef struct ori_fit_diagnostic {
    const char *code;
    const char *column; /* the name in an ori_column, or NULL */
    const char *text;
    size_t row_count;
} ori_fit_diagnostic;

/* Counts of a table's rows that are not learnt from or scored. */
typedef struct ori_skipped_rows {
    size_t missing_target, zero_weight, totals;
} ori_skipped_rows;

nn_status ori_skipped_rows_report(const ori_skipped_rows *skipped, nn_diagnostics *diagnostics);

struct nn_encoder {
    /* The settings. */
    int task; /* an ori_task */
    bool raw;
    bool unclipped;
    bool incremental;
    int match, match_labels;              /* each an ori_match */
    int totals;                           /* an ori_totals */
    ori_string_pool missing, not_missing; /* folded */
    ori_role_override *overrides;
    size_t override_count;

    /* What was learnt. */
    ori_column *columns;
    size_t column_count;
    size_t *targets; /* indexes of columns */
    size_t target_count;
    size_t inputs;
    size_t continuous;
    char *text;
    ori_fit_diagnostic *diagnostics;
    size_t diagnostic_count, diagnostic_capacity;
    ori_skipped_rows skipped_rows;
};

/* Allocates the columns, and as many targets. */
bool ori_encoder_allocate(nn_encoder *encoder, size_t columns);

/* Frees what was learnt, and keeps the settings. */
void ori_encoder_reset(nn_encoder *encoder);

/* Frees what was learnt, and keeps the name. */
void ori_column_reset(ori_column *column);

/* Rebuilds an encoder that has learnt from its text, with no diagnostics. */
nn_status ori_encoder_copy(const nn_encoder *source, nn_encoder **encoder);

/* Keeps an entry for nn_encoder_get_diagnostics. `code` is a literal, and `column` may be NULL. */
nn_status ori_encoder_add_diagnostic(nn_encoder *encoder, const char *code,
                                     const ori_column *column, size_t row_count, const char *format,
                                     ...) ORI_PRINTF(5);

/* The inputs that the column fills, beside its flag. */
size_t ori_column_count_values(const ori_column *column);

/* Gives each column's inputs their indices. */
void ori_encoder_arrange(nn_encoder *encoder);

/* Sets or replaces `text`. */
nn_status ori_encoder_write(nn_encoder *encoder, const char *path);

/* Fills a new encoder from such a text. It sets no message. */
nn_status ori_encoder_read(const char *text, nn_encoder *encoder);

static inline bool ori_column_is_input(const ori_column *column) {
    return column->role >= ORI_ROLE_NUMBER && column->role <= ORI_ROLE_ID;
}

static inline bool ori_column_is_keyed(const ori_column *column) {
    return column->role == ORI_ROLE_CATEGORY || column->role == ORI_ROLE_ID;
}

double ori_get_cyclical_feature(double seconds, int feature);

#endif
