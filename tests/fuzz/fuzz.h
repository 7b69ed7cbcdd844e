/* What the fuzz targets share. A broken property aborts, which libFuzzer and a test both notice. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <string.h>

#include <origann/nn.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Each target defines this. It gets a copy of the input that it may change, with a zero byte after
 * it, and says whether the library took the input all the way. */
bool try_input(char *bytes, size_t size);

/* Gives an input to the target. */
bool run_input(const void *bytes, size_t size);

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *condition, const char *file, int line);

/* Whether a call succeeds. A failure must leave a message of one printable line. */
#define SUCCEEDS(call) (nn_set_last_error(NN_OK, ""), judge(call, #call, __FILE__, __LINE__))
bool judge(nn_status status, const char *call, const char *file, int line);

/* The status of the latest call that was judged. */
extern nn_status last_status;

/* The same for a call that sets `handle`, which must be NULL after a failure and only then. */
#define MAKES(handle, call)                                                                        \
    (memcpy((void *)&(handle), &(void *){&last_status}, sizeof(void *)),                           \
     SUCCEEDS(call) ? (REQUIRE((handle) && (void *)(handle) != &last_status), true)                \
                    : (REQUIRE(!(handle)), false))

/* A request for over 16 MB fails, as on a small machine, and sets this. Memory that ought to follow
 * the size of the input must never do so. */
extern bool memory_was_refused;

/* Zeroed memory for the caller to free. */
void *zeros(size_t count, size_t size);

/* The paths of two temporary files, and a way to fill one. */
const char *scratch_path(int slot);
const char *scratch_file(int slot, const void *bytes, size_t size);

/* Ends the line at `*text`, and moves on to the next. With no lines left it gives NULL. */
char *take_line(char **text);

/* Both data sets have the same inputs, and these are finite. `part` holds the rows of
 * `whole` from `first` on. */
void require_same_inputs(const nn_dataset *whole, size_t first, const nn_dataset *part);

#endif
