/* A whole library's calls in a random order, on handles that come and go. A test lists each call
 * once under one of the macros below, and a pass through that list makes one of them. */
#ifndef TESTS_PROPERTY_CALLS_H
#define TESTS_PROPERTY_CALLS_H

#include "draw.h"

/* A call that gives a status, and one that gives a value. */
#define ATTEMPT(call) (is_its_turn() ? note_call(#call, succeeds(call)) : (void)0)
#define ASK(call) (is_its_turn() ? note_call(#call, (call) != 0) : (void)0)

/* A call whose last argument is `&made`. A new handle takes the place of the old one. */
#define MAKE(type, place, call)                                                                    \
    do {                                                                                           \
        if (is_its_turn()) {                                                                       \
            struct type *made = (void *)&made;                                                     \
            bool worked = succeeds(call);                                                          \
            assert_true(worked || !made);                                                          \
            note_call(#call, made);                                                                \
            if (made) {                                                                            \
                type##_destroy(place);                                                             \
                (place) = made;                                                                    \
            }                                                                                      \
        }                                                                                          \
    } while (0)

#define DESTROY(type, place)                                                                       \
    (is_its_turn() ? (type##_destroy(place), (place) = NULL, note_call(#type "_destroy(", true))   \
                   : (void)0)

bool is_its_turn(void);
void note_call(const char *call, bool worked);

/* Makes one of the calls in `list`. */
void call_any(uint64_t *seed, void (*list)(void *user), void *user);

/* Mostly `right`, and at times one off, 0 or far too large. */
size_t mostly(uint64_t *seed, size_t right);

/* Room for `count` values of `size` bytes, after which a sanitizer sees any write. There are two
 * such places. */
void *room_for(size_t place, size_t count, size_t size);

/* Fails unless each symbol of a version script has been called with success, in a run of the
 * usual cases. */
void assert_all_called(const char *version_script);

#endif
