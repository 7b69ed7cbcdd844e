/* Settles a column's decimal separator and date order. */
#include "table/table.h"

/* Of two bits, the one that is set alone, or 0. */
static unsigned get_sole_bit(unsigned bits) {
    return (bits & 3) == 3 ? 0 : bits & 3;
}

/* `own` is the column's evidence, and `all` the table's. */
static ori_style infer_style(const nn_table *table, unsigned own, unsigned all,
                             ori_decimal_separator decimal_separator, ori_order order) {
    const ori_conventions *conventions = &table->conventions;
    ori_style style = {.only = conventions->decimal,
                       .order = conventions->order ? (ori_order)conventions->order : order};
    if (!style.order) {
        style.order = get_sole_bit((own & ORI_ORDER_EVIDENCE ? own : all) >> ORI_ORDER_SHIFT);
        style.has_both_orders = (own & ORI_ORDER_EVIDENCE) == ORI_ORDER_EVIDENCE;
    }
    ori_decimal_separator others = get_sole_bit(all);
    if (style.only) {
        decimal_separator = style.only;
    } else if (own & ORI_DECIMAL_EVIDENCE) {
        decimal_separator = get_sole_bit(own);
    } else if (decimal_separator) {
        /* A file whose other columns all disagree with training may well have another writer. */
        decimal_separator = others && others != decimal_separator && nn_table_line(table, 0)
                                ? ORI_ANY_DECIMAL
                                : decimal_separator;
    } else if (all & ORI_DECIMAL_EVIDENCE) {
        decimal_separator = others;
    } else {
        /* With nothing else to go by, the separator hints at the writer's habits. */
        style.with_point = conventions->separator == ';' ? ORI_ANY_DECIMAL : ORI_POINT;
        style.with_comma = conventions->separator == ';'   ? ORI_COMMA
                           : conventions->separator == ',' ? ORI_POINT
                                                           : ORI_ANY_DECIMAL;
        return style;
    }
    style.with_point = style.with_comma = decimal_separator;
    return style;
}

ori_style ori_table_get_style(const nn_table *table, size_t column,
                              ori_decimal_separator decimal_separator, ori_order order) {
    return infer_style(table, table->headings[column].evidence, table->evidence, decimal_separator,
                       order);
}

/* The order in which 01.02.2024 is read. */
static ori_order get_effective_order(const ori_style *style) {
    return style->order || style->has_both_orders ? style->order : ORI_DAY_FIRST;
}

nn_status ori_table_check_earlier_chunks(const nn_table *table, size_t column,
                                         ori_decimal_separator decimal_separator, ori_order order) {
    const ori_heading *heading = &table->headings[column];
    unsigned earlier = heading->earlier_evidence;
    ori_style before =
        infer_style(table, earlier, table->earlier_evidence, decimal_separator, order);
    ori_style now = ori_table_get_style(table, column, decimal_separator, order);
    bool point_changed = earlier & ORI_HAS_AMBIGUOUS_POINT && before.with_point &&
                         before.with_point != now.with_point;
    bool comma_changed = earlier & ORI_HAS_AMBIGUOUS_COMMA && before.with_comma &&
                         before.with_comma != now.with_comma;
    bool order_changed = earlier & ORI_HAS_AMBIGUOUS_DATE &&
                         get_effective_order(&before) != get_effective_order(&now);
    if (!point_changed && !comma_changed && !order_changed) {
        return NN_OK;
    }
    const char *example = point_changed ? "1.234" : comma_changed ? "1,234" : "01.02.2024";
    return ORI_FAIL_IN(NN_ERROR_DATA, table->path,
                       "column \"%.100s\": lines %zu to %zu contradict the way in which ambiguous "
                       "values such as %s were read on earlier lines, so discard those results: %s",
                       heading->name, nn_table_line(table, 0),
                       nn_table_line(table, table->rows - 1), example,
                       point_changed || comma_changed ? "set decimal to point or comma"
                                                      : "set date_order to dmy or mdy");
}
