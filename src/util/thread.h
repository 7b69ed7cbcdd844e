/* Starting a thread inside a host process. */
#ifndef ORI_UTIL_THREAD_H
#define ORI_UTIL_THREAD_H

#include <pthread.h>

/* Starts a joinable thread with every asynchronous signal blocked, so that the host's signals go to
 * the host's threads. Returns false if the system has no resources for it. */
bool ori_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
