/* A label alone proves nothing, since Total may be a name. Nor does one sum among small integers.
 * So a row is a total if it has both, or if sums account for every row of a column. */
#include "encoder/totals.h"

#include <math.h>
#include <string.h>

#include "encoder/fields.h"
#include "encoder/names.h"

static constexpr size_t MAX_PROBED_COLUMNS = 4; /* targets, and as many others */
static constexpr size_t MAX_LABEL_COLUMNS = 8;  /* one bit each */
static constexpr int MAX_LEVELS = 4;            /* of subtotals, with the grand total */
static constexpr size_t MIN_DETAIL_ROWS = 5;
static constexpr double MIN_EVIDENCE_BITS = 7;
static constexpr double SEARCH_COST_BITS = 3; /* for trying several lengths of a run */

typedef struct total_search {
    const nn_encoder *encoder;
    const nn_table *table;
    ori_fields fields;
    uint8_t *labels; /* for each row, a bit for each column in which it is labelled as a total */
    size_t label_column_count;
    bool *candidates; /* for each row */
    bool *is_total;
} total_search;

static nn_status mark_labels(total_search *search, const ori_block *block, size_t column,
                             bool *found) {
    const ori_segment *segment = &block->segments[column];
    bool *is_label = nullptr; /* by ori_segment_word */
    for (uint32_t i = 0; i < segment->words.count; i++) {
        if (ori_is_total_label(ori_string_pool_get(&segment->words, i))) {
            ORI_TRY(is_label ? NN_OK : ORI_NEW(is_label, segment->words.count + 1));
            is_label[i + 1] = *found = true;
        }
    }
    for (size_t row = 0; is_label && row < block->rows; row++) {
        if (is_label[ori_segment_word(segment, row)]) {
            search->labels[block->first_row + row] |= (uint8_t)(1U << search->label_column_count);
        }
    }
    ori_free(is_label);
    return NN_OK;
}

static nn_status find_labels(total_search *search) {
    const nn_table *table = search->table;
    for (size_t column = 0;
         column < table->columns && search->label_column_count < MAX_LABEL_COLUMNS; column++) {
        bool found = false;
        for (size_t i = 0; i < table->block_count; i++) {
            ORI_TRY(mark_labels(search, &table->blocks[i], column, &found));
        }
        search->label_column_count += found;
    }
    return NN_OK;
}

typedef struct running_sum {
    double sum;
    double magnitude, absmax; /* the sum and the maximum of the absolute values */
    size_t count;             /* of those that are not 0 */
} running_sum;

static void add_term(running_sum *terms, double value) {
    terms->sum += value;
    terms->magnitude += fabs(value);
    terms->absmax = fabs(value) > terms->absmax ? fabs(value) : terms->absmax;
    terms->count += value != 0;
}

/* Displayed values may be rounded, while their total was computed from the exact ones. */
static double get_tolerance(const running_sum *terms) {
    return terms->count ? 0.01 * terms->magnitude / sqrt((double)terms->count) : 0;
}

static bool has_number(const ori_fields *fields, size_t row) {
    return fields->kinds[row] == ORI_NUMBER;
}

/* With n levels of totals, in any order, the labelled rows sum to n times the others. */
static void check_labelled_rows(const total_search *search, unsigned label_bits) {
    const ori_fields *fields = &search->fields;
    running_sum details = {};
    running_sum totals = {};

    double smallest_total = INFINITY;
    for (size_t row = 0; row < fields->rows; row++) {
        if (!has_number(fields, row)) {
            continue;
        }
        double value = fields->values[row];
        if (search->labels[row] & label_bits) {
            add_term(&totals, value);
            smallest_total = fmin(smallest_total, fabs(value));
        } else {
            add_term(&details, value);
        }
    }
    if (totals.count == 0 || details.count < 2 || details.sum == 0) {
        return;
    }
    double levels = round(totals.sum / details.sum);
    bool sums_match = levels >= 1 && levels <= MAX_LEVELS &&
                      fabs(totals.sum - levels * details.sum) <= levels * get_tolerance(&details) &&
                      1.5 * (double)totals.count <= levels * (double)details.count;
    /* Totals no longer match once some rows were deleted or changed. */
    bool dwarf_details = smallest_total >= 3 * details.absmax &&
                         2 * totals.magnitude >= details.magnitude &&
                         10 * totals.count <= details.count;
    for (size_t row = 0; (sums_match || dwarf_details) && row < fields->rows; row++) {
        search->is_total[row] |= (search->labels[row] & label_bits) != 0;
    }
}

