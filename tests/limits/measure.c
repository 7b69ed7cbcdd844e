/* measure PROGRAM [ARGUMENT]...: runs it with no output, and prints its CPU seconds and peak bytes.
 * A child's peak starts from its parent's, so a test in Python cannot measure that itself. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_SECONDS = 120
};

static double seconds(struct timeval time) {
    return (double)time.tv_sec + 1e-6 * (double)time.tv_usec;
}

int main(int argc, char **argv) {
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        setrlimit(RLIMIT_CPU, &(struct rlimit){MOST_SECONDS, MOST_SECONDS});
        setrlimit(RLIMIT_DATA, &(struct rlimit){(rlim_t)4 << 30, (rlim_t)4 << 30});
        if (freopen("/dev/null", "w", stdout)) {
            execv(argv[1], argv + 1);
        }
        _exit(1);
    }
    int status = 0;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) != child) {
        return 1;
    }
    printf("%f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), 1024 * usage.ru_maxrss);
    return status != 0;
}
