#include "table/date.h"

#include <math.h>
#include <string.h>
#include <time.h>

#include "table/number.h"
#include "table/string_pool.h"

typedef struct date_part {
    int value;
    int digits; /* 0 for the name of a month */
} date_part;

static bool take_number(const char **text, int max_digits, date_part *part) {
    *part = (date_part){};
    for (; ori_is_digit(**text) && part->digits < max_digits; part->digits++) {
        part->value = 10 * part->value + (*(*text)++ - '0');
    }
    return part->digits > 0;
}

static bool take_part(const char **text, date_part *part) {
    static const char *const months[][2] = {{"jan", "uary"}, {"feb", "ruary"}, {"mar", "ch"},
                                            {"apr", "il"},   {"may", ""},      {"jun", "e"},
                                            {"jul", "y"},    {"aug", "ust"},   {"sep", "tember"},
                                            {"oct", "ober"}, {"nov", "ember"}, {"dec", "ember"}};
    if (take_number(text, 4, part)) {
        return !ori_is_digit(**text);
    }
    for (int month = 0; month < 12; month++) {
        if (ori_starts_with(*text, months[month][0])) {
            *text += 3 + ori_starts_with(*text + 3, months[month][1]);
            *part = (date_part){month + 1, 0};
            return true;
        }
    }
    return false;
}

static void skip_spaces(const char **text) {
    while (ori_space_bytes(*text)) {
        *text += ori_space_bytes(*text);
    }
}

/* Gives the separator between two parts, or 0. */
static char take_separator(const char **text) {
    char separator = **text;
    if (!separator || !strchr("-/., ", separator)) {
        return 0;
    }
    ++*text;
    skip_spaces(text);
    return separator;
}

static bool count_days(date_part year, date_part month, date_part day, double *days) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || month.value < 1 ||
        month.value > 12 || day.digits < 1 || day.digits > 2 || day.value < 1) {
        return false;
    }
    /* Two digits mean 1969 to 2068, as in POSIX. */
    int full = year.value + (year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900);
    bool leap = full % 4 == 0 && (full % 100 != 0 || full % 400 == 0);
    if (day.value > before[month.value] - before[month.value - 1] + (leap && month.value == 2)) {
        return false;
    }
    int past = full - 1;
    int from_year_one = 365 * past + past / 4 - past / 100 + past / 400;
    *days = from_year_one - 719162 + before[month.value - 1] + (leap && month.value > 2) +
            day.value - 1;
    return true;
}

/* 2024Q1, 2024-Q1 or 2024 Q1. */
static bool take_quarter(const char **text, double *days) {
    const char *next = *text;
    date_part year;
    if (!take_number(&next, 4, &year) || year.digits != 4) {
        return false;
    }
    next += *next == '-' || *next == ' ';
    if (!ori_starts_with(next, "q") || next[1] < '1' || next[1] > '4') {
        return false;
    }
    *text = next + 2;
    return count_days(year, (date_part){3 * (next[1] - '1') + 1, 2}, (date_part){1, 1}, days);
}

static bool take_date(const char **text, bool day_first, double *days) {
    if (take_quarter(text, days)) {
        return true;
    }
    date_part first;
    date_part second;
    date_part third;
    if (!take_part(text, &first)) {
        return false;
    }
    char separator = take_separator(text);
    if (!separator || !take_part(text, &second)) {
        return false;
    }
    char second_separator = take_separator(text);
    if (!take_part(text, &third)) {
        const date_part day = {1, 1};
        if (first.digits == 0 && second.digits == 4) {
            return count_days(second, first, day, days);
        }
        return first.digits == 4 && second.digits == 2 && separator == '-' &&
               count_days(first, second, day, days);
    }
    bool named = first.digits == 0 || second.digits == 0;
    if (!second_separator ||
        (!named && (separator != second_separator || separator == ' ' || separator == ','))) {
        return false;
    }
    if (first.digits == 4) {
        return count_days(first, second, third, days);
    }
    if (separator == '.' && third.digits == 2 && (first.digits == 1 || second.digits == 1)) {
        return false; /* 1.2.10 is a version */
    }
    return (named ? second.digits == 0 : day_first) ? count_days(third, second, first, days)
                                                    : count_days(third, first, second, days);
}

static bool take_sixtieths(const char **text, date_part *part) {
    return take_number(text, 2, part) && part->digits == 2 && part->value <= 60;
}

static bool take_zone(const char **text, double *seconds) {
    *text += ori_starts_with(*text, "z") + ori_starts_with(*text, "utc");
    if (**text != '+' && **text != '-') {
        return true;
    }
    int sign = *(*text)++ == '-' ? -1 : 1;
    date_part hours;
    date_part minutes = {};
    if (!take_sixtieths(text, &hours)) {
        return false;
    }
    *text += **text == ':';
    if (ori_is_digit(**text) && !take_sixtieths(text, &minutes)) {
        return false;
    }
    date_part offset_seconds = {};
    if (**text == ':') {
        ++*text;
        if (!take_sixtieths(text, &offset_seconds)) {
            return false;
        }
    }
    *seconds -= sign * (3600 * hours.value + 60 * minutes.value + offset_seconds.value);
    return true;
}