/* A walk over a column from one end, where position 0 is that end's row. */
typedef struct column_walk {
    const ori_fields *fields;
    bool from_last_row;
} column_walk;

static size_t get_row(const column_walk *walk, size_t position) {
    return walk->from_last_row ? walk->fields->rows - 1 - position : position;
}

static double get_value(const column_walk *walk, size_t position) {
    size_t row = get_row(walk, position);
    return has_number(walk->fields, row) ? walk->fields->values[row] : 0;
}

typedef struct run_match {
    size_t end; /* the position after the run, or 0 if there is no match */
    running_sum terms;
    double error;
} run_match;

/* Finds the run from `start` whose sum is nearest to `total`, among values that mostly have its
 * sign. */
static run_match find_run(const column_walk *walk, size_t start, double total) {
    run_match best = {.error = INFINITY};
    running_sum terms = {};
    for (size_t position = start; position < walk->fields->rows; position++) {
        add_term(&terms, get_value(walk, position));
        double error = fabs(terms.sum - total);
        if (error <= best.error) {
            best = (run_match){position + 1, terms, error};
        } else if (terms.magnitude > 1.5 * fabs(total)) {
            break;
        }
    }
    return best.error <= get_tolerance(&best.terms) ? best : (run_match){};
}

/* A total of subtotals finds each row once more for each level below it. */
static run_match find_best_run(const column_walk *walk, size_t start, double total, int *levels) {
    run_match best = {.error = INFINITY};
    for (int level = 1; level <= MAX_LEVELS; level++) {
        run_match run = find_run(walk, start, level * total);
        bool ends_column = run.end == walk->fields->rows;
        if (run.end && (run.error + 1e-12 * fabs(total) < best.error ||
                        (ends_column && run.error <= best.error + 1e-12 * fabs(total)))) {
            best = run;
            *levels = level;
        }
    }
    return best;
}

/* A column of repeated values is a series of totals of one row each. */
static bool has_long_runs(size_t detail_count, size_t total_count) {
    return 2 * detail_count >= 3 * total_count;
}

/* The greatest common divisor of the values, in millionths: an exact sum is less surprising among
 * coarse values. */
static double find_resolution(const ori_fields *fields) {
    double divisor = 0;
    for (size_t row = 0; row < fields->rows && divisor != 1; row++) {
        double value = has_number(fields, row) ? round(1e6 * fabs(fields->values[row])) : 0;
        while (value > 0 && isfinite(value)) {
            double rest = fmod(divisor, value);
            divisor = value;
            value = rest;
        }
    }
    return 1e-6 * divisor;
}

/* How unlikely it is, in bits, that a run of details has its sum by chance. The last run had to hit
 * one sum, and any other could hit several. Rows that merely repeat speak against totals. */
static double measure_evidence(const run_match *run, bool ends_column, double resolution) {
    if (run->terms.absmax > 0.95 * run->terms.magnitude) {
        return -1;
    }
    double mean = run->terms.magnitude / (double)run->terms.count;
    double precision = fmax(fmax(2 * run->error, resolution), 1e-4 * mean);
    return log2(run->terms.magnitude / precision) - (ends_column ? 0 : SEARCH_COST_BITS);
}

/* Parses the column as totals that each precede their run of rows on the walk. Without a
 * `resolution` it only tells whether that succeeds; with one it also marks the candidates and
 * weighs the evidence. */
