/* Failing with a message. */
#ifndef ORI_UTIL_STATUS_H
#define ORI_UTIL_STATUS_H

#include <origann/base.h>

#define ORI_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

constexpr size_t ORI_MESSAGE_BYTES = 1024;

/* Sets this thread's message. Arguments may point into the present one. */
void ori_set_message(const char *format, ...) ORI_PRINTF(1) __attribute__((cold));

/* Sets the message and yields `status`. */
#define ORI_FAIL(status, ...) (ori_set_message(__VA_ARGS__), (status))

/* Returns from the calling function if `call` fails. */
#define ORI_TRY(call)                                                                              \
    do {                                                                                           \
        nn_status try_status = (call);                                                             \
        if (try_status != NN_OK) {                                                                 \
            return try_status;                                                                     \
        }                                                                                          \
    } while (0)

#define ORI_REQUIRE(pointer)                                                                       \
    do {                                                                                           \
        if (!(pointer)) {                                                                          \
            return ORI_FAIL(NN_ERROR_ARGUMENT, "%s is NULL", #pointer);                            \
        }                                                                                          \
    } while (0)

/* Starts a call that makes a handle. */
#define ORI_REQUIRE_RESULT(handle)                                                                 \
    do {                                                                                           \
        ORI_REQUIRE(handle);                                                                       \
        *(handle) = NULL;                                                                          \
    } while (0)

/* Puts "prefix: " before the message if `status` is a failure, and yields `status`. */
static inline nn_status ori_prefix_error(const char *prefix, nn_status status) {
    return status ? ORI_FAIL(status, "%.200s: %s", prefix, nn_last_error()) : NN_OK;
}

#endif
