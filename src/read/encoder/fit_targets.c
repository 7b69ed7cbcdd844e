/* Learns the targets, and whether they are classes or numbers. */
#include "encoder/fit.h"
#include "encoder/names.h"

enum {
    MAX_CLASSES = 65536, /* these two are the core's limits, which it would name too late */
    MAX_NAME_BYTES = 255,
    MIN_OUTLIER_ROWS = 20
};

static const double dominant_fraction = 0.9; /* of a target's variance */

/* The row whose text leads a majority vote among the rows of a class. */
typedef struct name_vote {
    size_t row, lead;
} name_vote;

static void vote_on_names(const ori_fields *fields, name_vote *votes) {
    for (size_t row = 0; row < fields->rows; row++) {
        if (fields->keys[row] == ORI_MISSING_KEY) {
            continue;
        }
        name_vote *vote = &votes[fields->keys[row]];
        char buffers[2][ORI_NUMBER_BYTES];
        vote->row = vote->lead ? vote->row : row;
        bool agrees = strcmp(ori_fields_get_text(fields, row, buffers[0]),
                             ori_fields_get_text(fields, vote->row, buffers[1])) == 0;
        vote->lead = agrees ? vote->lead + 1 : vote->lead - 1;
    }
}

static nn_status add_class_name(const ori_fields *fields, size_t row, ori_column *column) {
    char number[ORI_NUMBER_BYTES];
    const char *text = ori_fields_get_text(fields, row, number);
    size_t length = ori_trim(&text);
    if (length > MAX_NAME_BYTES) {
        ori_table_explain(fields->table, row, fields->column,
                          "starts a class name that is past the limit of 255 bytes");
        return NN_ERROR_LIMIT;
    }
    return ori_string_pool_add(&column->spellings, text, length) == ORI_NO_STRING
               ? ORI_OUT_OF_MEMORY_IN(fields->table->path)
               : NN_OK;
}

/* Each class is spelled as in most of its rows. */
static nn_status name_classes(ori_fit *fit, ori_column *column, ori_key_set *set) {
    if (set->exceeds_maximum) {
        return ORI_FAIL_IN(NN_ERROR_LIMIT, fit->table->path,
                           "the target \"%.100s\" has more than the limit of %d classes",
                           column->name, MAX_CLASSES);
    }
    name_vote *votes = nullptr;
    ORI_TRY(ORI_NEW(votes, set->keys.count));
    vote_on_names(&fit->fields, votes);
    nn_status status = NN_OK;
    for (uint32_t i = 0; !status && i < set->keys.count; i++) {
        status = add_class_name(&fit->fields, votes[i].row, column);
    }
    ori_free(votes);
    ORI_TRY(status);
    column->keys = set->keys;
    set->keys = (ori_string_pool){};
    ori_summarise(column, "target, %u classes", column->keys.count);
    return ori_report_spellings(fit, column, set);
}

static bool has_value(const ori_fit *fit, size_t row) {
    return fit->fields.kinds[row] != ORI_MISSING && ori_fit_keeps_row(fit, row);
}

/* Plain numbers need no names, unless a double would merge two of the classes. */
static nn_status fit_classes(ori_fit *fit, ori_column *column) {
    const size_t *kinds = fit->kinds;
    bool named = kinds[ORI_MISSING] + kinds[ORI_NUMBER] + kinds[ORI_AMBIGUOUS_NUMBER] < fit->rows;
    for (size_t row = 0; row < fit->fields.rows; row++) {
        named |= has_value(fit, row) && ori_is_huge(fit->fields.values[row]);
    }
    ori_key_set set = {};
    nn_status status = ori_collect_keys(fit, column, MAX_CLASSES, &set);
    if (!status && (named || column->exact_groups.count)) {
        status = name_classes(fit, column, &set);
    } else {
        ori_summarise(column, "target, classes");
    }
    ori_key_set_clear(&set);
    return status;
}

/* An outlier that would dominate a squared error. Gives the number
 * of rows if there is none. */
static size_t find_dominant_row(const ori_fit *fit) {
    const ori_fields *fields = &fit->fields;
    size_t count = 0;
    double mean = 0;
    for (size_t row = 0; row < fields->rows; row++) {
        if (has_value(fit, row)) {
            mean += (fields->values[row] - mean) / (double)++count;
        }
    }
    size_t farthest = 0;
    double largest = 0;
    double total = 0;
    for (size_t row = 0; row < fields->rows; row++) {
        double distance = has_value(fit, row) ? fields->values[row] - mean : 0;
        total += distance * distance;
        if (distance * distance > largest) {
            largest = distance * distance;
            farthest = row;
        }
    }
    return count >= MIN_OUTLIER_ROWS && largest > dominant_fraction * total ? farthest
                                                                            : fields->rows;
}

