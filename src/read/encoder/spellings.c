/* Decides which spellings of a column are one category. keys.h defines the terms. */
#include <stdlib.h>
#include <string.h>

#include "encoder/fit.h"

static constexpr uint32_t MIN_TWO_LETTER_CODES = 3; /* beside NA, for it to be one of them */

static constexpr size_t MAX_PERIOD_FORM_BYTES = 256;

typedef struct spelling_info {
    size_t first_row, row_count;
    double frequency; /* weighted */
    uint32_t group, key;
} spelling_info;

typedef struct group_info {
    uint32_t first, second; /* the most frequent spellings; the second may be ORI_NO_STRING */
    double frequency;
    bool is_used, has_leading_zeros, is_exact;
} group_info;

typedef struct grouping {
    ori_fit *fit;
    ori_column *column;
    ori_match match;
    ori_string_pool spellings, groups;
    spelling_info *spelling_infos;
    group_info *group_infos;
} grouping;

static void add_to_group(const grouping *work, uint32_t index) {
    const spelling_info *spellings = work->spelling_infos;
    const spelling_info *added = &spellings[index];
    group_info *group = &work->group_infos[added->group];
    if (!group->is_used) {
        *group = (group_info){.first = index, .second = ORI_NO_STRING, .is_used = true};
    } else if (added->frequency > spellings[group->first].frequency) {
        group->second = group->first;
        group->first = index;
    } else if (group->second == ORI_NO_STRING ||
               added->frequency > spellings[group->second].frequency) {
        group->second = index;
    }
    group->frequency += added->frequency;
    group->has_leading_zeros |= work->fit->fields.kinds[added->first_row] == ORI_CODE;
}

/* Moves a word such as "Denied." to the group of "Denied", if the column has that. */
static nn_status drop_final_period(const grouping *work, spelling_info *spelling) {
    const char *form = ori_string_pool_get(&work->groups, spelling->group);
    size_t length = strlen(form);
    char stem[MAX_PERIOD_FORM_BYTES];
    if (length < 2 || length > sizeof stem || form[length - 1] != '.' || form[length - 2] == '.' ||
        work->fit->fields.kinds[spelling->first_row] != ORI_WORD) {
        return NN_OK;
    }
    ori_format(stem, length, "%s", form);
    uint32_t group = ori_string_pool_find(&work->groups, stem);
    if (group == ORI_NO_STRING || strcmp(stem, "na") == 0) {
        return NN_OK;
    }
    spelling->group = group;
    return ori_string_pool_add(&work->column->period_forms, form, length) == ORI_NO_STRING
               ? ORI_OUT_OF_MEMORY_IN(work->fit->table->path)
               : NN_OK;
}

static nn_status group_spellings(grouping *work) {
    const ori_fields *fields = &work->fit->fields;
    ORI_TRY(ORI_NEW(work->spelling_infos, work->spellings.count));
    ORI_TRY(ORI_NEW(work->group_infos, work->spellings.count));
    for (size_t row = 0; row < fields->rows; row++) {
        if (fields->keys[row] != ORI_MISSING_KEY) {
            spelling_info *spelling = &work->spelling_infos[fields->keys[row]];
            spelling->first_row = spelling->row_count++ ? spelling->first_row : row;
            spelling->frequency += ori_fit_get_weight(work->fit, row);
        }
    }
    for (uint32_t i = 0; i < work->spellings.count; i++) {
        spelling_info *spelling = &work->spelling_infos[i];

        spelling->group = ori_fields_add_group(fields, spelling->first_row, &work->groups);
        if (spelling->group == ORI_NO_STRING) {
            return ORI_OUT_OF_MEMORY_IN(fields->table->path);
        }
    }
    for (uint32_t i = 0; i < work->spellings.count; i++) {
        ORI_TRY(work->match == ORI_MATCH_EXACT ? NN_OK
                                               : drop_final_period(work, &work->spelling_infos[i]));
        add_to_group(work, i);
    }
    return NN_OK;
}

/* NA is Namibia among other country codes. */
static bool is_na_a_value(const grouping *work) {
    for (uint32_t i = 0; i < work->groups.count; i++) {
        const char *group = ori_string_pool_get(&work->groups, i);
        if (strspn(group, "abcdefghijklmnopqrstuvwxyz") != 2 || group[2]) {
            return false;
        }
    }
    return work->groups.count > MIN_TWO_LETTER_CODES &&
           ori_string_pool_find(&work->fit->encoder->missing, "na") == ORI_NO_STRING;
}

