/* Calls under a cap on memory and CPU time. Past the first an allocation fails, and past the second
 * the process ends. */
#ifndef TESTS_LIMITS_CAPS_H
#define TESTS_LIMITS_CAPS_H

#include <origann/base.h>

void prepare_caps(void);

/* Allows that much memory beyond what the process holds now. */
void impose_caps(size_t megabytes);

/* Returns `status`. */
nn_status lift_caps(nn_status status);

#define WITHIN(megabytes, call) lift_caps((impose_caps(megabytes), (call)))

#endif
