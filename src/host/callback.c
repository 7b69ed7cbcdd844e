#include "host/callback.h"

static thread_local struct {
    bool inside; /* this thread is in one of our calls, and not in a callback of it */
    ori_fpmode mode;
} host;

ori_visit ori_visit_begin(void) {
    ori_visit visit = {ori_fpmode_enter(), !host.inside};
    if (visit.outermost) {
        host.inside = true;
        host.mode = visit.callers;
    }
    return visit;
}

/* A mode that a callback set is the host's from then on. */
void ori_visit_end(const ori_visit *visit) {
    ori_fpmode_set(visit->outermost ? host.mode : visit->callers);
    host.inside = !visit->outermost;
}

bool ori_host_enter(void) {
    bool visiting = host.inside;
    if (visiting) {
        host.inside = false;
        ori_fpmode_set(host.mode);
    }
    return visiting;
}

void ori_host_leave(const bool *visiting) {
    if (*visiting) {
        host.inside = true;
        host.mode = ori_fpmode_enter();
    }
}