static nn_status summarise_number(ori_fit *fit, ori_column *column) {
    size_t row = find_dominant_row(fit);
    ori_summarise(column, "target, number");
    if (row == fit->table->rows) {
        return NN_OK;
    }
    size_t line = nn_table_line(fit->table, row);
    const char *unit = line ? "line" : "row";
    ori_summarise(column, "; check %s %zu, which outweighs all the others", unit,
                  line ? line : row);
    return ori_encoder_add_diagnostic(
        fit->encoder, "outlier_target", column, 0,
        "the outlier %g on %s %zu holds over 90%% of the target's variance",
        fit->fields.values[row], unit, line ? line : row);
}

/* Dropping rows on a guess would change what is learnt and scored, so the user decides. Among
 * classes, 99 is as good a label as any. */
static nn_status reject_missing_codes(const ori_fit *fit, const ori_column *column,
                                      bool has_classes) {
    ori_missing_codes found = {};
    ORI_TRY(column->is_duration ? NN_OK : ori_find_missing_codes(fit, &found));
    const char *code = found.codes[0].text;
    if (found.count == 0 || (has_classes && *code != '-')) {
        return NN_OK;
    }
    return ORI_FAIL_IN(
        NN_ERROR_DATA, fit->table->path,
        "the target \"%.100s\" is %s in %zu rows, and its other values lie from %g to %g: "
        "set missing to %s to skip those rows, or set not_missing to %s if the value is real",
        column->name, code, found.codes[0].row_count, found.low, found.high, code, code);
}

static nn_status infer_numeric_task(const ori_fit *fit, const ori_column *column, int *task) {
    const ori_fields *fields = &fit->fields;
    double *values = nullptr;
    ORI_TRY(ORI_NEW(values, fields->rows));
    size_t count = 0;
    for (size_t row = 0; row < fields->rows; row++) {
        if (has_value(fit, row)) {
            values[count++] = fields->values[row];
        }
    }
    ori_label_hint hint = column->is_duration         ? ORI_NAMED_AS_QUANTITY
                          : ori_has_padded_codes(fit) ? ORI_NAMED_AS_CLASS
                                                      : ori_get_label_hint(column->name);
    *task = ori_numbers_look_like_classes(values, count, hint) ? ORI_CLASSIFY : ORI_REGRESS;
    ori_free(values);
    return NN_OK;
}

static nn_status infer_task(const ori_fit *fit, const ori_column *column, int *task) {
    ori_role role = ORI_ROLE_NUMBER;
    ORI_TRY(ori_infer_column_type(fit,
                                  ", as the rest of this target is: correct it, set task to "
                                  "classify, or set missing to that value",
                                  &role));
    if (role == ORI_ROLE_DATE) {
        return ORI_FAIL_IN(
            NN_ERROR_DATA, fit->table->path,
            "the target \"%.100s\" holds dates: make numbers of them, or set task to classify",
            column->name);
    }
    if (role == ORI_ROLE_CATEGORY) {
        *task = ORI_CLASSIFY;
        return ori_reject_units(fit, "set task to classify");
    }
    return infer_numeric_task(fit, column, task);
}

static nn_status fit_single_target(ori_fit *fit, ori_column *column) {
    int *task = &fit->encoder->task;
    bool may_have_codes = *task != ORI_CLASSIFY && !fit->kinds[ORI_WORD];
    ORI_TRY(*task == ORI_ANY_TASK ? infer_task(fit, column, task) : NN_OK);
    ORI_TRY(may_have_codes ? reject_missing_codes(fit, column, *task == ORI_CLASSIFY) : NN_OK);
    return *task == ORI_CLASSIFY ? fit_classes(fit, column) : summarise_number(fit, column);
}

nn_status ori_fit_targets(ori_fit *fit, const size_t *sources) {
    nn_encoder *encoder = fit->encoder;
    bool yes_no = true;
    for (size_t i = 0; i < encoder->target_count; i++) {
        ori_column *column = &encoder->columns[encoder->targets[i]];
        ORI_TRY(ori_fit_read_new_column(fit, column, sources[encoder->targets[i]]));
        if (fit->kinds[ORI_MISSING] == fit->rows) {
            return ORI_FAIL_IN(NN_ERROR_DATA, fit->table->path,
                               "the target \"%.100s\" has no values", column->name);
        }
        ori_record_style(fit, column);
        if (encoder->target_count == 1) {
            return fit_single_target(fit, column);
        }
        ORI_TRY(reject_missing_codes(fit, column, false));
        yes_no = yes_no && ori_fields_are_yes_no(&fit->fields, fit->kept);
    }
    if (encoder->task == ORI_ANY_TASK) {
        encoder->task = yes_no ? ORI_CLASSIFY : ORI_REGRESS;
    }
    for (size_t i = 0; i < encoder->target_count; i++) {
        ori_summarise(&encoder->columns[encoder->targets[i]], "target, %s",
                      encoder->task == ORI_CLASSIFY ? "yes or no" : "number");
    }
    return NN_OK;
}
