#include "caps.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "support/support.h"

enum {
    SECONDS = 10
};

static struct rlimit usual_data;
static struct rlimit usual_time;

/* What RLIMIT_DATA counts: writable private memory, touched or not. */
static size_t bytes_held(void) {
    static const char label[] = "VmData:";
    FILE *file = fopen("/proc/self/status", "re");
    char line[256];
    size_t kilobytes = 0;
    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) == 0) {
            kilobytes = strtoull(line + strlen(label), NULL, 10);
        }
    }
    if (file) {
        fclose(file);
    }
    assert_true(kilobytes > 0);
    return kilobytes << 10;
}

static void lower(int resource, size_t most, struct rlimit *usual) {
    assert_int_equal(getrlimit(resource, usual), 0);
    struct rlimit lowered = {most < usual->rlim_cur ? most : usual->rlim_cur, usual->rlim_max};
    assert_int_equal(setrlimit(resource, &lowered), 0);
}

void prepare_caps(void) {
#ifdef __GLIBC__
    /* Large blocks would stay in the heap when freed, and serve a later call beyond its cap. */
    mallopt(M_MMAP_THRESHOLD, 64 << 10);
#endif
}

void impose_caps(size_t megabytes) {
    if (CAPPED) {
        lower(RLIMIT_CPU, (size_t)(clock() / CLOCKS_PER_SEC) + SECONDS, &usual_time);
        lower(RLIMIT_DATA, bytes_held() + (megabytes << 20), &usual_data);
    }
}

nn_status lift_caps(nn_status status) {
    if (CAPPED) {
        setrlimit(RLIMIT_DATA, &usual_data);
        setrlimit(RLIMIT_CPU, &usual_time);
    }
    return status;
}
