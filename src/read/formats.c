#include "formats.h"

#include <string.h>

#include "table/number.h"
#include "table/string_pool.h"
#include "util/memory.h"

static constexpr size_t LINE_PREFIX_BYTES = 200;
static constexpr size_t SAMPLE_LINES = 20;

/* The first entry that matches wins. `member` is a name inside a zip archive. */
static const struct {
    const char *signature, *member;
    ori_foreign_format format;
} binary_formats[] = {
    {"PK\x03\x04",
     ".npy",
     {"is a NumPy .npz archive: unzip it, and give one of its .npy files", false}},
    {"PK\x03\x04",
     "opendocument",
     {"is an OpenDocument spreadsheet (.ods): save the sheet as CSV", true}},
    {"PK\x03\x04", ".xml", {"is an Excel workbook (.xlsx): save the sheet as CSV", true}},
    {"PK\x03\x04",
     "",
     {"is a zip archive, such as .xlsx or .npz: save the sheet as CSV, or unzip the file to read",
      true}},
    {"\xd0\xcf\x11\xe0", "", {"is an Excel workbook (.xls): save the sheet as CSV", true}},
    {"PAR1\x15",
     "",
     {"is a Parquet file: save it as CSV, or load it as a data frame in Python", true}},
    {"ARROW1",
     "",
     {"is an Arrow or Feather file: save it as CSV, or load it as a data frame in Python", true}},
    {"SQLite format 3", "", {"is an SQLite database: export a table as CSV", true}},
    {"$FL2@(#)", "", {"is an SPSS file: export it as CSV", true}},
    {"<stata_dta>", "", {"is a Stata file: export it as CSV", true}},
    {"BZh91AY&SY", "", {"is compressed with bzip2: decompress it, or use gzip", true}},
    {"\xfd"
     "7zXZ",
     "",
     {"is compressed with xz: decompress it, or use gzip", true}},
    {"\x28\xb5\x2f\xfd", "", {"is compressed with zstd: decompress it, or use gzip", true}},
    {"\x1f\x8b", "", {"is gzipped twice: gunzip it once", true}},
    {"\xff\xd8\xff", "", {"is a JPEG image: convert it to PNG", false}},
    {"\x89HDF", "", {"is an HDF5 file: save its array with numpy.save", false}},
    {"MATLAB 5.0 MAT", "", {"is a MATLAB file: save its array as CSV or .npy", false}},
};

const ori_foreign_format *ori_identify_binary_format(const char *bytes, size_t size) {
    static const ori_foreign_format pickle = {
        "looks like a Python pickle: save an array with numpy.save, or a data frame as CSV", false};
    size = ori_min(size, ORI_FORMAT_PREFIX_BYTES);
    for (size_t i = 0; i < ORI_COUNT(binary_formats); i++) {
        const char *signature = binary_formats[i].signature;
        const char *member = binary_formats[i].member;
        if (size >= strlen(signature) && memcmp(bytes, signature, strlen(signature)) == 0 &&
            memmem(bytes, size, member, strlen(member))) {
            return &binary_formats[i].format;
        }
    }
    return size >= 2 && (unsigned char)bytes[0] == 0x80 && bytes[1] >= 2 && bytes[1] <= 5 ? &pickle
                                                                                          : nullptr;
}

/* Copies the start of the next line that is neither blank nor a comment, and moves past it. */
static bool take_line(const char **text, const char *end, char line[LINE_PREFIX_BYTES]) {
    while (*text < end) {
        const char *start = *text;
        const char *feed = memchr(start, '\n', (size_t)(end - start));
        *text = feed ? feed + 1 : end;
        size_t length = ori_min((size_t)(*text - start), LINE_PREFIX_BYTES - 1);
        memcpy(line, start, length);
        line[length] = '\0';
        if (!strchr("%#", line[strspn(line, " \t\r\n")])) {
            return true;
        }
    }
    return false;
}

/* Whether the line starts with a label and an index:value pair that is no time of day. */
static bool is_libsvm_line(const char *line) {
    size_t label_length = strspn(line, "0123456789+-.,eE");
    const char *pair = line + label_length + strspn(line + label_length, " \t");
    size_t index_length = ori_starts_with(pair, "qid") + strspn(pair, "0123456789");
    if (label_length == 0 || pair == line + label_length || index_length == 0 ||
        pair[index_length] != ':') {
        return false;
    }
    const char *value = pair + index_length + 1;
    size_t value_length = strspn(value, "0123456789+-.eE");
    bool could_be_time =
        index_length <= 2 && value_length == 2 && ori_is_digit(*value) && *value < '6';
    return value_length > 0 && !could_be_time && strchr(" \t\r\n", value[value_length]);
}

const ori_foreign_format *ori_identify_text_format(const char *bytes, size_t size) {
    static const ori_foreign_format arff = {
        "is an ARFF file: convert it to CSV, with the @attribute names as the header above the "
        "rows that follow @data",
        true};
    static const ori_foreign_format libsvm = {
        "is in the sparse LIBSVM (svmlight) format: convert it to CSV or .npy, as with "
        "sklearn.datasets.load_svmlight_file",
        true};
    static const ori_foreign_format json = {"is JSON: convert it to CSV, as with pandas.read_json",
                                            true};
    static const ori_foreign_format markup = {"is HTML or XML: save the table as CSV", true};
    const char *end = bytes + size;
    char line[LINE_PREFIX_BYTES];
    if (!take_line(&bytes, end, line)) {
        return nullptr;
    }
    const char *first = line + strspn(line, " \t");
    if (ori_starts_with(first, "@relation")) {
        return &arff;
    }
    if (ori_starts_with(first, "<?xml") || ori_starts_with(first, "<!doctype") ||
        ori_starts_with(first, "<html")) {
        return &markup;
    }
    size_t bracket_length = strspn(first, "[{ \r\n");
    if (bracket_length &&
        (!first[bracket_length] || (first[bracket_length] == '"' && strchr(first, '{')))) {
        return &json;
    }
    /* A row of zeros has no pair, and a few pairs may look like times. */
    size_t line_count = 1;
    size_t sparse_count = is_libsvm_line(first);
    for (; line_count < SAMPLE_LINES && take_line(&bytes, end, line); line_count++) {
        sparse_count += is_libsvm_line(line);
    }
    return 4 * sparse_count > line_count ? &libsvm : nullptr;
}
