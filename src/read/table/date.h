/* Dates, times of day and durations, as people and programs write them. */
#ifndef ORIGANN_READ_DATE_H
#define ORIGANN_READ_DATE_H

#include "util/text.h"

constexpr int ORI_DAY_SECONDS = 86'400;

/* The starts of the years 0 and 10000, in seconds since 1970. */
constexpr double ORI_MIN_TIMESTAMP = -62'167'219'200.0;
constexpr double ORI_MAX_TIMESTAMP = 253'402'300'800.0;

/* Gives the seconds since 1970 in UTC. A time alone is on the first day, and a period is its start.
 * `day_first` settles 01/02/2024, but not a date that starts with its year or names its month. */
bool ori_date_read(const char *text, bool day_first, double *seconds);

/* Writes a timestamp as ISO 8601 to the microsecond, with no time of day at midnight. */
void ori_date_write(double seconds, char text[ORI_NUMBER_BYTES]);

/* Reads a duration as pandas, Python or ISO 8601 writes it: "-1 days +23:00:00", "2 days, 3:04:05",
 * "26:30:00" or "P1DT2H30M". Months and years have no fixed length, and are refused. */
bool ori_duration_read(const char *text, double *seconds);

#endif
