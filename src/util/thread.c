#include "util/thread.h"

#include <signal.h>

#include "util/memory.h"

bool ori_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    /* A fault that is blocked would end the process without running the host's handler. */
    static const int faults[] = {SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < ORI_COUNT(faults); i++) {
        sigdelset(&blocked, faults[i]);
    }
    /* The new thread inherits the mask. Signals that arrive meanwhile stay pending. */
    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    bool started = pthread_create(thread, nullptr, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    return started;
}
