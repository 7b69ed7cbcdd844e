#include "table/split.h"

#include <string.h>

#include <csv.h>

enum {
    FIELD_GROWTH = 1 << 16
};

typedef struct line_finder {
    const char *end;
    const char *feed; /* the next line feed or the end, so that a file with none is searched once */
} line_finder;

/* The start of the next line, or NULL if the text ends first. */
static const char *next_line(line_finder *finder, const char *line) {
    if (!finder->feed || finder->feed < line) {
        const char *feed = memchr(line, '\n', (size_t)(finder->end - line));
        finder->feed = feed ? feed : finder->end;
    }
    const char *carriage = memchr(line, '\r', (size_t)(finder->feed - line));
    if (carriage && carriage + 1 < finder->feed) {
        return carriage + 1;
    }
    return finder->feed < finder->end ? finder->feed + 1 : nullptr;
}

size_t ori_skip_lines(const char *text, size_t size, size_t lines) {
    line_finder finder = {.end = text + size};
    const char *line = text;
    for (size_t i = 0; line && i < lines; i++) {
        line = next_line(&finder, line);
    }
    return line ? (size_t)(line - text) : size;
}

static nn_status feed(ori_splitter *splitter, struct csv_parser *parser, const char *text,
                      size_t size) {
    unsigned char options = (unsigned char)csv_get_opts(parser);
    for (size_t at = 0; at < size;) {
        at +=
            csv_parse(parser, text + at, size - at, splitter->on_field, splitter->on_row, splitter);
        if (at == size) {
            break;
        }
        if (csv_error(parser) != CSV_EPARSE) {
            return NN_ERROR_MEMORY;
        }
        if (parser->quoted || !text[at]) {
            splitter->bad_quote = text[at] != '\0';
            return NN_ERROR_FORMAT;
        }
        /* A quote inside a field that has none around it, as in 5" pipe, is harmless. */
        csv_set_opts(parser, options & ~CSV_STRICT);
        size_t taken = csv_parse(parser, text + at++, 1, nullptr, nullptr, nullptr);
        csv_set_opts(parser, options);
        if (!taken) {
            return NN_ERROR_MEMORY;
        }
    }
    return splitter->status;
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

/* The end of the field that goes on at `text`. `*in_quotes` carries over to the next line. */
static const char *find_field_end(const char *text, const char *end, bool quotes, bool *in_quotes) {
    bool is_quoted = *in_quotes || (quotes && *text == '"');
    for (; text < end && (*in_quotes || !is_blank(*text)); text++) {
        *in_quotes ^= is_quoted && *text == '"';
    }
    return text;
}

/* libcsv takes one separator between fields, so it gets one space for each run of blanks. */
static nn_status feed_aligned(ori_splitter *splitter, struct csv_parser *parser, const char *line,
                              size_t size) {
    const char *end = line + size;
    bool in_quotes = parser->quoted;
    nn_status status = NN_OK;
    for (const char *next = line; !status && next < end;) {
        bool is_first = next == line;
        while (!in_quotes && next < end && is_blank(*next)) {
            next++;
        }
        if (next == end) {
            break;
        }
        if (!is_first && *next != '\r' && *next != '\n') {
            status = feed(splitter, parser, " ", 1);
        }
        const char *field_end = find_field_end(next, end, splitter->dialect.quotes, &in_quotes);
        status = status ? status : feed(splitter, parser, next, (size_t)(field_end - next));
        next = field_end;
    }
    return status;
}

static nn_status split_lines(ori_splitter *splitter, struct csv_parser *parser) {
    line_finder finder = {.end = splitter->text + splitter->size};
    size_t lines = 0;
    for (const char *line = splitter->text; line < finder.end && !splitter->stop;) {
        const char *next = next_line(&finder, line);
        if (!next && !splitter->last) {
            return NN_OK;
        }
        size_t size = (size_t)((next ? next : finder.end) - line);
        nn_status status =
            (splitter->dialect.is_aligned ? feed_aligned : feed)(splitter, parser, line, size);
        if (!status && !next) {
            status = feed(splitter, parser, "\n", 1);
        }
        if (status) {
            return status;
        }
        line += size;
        lines++;
        if (!parser->quoted) {
            splitter->used = (size_t)(line - splitter->text);
            splitter->lines = lines;
        }
    }
    splitter->bad_quote = parser->quoted && splitter->last && !splitter->lenient;
    return splitter->bad_quote ? NN_ERROR_FORMAT : NN_OK;
}

nn_status ori_split(ori_splitter *splitter) {
    struct csv_parser parser;
    csv_init(&parser, splitter->lenient ? 0 : CSV_STRICT);
    csv_set_blk_size(&parser, FIELD_GROWTH);
    csv_set_delim(&parser, (unsigned char)splitter->dialect.separator);
    csv_set_quote(&parser, splitter->dialect.quotes ? '"' : '\0');
    nn_status status = split_lines(splitter, &parser);
    csv_free(&parser);
    return status;
}
