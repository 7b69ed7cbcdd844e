/* This calls inflate and not gzread, which passes over anything that follows the gzip stream. */
#include "source.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <zlib.h>

#include "failure.h"

enum {
    BUFFER_BYTES = 1 << 17,
    DROPPED_BYTES = 1 << 14,
    FIRST_ALLOCATION = 1 << 20,
    LONGEST_INFLATE = 1 << 30, /* zlib's sizes are 32-bit */
    GZIP_WINDOW_BITS = MAX_WBITS + 16
};

const char ori_standard_input[] = "standard input";

struct ori_source {
    const char *path;
    FILE *file;
    bool gzipped;
    bool between_members; /* a gzip file is one or more streams, end to end */
    z_stream stream;      /* next_in and avail_in track the buffer of a plain file too */
    unsigned char buffer[BUFFER_BYTES];
};

static nn_status read_file(ori_source *source, void *bytes, size_t size, size_t *delivered) {
    *delivered = fread(bytes, 1, size, source->file);
    return ferror(source->file) ? ori_report_errno(source->path) : NN_OK;
}

static nn_status refill(ori_source *source) {
    size_t delivered = 0;
    nn_status status = read_file(source, source->buffer, BUFFER_BYTES, &delivered);
    source->stream.next_in = source->buffer;
    source->stream.avail_in = (uInt)delivered;
    return status;
}

static nn_status start(ori_source *source) {
    source->file = source->path == ori_standard_input ? stdin : fopen(source->path, "rbe");
    if (!source->file) {
        return ori_report_errno(source->path);
    }
    nn_status status = refill(source);
    if (status || source->stream.avail_in < 2 || memcmp(source->buffer, "\x1f\x8b", 2) != 0) {
        return status;
    }
    source->gzipped = inflateInit2(&source->stream, GZIP_WINDOW_BITS) == Z_OK;
    return source->gzipped ? NN_OK : ORI_OUT_OF_MEMORY_IN(source->path);
}

nn_status ori_source_open(const char *path, ori_source **source) {
    *source = calloc(1, sizeof **source);
    if (!*source) {
        return ORI_OUT_OF_MEMORY_IN(path);
    }
    (*source)->path = path;
    nn_status status = start(*source);
    if (status) {
        ori_source_close(*source);
        *source = nullptr;
    }
    return status;
}

void ori_source_close(ori_source *source) {
    if (source->gzipped) {
        inflateEnd(&source->stream);
    }
    if (source->file && source->file != stdin) {
        fclose(source->file);
    }
    free(source);
}

const char *ori_source_path(const ori_source *source) {
    return source->path;
}

static nn_status read_plain(ori_source *source, unsigned char *bytes, size_t size,
                            size_t *delivered) {
    size_t buffered = ori_min(size, source->stream.avail_in);
    memcpy(bytes, source->stream.next_in, buffered);
    source->stream.next_in += buffered;
    source->stream.avail_in -= (uInt)buffered;
    nn_status status = read_file(source, bytes + buffered, size - buffered, delivered);
    *delivered += buffered;
    return status;
}

static nn_status inflate_buffered(ori_source *source) {
    z_stream *stream = &source->stream;
    if (source->between_members) {
        if (stream->next_in[0] != 0x1f) {
            return ORI_FAIL_IN(NN_ERROR_FORMAT, source->path,
                               "has extra bytes after the end of its gzip stream");
        }
        inflateReset(stream);
    }
    int result = inflate(stream, Z_NO_FLUSH);
    source->between_members = result == Z_STREAM_END;
    if (result == Z_MEM_ERROR) {
        return ORI_OUT_OF_MEMORY_IN(source->path);
    }
    if (result != Z_OK && result != Z_STREAM_END) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, source->path, "the gzip stream is damaged: %s",
                           stream->msg ? stream->msg : zError(result));
    }
    return NN_OK;
}

