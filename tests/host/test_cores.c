/* The limits on nn_cores(). Each cgroup test builds /proc and /sys in a temporary directory. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "data/fixtures.h"
#include "util/cpu_limits.h"

#define V2_MOUNT "30 24 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_DIRECTORY "sys/fs/cgroup/cpu,cpuacct"

static void create_file(const char *path, const char *text) {
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char directory[PATH_MAX];
        snprintf(directory, sizeof directory, "%.*s", (int)(slash - path), path);
        mkdir(directory, 0700);
    }
    write_file(path, text, strlen(text));
}

static void create_proc(const char *cgroup, const char *mountinfo) {
    create_file("proc/self/cgroup", cgroup);
    create_file("proc/self/mountinfo", mountinfo);
}

static void the_lowest_v2_quota_among_the_ancestors_applies(void **) {
    create_proc("0::/pods/pod/job\n", "22 1 8:1 / / rw - ext4 /dev/vda rw\n" V2_MOUNT);
    create_file("sys/fs/cgroup/pods/pod/job/cpu.max", "max 100000\n");
    create_file("sys/fs/cgroup/pods/sibling/cpu.max", "100000 100000\n");
    assert_int_equal(ori_read_cgroup_quota("."), SIZE_MAX);
    create_file("sys/fs/cgroup/pods/pod/job/cpu.max", "800000 100000\n");
    assert_int_equal(ori_read_cgroup_quota("."), 8);
    create_file("sys/fs/cgroup/pods/cpu.max", "125000 50000\n");
    assert_int_equal(ori_read_cgroup_quota("."), 3);
}

static void a_cgroup_namespace_has_its_quota_at_the_mount_point(void **) {
    create_proc("0::/\n", V2_MOUNT);
    create_file("sys/fs/cgroup/cpu.max", "10000 100000\n");
    assert_int_equal(ori_read_cgroup_quota("."), 1);
}

static void v1_quotas_apply_beside_a_v2_hierarchy(void **) {
    create_proc("4:cpuset:/other\n3:cpu,cpuacct:/batch/job\n0::/\n",
                "35 30 0:30 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
                "36 30 0:31 / /" V1_DIRECTORY " rw - cgroup cgroup rw,cpu,cpuacct\n"
                "37 30 0:32 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n");
    create_file(V1_DIRECTORY "/other/cpu.cfs_quota_us", "100000\n");
    create_file(V1_DIRECTORY "/other/cpu.cfs_period_us", "100000\n");
    create_file(V1_DIRECTORY "/batch/job/cpu.cfs_quota_us", "-1\n");
    create_file(V1_DIRECTORY "/batch/job/cpu.cfs_period_us", "100000\n");
    assert_int_equal(ori_read_cgroup_quota("."), SIZE_MAX);
    create_file(V1_DIRECTORY "/batch/cpu.cfs_quota_us", "200000\n");
    create_file(V1_DIRECTORY "/batch/cpu.cfs_period_us", "50000\n");
    assert_int_equal(ori_read_cgroup_quota("."), 4);
}

static void a_mounted_subtree_applies_only_to_its_descendants(void **) {
    const char *mountinfo =
        "36 30 0:31 /docker/a\\134x2db /my\\040cgroups ro - cgroup none rw,cpu\n";
    create_proc("1:cpu:/docker/a\\x2db/worker\n", mountinfo);
    create_file("my cgroups/worker/cpu.cfs_quota_us", "200000\n");
    create_file("my cgroups/worker/cpu.cfs_period_us", "100000\n");
    create_file("my cgroups/cpu.cfs_quota_us", "300000\n");
    create_file("my cgroups/cpu.cfs_period_us", "100000\n");
    assert_int_equal(ori_read_cgroup_quota("."), 2);
    create_proc("1:cpu:/docker/a\\x2db\n", mountinfo);
    assert_int_equal(ori_read_cgroup_quota("."), 3);
    create_proc("1:cpu:/docker/a\\x2dbc\n", mountinfo);
    assert_int_equal(ori_read_cgroup_quota("."), SIZE_MAX);
}

static void missing_or_malformed_files_set_no_limit(void **) {
    assert_int_equal(ori_read_cgroup_quota("."), SIZE_MAX);
    create_proc("\n0\n0:\n0::/\n", " - cgroup2 \n\n" V2_MOUNT);
    const char *contents[] = {"", "100000", "100000 0\n", "-5 100000\n"};
    for (size_t i = 0; i < COUNT(contents); i++) {
        create_file("sys/fs/cgroup/cpu.max", contents[i]);
        assert_int_equal(ori_read_cgroup_quota("."), SIZE_MAX);
    }
}

static void omp_num_threads_only_lowers_the_default_thread_count(void **) {
    size_t available = ori_count_available_cores();
    const struct {
        const char *value;
        size_t expected;
    } cases[] = {{"1", 1},        {" 1 ", 1},       {"1,4", 1},        {"100000", available},
                 {"", available}, {"0", available}, {"-1", available}, {"1x", available}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_int_equal(setenv("OMP_NUM_THREADS", cases[i].value, 1), 0);
        assert_int_equal(nn_cores(), cases[i].expected);
        assert_int_equal(ori_count_available_cores(), available);
    }
    assert_int_equal(unsetenv("OMP_NUM_THREADS"), 0);
    assert_int_equal(nn_cores(), available);
}

#define CGROUP_TEST(name)                                                                          \
    cmocka_unit_test_setup_teardown(name, enter_scratch_folder, leave_scratch_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        CGROUP_TEST(the_lowest_v2_quota_among_the_ancestors_applies),
        CGROUP_TEST(a_cgroup_namespace_has_its_quota_at_the_mount_point),
        CGROUP_TEST(v1_quotas_apply_beside_a_v2_hierarchy),
        CGROUP_TEST(a_mounted_subtree_applies_only_to_its_descendants),
        CGROUP_TEST(missing_or_malformed_files_set_no_limit),
        cmocka_unit_test(omp_num_threads_only_lowers_the_default_thread_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
