#include "eight_cores.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

__typeof__(sched_getaffinity) __wrap_sched_getaffinity;
__typeof__(pthread_create) __wrap_pthread_create, __real_pthread_create;

static atomic_size_t started;

int __wrap_sched_getaffinity(pid_t process, size_t size, cpu_set_t *cores) {
    (void)process;
    CPU_ZERO_S(size, cores);
    for (size_t core = 0; core < 8; core++) {
        CPU_SET_S(core, size, cores);
    }
    return 0;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*body)(void *), void *argument) {
    started++;
    return __real_pthread_create(thread, attributes, body, argument);
}

size_t threads_started(void) {
    return started;
}