static nn_status read_gzipped(ori_source *source, unsigned char *bytes, size_t size,
                              size_t *delivered) {
    z_stream *stream = &source->stream;
    *delivered = 0;
    while (*delivered < size) {
        nn_status status = stream->avail_in ? NN_OK : refill(source);
        if (status || (!stream->avail_in && source->between_members)) {
            return status;
        }
        if (!stream->avail_in) {
            return ORI_FAIL_IN(NN_ERROR_FORMAT, source->path,
                               "is cut short: the gzip stream has no end");
        }
        stream->next_out = bytes + *delivered;
        stream->avail_out = (uInt)ori_min(size - *delivered, LONGEST_INFLATE);
        status = inflate_buffered(source);
        if (status) {
            return status;
        }
        *delivered = (size_t)(stream->next_out - bytes);
    }
    return NN_OK;
}

nn_status ori_source_read(ori_source *source, void *bytes, size_t size, size_t *delivered) {
    return source->gzipped ? read_gzipped(source, bytes, size, delivered)
                           : read_plain(source, bytes, size, delivered);
}

nn_status ori_source_read_header(ori_source *source, void *bytes, size_t size) {
    size_t delivered = 0;
    nn_status status = ori_source_read(source, bytes, size, &delivered);
    if (!status && delivered < size) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, source->path, "is cut short inside its header");
    }
    return status;
}

static nn_status check_length(const ori_source *source, size_t declared, size_t found) {
    if (found < declared) {
        return ORI_FAIL_IN(NN_ERROR_FORMAT, source->path,
                           "is cut short: its header declares %zu bytes of data, and %zu follow",
                           declared, found);
    }
    return found == declared
               ? NN_OK
               : ORI_FAIL_IN(NN_ERROR_FORMAT, source->path,
                             "has extra bytes after the %zu bytes of data that its header declares",
                             declared);
}

/* Doubles the room as bytes arrive, so that a header alone cannot claim much memory. This and the
 * next stop at the end of the file, and add what they read to `*found`. */
static nn_status read_growing(ori_source *source, size_t size, unsigned char **bytes,
                              size_t *found) {
    for (size_t filled = 0, requested = 0, delivered = 0;
         filled < size && delivered == requested;) {
        requested = ori_min(size - filled, filled ? filled : FIRST_ALLOCATION);
        unsigned char *grown = realloc(*bytes, filled + requested);
        if (!grown) {
            return ORI_OUT_OF_MEMORY_IN(source->path);
        }
        *bytes = grown;
        ORI_TRY(ori_source_read(source, grown + filled, requested, &delivered));
        filled += delivered;
        *found += delivered;
    }
    return NN_OK;
}

static nn_status drop(ori_source *source, size_t size, size_t *found) {
    unsigned char bytes[DROPPED_BYTES];
    for (size_t delivered = 1; size > 0 && delivered > 0; size -= delivered) {
        /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): zlib's next_out is set for each
         * read */
        ORI_TRY(ori_source_read(source, bytes, ori_min(size, sizeof bytes), &delivered));
        *found += delivered;
    }
    return NN_OK;
}

nn_status ori_source_read_part(ori_source *source, size_t size, size_t first, size_t count,
                               unsigned char **bytes) {
    *bytes = nullptr;
    size_t found = 0;
    nn_status status = drop(source, first, &found);
    status = status ? status : read_growing(source, count, bytes, &found);
    status = status ? status : drop(source, size - first - count + 1, &found);
    status = status ? status : check_length(source, size, found);
    if (status) {
        free(*bytes);
        *bytes = nullptr;
    }
    return status;
}

nn_status ori_source_map_rest(ori_source *source, size_t size, ori_mapping *mapping) {
    struct stat entry;
    int descriptor = fileno(source->file);
    off_t read = ftello(source->file);
    if (source->gzipped || fstat(descriptor, &entry) != 0 || !S_ISREG(entry.st_mode) || read < 0 ||
        read > entry.st_size) {
        return NN_OK;
    }
    size_t header = (size_t)read - source->stream.avail_in;
    ORI_TRY(check_length(source, size, (size_t)entry.st_size - header));
    unsigned char *start = mmap(nullptr, header + size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (start != MAP_FAILED) {
        *mapping = (ori_mapping){start, header + size, start + header};
    }
    return NN_OK;
}