static bool parse_totals(const total_search *search, const column_walk *walk,
                         const double *resolution) {
    size_t rows = walk->fields->rows;
    size_t detail_count = 0;
    size_t total_count = 0;
    double evidence = 0;
    int outer_levels = 0; /* of the previous total */
    for (size_t position = 0; position < rows;) {
        double total = get_value(walk, position);
        if (total == 0) {
            position++;
            continue;
        }
        int levels = 0;
        run_match run = find_best_run(walk, position + 1, total, &levels);
        bool is_nested = outer_levels <= 1 || levels == outer_levels - 1;
        outer_levels = levels;
        if (!run.end || !is_nested ||
            (total_count >= 64 && !has_long_runs(detail_count, total_count))) {
            return false;
        }
        if (resolution) {
            search->candidates[get_row(walk, position)] = true;
            evidence += levels == 1 ? measure_evidence(&run, run.end == rows, *resolution) : 0;
        }
        total_count++;
        detail_count += levels == 1 ? run.terms.count : 0;
        position = levels == 1 ? run.end : position + 1;
    }
    return detail_count >= MIN_DETAIL_ROWS && has_long_runs(detail_count, total_count) &&
           (!resolution || evidence >= MIN_EVIDENCE_BITS + (double)total_count - 1);
}

/* Values of both signs defeat find_run, but one total at either end is still plain to see. */
static void check_grand_total(const total_search *search, const column_walk *walk) {
    running_sum terms = {};
    for (size_t position = 1; position < walk->fields->rows; position++) {
        add_term(&terms, get_value(walk, position));
    }
    double mean = terms.count ? terms.magnitude / (double)terms.count : 0;
    double total = get_value(walk, 0);
    if (terms.count >= MIN_DETAIL_ROWS && fabs(total) > mean &&
        fabs(total - terms.sum) <= 1e-6 * mean && find_resolution(walk->fields) <= 1e-2 * mean) {
        search->is_total[get_row(walk, 0)] = true;
    }
}

static void check_unlabelled_rows(const total_search *search, bool from_last_row) {
    const ori_fields *fields = &search->fields;
    column_walk walk = {fields, from_last_row};
    check_grand_total(search, &walk);
    if (!parse_totals(search, &walk, nullptr)) {
        return;
    }
    double resolution = find_resolution(fields);
    memset(search->candidates, 0, fields->rows * sizeof *search->candidates);
    if (parse_totals(search, &walk, &resolution)) {
        for (size_t row = 0; row < fields->rows; row++) {
            search->is_total[row] |= search->candidates[row];
        }
    }
}

/* Searches a column if it starts with mostly numbers, and then counts it in `*probed_count`. */
static nn_status probe_column(total_search *search, size_t column, size_t *probed_count) {
    const ori_column unfitted = {};
    ori_fields *fields = &search->fields;
    ORI_TRY(ori_fields_read(fields, search->encoder, &unfitted, search->table, column, 0, 1));
    size_t number_count = 0;
    for (size_t row = 0; row < fields->rows; row++) {
        number_count += has_number(fields, row);
    }
    if (2 * number_count <= fields->rows) {
        return NN_OK;
    }
    ++*probed_count;
    ORI_TRY(ori_fields_read_all(fields, search->encoder, &unfitted, search->table, column));
    for (size_t i = 0; i < search->label_column_count; i++) {
        check_labelled_rows(search, 1U << i);
    }
    if (search->label_column_count > 1) {
        check_labelled_rows(search, UINT8_MAX);
    }
    check_unlabelled_rows(search, true);
    check_unlabelled_rows(search, false);
    return NN_OK;
}

static nn_status probe_columns(total_search *search, const size_t *sources) {
    const nn_encoder *encoder = search->encoder;
    const nn_table *table = search->table;
    ORI_TRY(ORI_NEW(search->labels, table->rows));
    ORI_TRY(ORI_NEW(search->candidates, table->rows));
    ORI_TRY(find_labels(search));
    size_t probed_count = 0;
    for (size_t i = 0; i < encoder->target_count && probed_count < MAX_PROBED_COLUMNS; i++) {
        ORI_TRY(probe_column(search, sources[encoder->targets[i]], &probed_count));
    }
    probed_count = 0;
    for (size_t column = 0; column < table->columns && probed_count < MAX_PROBED_COLUMNS;
         column++) {
        ORI_TRY(probe_column(search, column, &probed_count));
    }
    return NN_OK;
}

nn_status ori_find_total_rows(const nn_encoder *encoder, const nn_table *table,
                              const size_t *sources, bool *is_total) {
    total_search search = {.encoder = encoder, .table = table};
    search.is_total = is_total;
    nn_status status = probe_columns(&search, sources);
    ori_fields_clear(&search.fields);
    ori_free(search.labels);
    ori_free(search.candidates);
    return status;
}