/* Whether the column holds nothing but y and n, or t and f. */
static bool has_boolean_initials(const ori_string_pool *groups) {
    static const char *const pairs[][2] = {{"y", "n"}, {"t", "f"}};
    bool has_na = ori_string_pool_find(groups, "na") != ORI_NO_STRING;
    for (size_t i = 0; groups->count == 2U + has_na && i < ORI_COUNT(pairs); i++) {
        if (ori_string_pool_find(groups, pairs[i][0]) != ORI_NO_STRING &&
            ori_string_pool_find(groups, pairs[i][1]) != ORI_NO_STRING) {
            return true;
        }
    }
    return false;
}

/* The more often a second spelling occurs, the smaller the fraction that a typing error explains.
 * docs/tables.md states these bounds. */
static bool is_second_frequent(const grouping *work, const group_info *group) {
    double count = work->spelling_infos[group->second].frequency;
    double fraction = count / group->frequency;
    /* Most ids are rare, so one that is not outnumbered is as frequent as any. */
    bool is_id = work->column->role == ORI_ROLE_ID;
    return ((count >= 2 || is_id) && fraction >= 0.25) || (count >= 5 && fraction >= 0.1) ||
           (count >= 100 && fraction >= 0.05);
}

static bool has_variants(const group_info *group) {
    return group->is_used && group->second != ORI_NO_STRING;
}

static size_t get_example_row(const grouping *work, const group_info *group) {
    return work->spelling_infos[group->first].first_row;
}

static ori_kind get_group_kind(const grouping *work, const group_info *group) {
    return work->fit->fields.kinds[get_example_row(work, group)];
}

/* Among codes, 0117 and 117 differ, and so do 250.1 and 250.10. Among plain numbers, 7.0 is 7. */
static bool are_numbers_distinct(const grouping *work, const group_info *group, bool among_codes) {
    double value = work->fit->fields.values[get_example_row(work, group)];
    bool is_plain_integer = ori_is_whole(value) && !group->has_leading_zeros;
    return is_plain_integer ? among_codes && is_second_frequent(work, group)
                            : among_codes || is_second_frequent(work, group);
}

static void describe_pair(const grouping *work, const group_info *group, char *text, size_t size) {
    ori_format(text, size, "\"%.60s\" and \"%.60s\"",
               ori_string_pool_get(&work->spellings, group->first),
               ori_string_pool_get(&work->spellings, group->second));
}

static nn_status reject_ambiguous_labels(const grouping *work, const group_info *group) {
    char pair[200];
    describe_pair(work, group, pair, sizeof pair);
    return ORI_FAIL_IN(
        NN_ERROR_DATA, work->fit->table->path,
        "the target \"%.100s\" has the labels %s (%zu and %zu rows), which differ only "
        "in letter case, Unicode form or a final period: set match to exact for separate classes, "
        "or "
        "to fold for one",
        work->column->name, pair, work->spelling_infos[group->first].row_count,
        work->spelling_infos[group->second].row_count);
}

/* If one group of words has two frequent spellings, case matters throughout the column. */
static nn_status find_case_sensitivity(const grouping *work, bool *is_case_sensitive) {
    *is_case_sensitive = false;
    for (uint32_t i = 0; !has_boolean_initials(&work->groups) && i < work->groups.count; i++) {
        const group_info *group = &work->group_infos[i];
        if (has_variants(group) && get_group_kind(work, group) == ORI_WORD &&
            is_second_frequent(work, group)) {
            *is_case_sensitive = true;
            bool can_ask =
                work->column->role == ORI_ROLE_TARGET && !work->fit->hints->is_retargeting;
            return can_ask ? reject_ambiguous_labels(work, group) : NN_OK;
        }
    }
    return NN_OK;
}

static nn_status choose_exact_groups(const grouping *work) {
    ori_match match = work->match;
    bool is_case_sensitive = false;
    ORI_TRY(match == ORI_MATCH_AUTO ? find_case_sensitivity(work, &is_case_sensitive) : NN_OK);
    bool among_codes = work->fit->kinds[ORI_WORD] || ori_has_padded_codes(work->fit);
    ori_string_pool *exact_groups = &work->column->exact_groups;
    for (uint32_t i = 0; i < work->groups.count; i++) {
        group_info *group = &work->group_infos[i];
        const char *text = ori_string_pool_get(&work->groups, i);
        ori_kind kind = get_group_kind(work, group);
        if (!has_variants(group) || match == ORI_MATCH_FOLD) {
            group->is_exact = false;
        } else if (match == ORI_MATCH_AUTO && ori_kind_is_number(kind)) {
            group->is_exact = are_numbers_distinct(work, group, among_codes);
        } else {
            group->is_exact = match == ORI_MATCH_EXACT || (kind == ORI_WORD && is_case_sensitive);
        }
        group->is_exact |= ori_string_pool_find(exact_groups, text) != ORI_NO_STRING;
        if (group->is_exact &&
            ori_string_pool_add(exact_groups, text, strlen(text)) == ORI_NO_STRING) {
            return ORI_OUT_OF_MEMORY_IN(work->fit->table->path);
        }
    }
    return NN_OK;
}