/* The decimals of a second, or 0 if none follow. */
static double take_fraction(const char **text) {
    double digits = 0;
    double divisor = 1;
    if (**text == '.' || **text == ',') {
        while (ori_is_digit(*++*text)) {
            if (divisor < 1e15) {
                digits = 10 * digits + (**text - '0');
                divisor *= 10;
            }
        }
    }
    return digits / divisor;
}

static bool take_time(const char **text, double *seconds) {
    date_part hour;
    date_part minute;
    date_part second = {};
    if (!take_number(text, 2, &hour) || **text != ':') {
        return false;
    }
    ++*text;
    if (!take_sixtieths(text, &minute)) {
        return false;
    }
    if (**text == ':') {
        ++*text;
        if (!take_sixtieths(text, &second)) {
            return false;
        }
    }
    *seconds = 60 * minute.value + second.value;
    *seconds += second.digits ? take_fraction(text) : 0;
    skip_spaces(text);
    bool afternoon = ori_starts_with(*text, "pm");
    if (hour.value <= 12 && (afternoon || ori_starts_with(*text, "am"))) {
        hour.value = hour.value % 12 + (afternoon ? 12 : 0);
        *text += 2;
    }
    *seconds += 3600 * hour.value;
    return take_zone(text, seconds);
}

bool ori_date_read(const char *text, bool day_first, double *seconds) {
    skip_spaces(&text);
    const char *rest = text;
    double days = 0;
    bool dated = take_date(&rest, day_first, &days);
    if (dated && *rest == '/') {
        /* An interval, as pandas writes a week. */
        double last_day = 0;
        rest++;
        dated = take_date(&rest, day_first, &last_day) && last_day >= days;
    }
    if (dated) {
        text = rest + (*rest == 'T' || *rest == ',');
        skip_spaces(&text);
    }
    *seconds = 0;
    if ((*text || !dated) && !take_time(&text, seconds)) {
        return false;
    }
    skip_spaces(&text);
    *seconds += (dated ? days : 0) * ORI_DAY_SECONDS;
    return !*text;
}

void ori_date_write(double seconds, char text[ORI_NUMBER_BYTES]) {
    time_t whole = (time_t)floor(seconds);
    int microseconds = (int)fmin(round((seconds - (double)whole) * 1e6), 999'999);
    struct tm parts = {};
    gmtime_r(&whole, &parts);
    ori_format(text, ORI_NUMBER_BYTES, "%04d-%02d-%02d %02d:%02d:%02d.%06d", parts.tm_year + 1900,
               parts.tm_mon + 1, parts.tm_mday, parts.tm_hour, parts.tm_min, parts.tm_sec,
               microseconds);
    if (microseconds == 0) {
        text[strlen(whole % ORI_DAY_SECONDS ? "1970-01-01 00:00:00" : "1970-01-01")] = '\0';
    }
}

static bool take_iso_duration(const char **text, double *seconds) {
    static const struct {
        char designator;
        bool is_time;
        double seconds;
    } units[] = {{'W', false, 7.0 * ORI_DAY_SECONDS},
                 {'D', false, ORI_DAY_SECONDS},
                 {'H', true, 3600},
                 {'M', true, 60},
                 {'S', true, 1}};
    bool is_time = false;
    bool found = false;
    for (size_t i = 0; i < sizeof units / sizeof units[0]; i++) {
        if (units[i].is_time && !is_time && **text == 'T') {
            is_time = true;
            ++*text;
        }
        const char *next = *text;
        date_part count;
        if (units[i].is_time != is_time || !take_number(&next, 9, &count)) {
            continue;
        }
        double fraction = take_fraction(&next);
        if (*next == units[i].designator) {
            *seconds += (count.value + fraction) * units[i].seconds;
            *text = next + 1;
            found = true;
        }
    }
    return found;
}

/* H:MM:SS with any number of hours. */
static bool take_elapsed_time(const char **text, double *seconds) {
    date_part parts[3];
    if (!take_number(text, 9, &parts[0])) {
        return false;
    }
    for (size_t i = 1; i < 3; i++) {
        if (**text != ':') {
            return false;
        }
        ++*text;
        if (!take_sixtieths(text, &parts[i])) {
            return false;
        }
    }
    *seconds = 3600.0 * parts[0].value + 60 * parts[1].value + parts[2].value + take_fraction(text);
    return true;
}

/* After a count of days, the time is added even if the days are negative. */
static bool take_days_and_time(const char **text, double sign, double *seconds) {
    const char *next = *text;
    date_part days;
    if (!take_number(&next, 9, &days) || !ori_starts_with(next, " day")) {
        bool found = take_elapsed_time(text, seconds);
        *seconds *= sign;
        return found;
    }
    next += strlen(" day");
    next += *next == 's';
    next += strspn(next, ", +");
    *text = next;
    bool found = !*next || take_elapsed_time(text, seconds);
    *seconds += sign * days.value * ORI_DAY_SECONDS;
    return found;
}

bool ori_duration_read(const char *text, double *seconds) {
    skip_spaces(&text);
    double sign = *text == '-' ? -1 : 1;
    text += *text == '-';
    *seconds = 0;
    bool found = false;
    if (*text == 'P') {
        text++;
        found = take_iso_duration(&text, seconds);
        *seconds *= sign;
    } else {
        found = take_days_and_time(&text, sign, seconds);
    }
    skip_spaces(&text);
    return found && !*text;
}
