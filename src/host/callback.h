/* Calling back into the host, in its own floating-point mode, from however deep in a call. */
#ifndef ORI_HOST_CALLBACK_H
#define ORI_HOST_CALLBACK_H

#include "util/fpmode.h"

typedef struct ori_visit {
    ori_fpmode callers;
    bool outermost;
} ori_visit;

ori_visit ori_visit_begin(void);
void ori_visit_end(const ori_visit *visit);
bool ori_host_enter(void);
void ori_host_leave(const bool *visiting);

/* ORI_COMPUTE_SCOPE for a public call that may call the host. It uses thread-local storage, whose
 * first use may allocate, so real-time calls do without. */
#define ORI_CALLING_SCOPE                                                                          \
    __attribute__((cleanup(ori_visit_end), unused)) const ori_visit visit = ori_visit_begin()

/* Holds the host's mode to the end of the enclosing block. */
#define ORI_HOST_SCOPE                                                                             \
    __attribute__((cleanup(ori_host_leave), unused)) const bool visiting = ori_host_enter()

#endif
