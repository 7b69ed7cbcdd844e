/* How many cores the system lets the process use. */
#ifndef ORI_UTIL_CPU_LIMITS_H
#define ORI_UTIL_CPU_LIMITS_H

#include <stddef.h>

/* The lowest CPU quota of the process's cgroups (v1 and v2) and their ancestors, in cores, rounded
 * up, or SIZE_MAX if there is none. `root` is put before every path: "" reads the real system. */
size_t ori_read_cgroup_quota(const char *root);

/* The lower of the calling thread's affinity and the cgroup quota, which is cached for up to a
 * second. This bounds an explicit thread count; nn_cores() also applies OMP_NUM_THREADS. */
size_t ori_count_available_cores(void);

#endif