/* 7.0 for 7 and YES for yes are not worth a diagnostic. */
static void count_variant(const grouping *work, const spelling_info *spelling, ori_key_set *set) {
    const group_info *group = &work->group_infos[spelling->group];
    ori_kind kind = get_group_kind(work, group);
    if (spelling == &work->spelling_infos[group->first] ||
        (!group->is_exact && kind != ORI_WORD && !group->has_leading_zeros)) {
        return;
    }
    typeof(set->merged) *note = group->is_exact ? &set->distinct : &set->merged;
    if (note->row_count == 0) {
        describe_pair(work, group, note->text, sizeof note->text);
    }
    note->row_count += spelling->row_count;
}

static nn_status assign_keys(const grouping *work, ori_key_set *set) {
    ori_fields *fields = &work->fit->fields;
    bool na_is_value = is_na_a_value(work);

    for (uint32_t i = 0; i < work->spellings.count; i++) {
        spelling_info *spelling = &work->spelling_infos[i];
        const group_info *group = &work->group_infos[spelling->group];
        if (fields->kinds[spelling->first_row] == ORI_MISSING && !na_is_value) {
            spelling->key = ORI_MISSING_KEY;
            continue;
        }
        const char *text = group->is_exact ? ori_string_pool_get(&work->spellings, i)
                                           : ori_string_pool_get(&work->groups, spelling->group);
        spelling->key = ori_string_pool_add(&set->keys, text, strlen(text));
        if (spelling->key == ORI_NO_STRING) {
            return ORI_OUT_OF_MEMORY_IN(fields->table->path);
        }
        count_variant(work, spelling, set);
    }
    for (size_t row = 0; row < fields->rows; row++) {
        if (fields->keys[row] != ORI_MISSING_KEY) {
            fields->keys[row] = work->spelling_infos[fields->keys[row]].key;
        }
    }
    return NN_OK;
}

nn_status ori_collect_keys(ori_fit *fit, ori_column *column, size_t maximum, ori_key_set *set) {
    const nn_encoder *encoder = fit->encoder;
    bool has_label_match = column->role == ORI_ROLE_TARGET && encoder->match_labels;
    grouping work = {.fit = fit,
                     .column = column,
                     .match = has_label_match ? encoder->match_labels : encoder->match};
    /* The limit is on keys, of which each may have a few spellings. */
    size_t max_spellings = 2 * maximum;
    nn_status status =
        ori_fields_collect_spellings(&fit->fields, fit->kept, max_spellings, &work.spellings);
    if (!status && work.spellings.count <= max_spellings) {
        status = group_spellings(&work);
        status = status ? status : choose_exact_groups(&work);
        status = status ? status : assign_keys(&work, set);
    }
    set->exceeds_maximum = work.spellings.count > max_spellings || set->keys.count > maximum;
    ori_string_pool_clear(&work.spellings);
    ori_string_pool_clear(&work.groups);
    ori_free(work.spelling_infos);
    ori_free(work.group_infos);
    return status;
}

nn_status ori_report_spellings(ori_fit *fit, const ori_column *column, const ori_key_set *set) {
    nn_encoder *encoder = fit->encoder;
    bool is_target = column->role == ORI_ROLE_TARGET;
    if (encoder->match || (is_target && encoder->match_labels)) {
        return NN_OK;
    }
    const char *unit = is_target ? "class" : "category";
    if (set->merged.row_count) {
        ORI_TRY(ori_encoder_add_diagnostic(
            encoder, "spellings_merged", column, set->merged.row_count,
            "spellings such as %s are one %s; to separate them, set match to exact",
            set->merged.text, unit));
    }
    if (set->distinct.row_count) {
        ORI_TRY(ori_encoder_add_diagnostic(
            encoder, "spellings_distinct", column, 0,
            "spellings such as %s are each a %s; to merge them, set match to fold",
            set->distinct.text, unit));
    }
    return NN_OK;
}

void ori_key_set_clear(ori_key_set *set) {
    ori_string_pool_clear(&set->keys);
}
