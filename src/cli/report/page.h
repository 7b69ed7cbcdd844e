/* Pieces of HTML. Text from files and arguments enters a page through ori_page_text alone. */
#ifndef ORIGANN_CLI_PAGE_H
#define ORIGANN_CLI_PAGE_H

#include <stdio.h>

/* Everything up to the first heading, and everything after the last section. */
void ori_page_begin(FILE *page, const char *title);
void ori_page_end(FILE *page);

/* Writes UTF-8 as the text of an element or a quoted attribute. Control characters become '?',
 * and a long text is cut short. */
void ori_page_text(FILE *page, const char *text);

/* The same inside an element that keeps its writing direction to itself. */
void ori_page_name(FILE *page, const char *text);

/* Four digits or more, with the thousands set apart. NaN is a dash. */
void ori_page_number(FILE *page, double value);
void ori_page_percent(FILE *page, double fraction);

/* A table cell that holds one of the above. */
void ori_page_number_cell(FILE *page, double value);
void ori_page_percent_cell(FILE *page, double fraction);

/* A table that scrolls sideways on a narrow screen. The caller writes its rows. */
void ori_page_begin_table(FILE *page, const char *style);
void ori_page_end_table(FILE *page);

#endif
