#include "util/cpu_limits.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/memory.h"
#include "util/text.h"

static FILE *open_in_directory(const char *directory, const char *name) {
    char path[PATH_MAX];
    return ori_format(path, sizeof path, "%s/%s", directory, name) < sizeof path ? fopen(path, "re")
                                                                                 : nullptr;
}

/* The integer at `field_index` of a file's first line. It is 0 for "max" or a missing file. */
static long long read_integer(const char *directory, const char *name, int field_index) {
    char line[64];
    FILE *file = open_in_directory(directory, name);
    char *rest = file ? fgets(line, sizeof line, file) : nullptr;
    long long value = 0;
    for (int i = 0; i <= field_index; i++) {
        value = rest ? strtoll(strsep(&rest, " "), nullptr, 10) : 0;
    }
    if (file) {
        fclose(file);
    }
    return value;
}

static size_t read_directory_quota(const char *directory, bool is_v2) {
    long long quota = read_integer(directory, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
    if (quota <= 0) {
        return SIZE_MAX;
    }
    long long period = read_integer(directory, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2);
    return period > 0 ? ori_divide_round_up((size_t)quota, (size_t)period) : SIZE_MAX;
}

/* Whether a comma-separated list, which this consumes, has "cpu". */
static bool has_cpu_controller(char *list) {
    while (list) {
        if (strcmp(strsep(&list, ",\n"), "cpu") == 0) {
            return true;
        }
    }
    return false;
}

/* mountinfo writes a space or a backslash in a path as a backslash and three octal digits. */
static void unescape_path(char *path) {
    char *output = path;
    for (; *path; path++) {
        bool is_escape = *path == '\\' && strspn(path + 1, "01234567") >= 3;
        *output++ =
            (char)(is_escape ? (path[1] & 7) << 6 | (path[2] & 7) << 3 | (path[3] & 7) : *path);
        path += is_escape ? 3 : 0;
    }
    *output = '\0';
}

/* `line` is "ID PARENT DEVICE ROOT MOUNT_POINT OPTIONS... - TYPE SOURCE CONTROLLERS". A container
 * may mount only the subtree at ROOT, so the walk to the ancestors ends at the mount point. */
static size_t read_mount_quota(const char *root, char *line, const char *cgroup, bool is_v2) {
    const char *type = strstr(line, is_v2 ? " - cgroup2 " : " - cgroup ");
    if (!type || !(is_v2 || has_cpu_controller(strrchr(type, ' ') + 1))) {
        return SIZE_MAX;
    }
    char *mount_root = nullptr;
    char *mount_point = nullptr;
    for (int field = 0; field < 5; field++) {
        mount_root = mount_point;
        mount_point = strsep(&line, " ");
    }
    if (!mount_root || !mount_point) {
        return SIZE_MAX;
    }
    unescape_path(mount_root);
    unescape_path(mount_point);
    size_t root_length = strcmp(mount_root, "/") == 0 ? 0 : strlen(mount_root);
    char directory[PATH_MAX];
    if (strncmp(cgroup, mount_root, root_length) != 0 || !strchr("/", cgroup[root_length]) ||
        ori_format(directory, sizeof directory, "%s%s%s/", root, mount_point,
                   cgroup + root_length) >= sizeof directory) {
        return SIZE_MAX;
    }
    char *relative_path = directory + strlen(root) + strlen(mount_point);
    size_t quota = SIZE_MAX;
    for (char *slash; (slash = strrchr(relative_path, '/'));) {
        *slash = '\0';
        quota = ori_min(quota, read_directory_quota(directory, is_v2));
    }
    return quota;
}

static size_t read_hierarchy_quota(const char *root, const char *cgroup, bool is_v2) {
    size_t quota = SIZE_MAX;
    FILE *mounts = open_in_directory(root, "proc/self/mountinfo");
    if (mounts) {
        for (char line[PATH_MAX]; fgets(line, sizeof line, mounts);) {
            quota = ori_min(quota, read_mount_quota(root, line, cgroup, is_v2));
        }
        fclose(mounts);
    }
    return quota;
}

size_t ori_read_cgroup_quota(const char *root) {
    size_t quota = SIZE_MAX;
    FILE *cgroups = open_in_directory(root, "proc/self/cgroup");
    if (!cgroups) {
        return quota;
    }
    /* Each line is "ID:CONTROLLERS:PATH". That of v2 lists no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, cgroups);) {
        line[strcspn(line, "\n")] = '\0';
        char *path = line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        bool is_v2 = path && !*controllers;
        if (path && (is_v2 || has_cpu_controller(controllers))) {
            quota = ori_min(quota, read_hierarchy_quota(root, path, is_v2));
        }
    }
    fclose(cgroups);
    return quota;
}

/* Lock-free, so that it is safe across fork. Threads that race read the same files. */
static size_t get_cached_quota(void) {
    static atomic_size_t quota;
    static atomic_long expiry_second;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (now.tv_sec >= expiry_second) {
        quota = ori_read_cgroup_quota("");
        expiry_second = (long)now.tv_sec + 1;
    }
    return quota;
}

static size_t count_affinity_cores(void) {
#ifdef __linux__
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0) {
        return (size_t)CPU_COUNT(&cores);
    }
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

size_t ori_count_available_cores(void) {
    return ori_min(count_affinity_cores(), get_cached_quota());
}
