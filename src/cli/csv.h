/* Fields of CSV, written to standard output. */
#ifndef ORIGANN_CLI_CSV_H
#define ORIGANN_CLI_CSV_H

/* Quotes the text if it must, and puts ' before what a spreadsheet would run as a formula. */
void ori_csv_put_text(const char *text, bool to_terminal);

/* Each writes enough digits to read the same value back. */
void ori_csv_put_double(double value);
void ori_csv_put_float(float value);

#endif
