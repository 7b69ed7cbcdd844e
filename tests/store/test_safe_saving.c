/* Saving loses nothing. The library's write, fsync, rename and access calls are wrapped here. */
#include <dirent.h>
#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <unistd.h>

#include "data/fixtures.h"

#define PATH "model"
#define OLD_CONTENT "the older file"

static struct {
    char calls[256]; /* 'w', 's' or 'r' for each write, sync or rename so far */
    size_t count;
    size_t failing; /* the call that goes wrong, from 1 */
    int error;      /* its errno, or 0 to be killed there */
    size_t max_bytes;
} disk;

/* Without /proc, as on a file system that lacks O_TMPFILE, the temporary file is named at once. */
static bool hide_proc;

/* Runs once, before the next rename. */
static void (*before_rename)(void);

static void plan_fault(size_t failing, int error) {
    memset(&disk, 0, sizeof disk);
    disk.failing = failing;
    disk.error = error;
}

static bool fails(char call) {
    if (disk.count + 1 < sizeof disk.calls) {
        disk.calls[disk.count] = call;
    }
    if (++disk.count != disk.failing) {
        return false;
    }
    if (disk.error == 0) {
        raise(SIGKILL);
    }
    errno = disk.error;
    return true;
}

static size_t accepted(size_t size) {
    return disk.max_bytes && size > disk.max_bytes ? disk.max_bytes : size;
}

__typeof__(write) __wrap_write, __real_write;
__typeof__(pwrite64) __wrap_pwrite64, __real_pwrite64;
__typeof__(fsync) __wrap_fsync, __real_fsync;
__typeof__(rename) __wrap_rename, __real_rename;
__typeof__(access) __wrap_access, __real_access;

ssize_t __wrap_write(int file, const void *bytes, size_t size) {
    return fails('w') ? -1 : __real_write(file, bytes, accepted(size));
}

ssize_t __wrap_pwrite64(int file, const void *bytes, size_t size, off64_t offset) {
    return fails('w') ? -1 : __real_pwrite64(file, bytes, accepted(size), offset);
}

int __wrap_fsync(int file) {
    return fails('s') ? -1 : __real_fsync(file);
}

int __wrap_access(const char *path, int mode) {
    return hide_proc ? -1 : __real_access(path, mode);
}

int __wrap_rename(const char *from, const char *to) {
    void (*hook)(void) = before_rename;
    before_rename = nullptr;
    if (hook) {
        hook();
    }
    return fails('r') ? -1 : __real_rename(from, to);
}

static nn_trainer *trainer;
static nn_model *model;

static nn_status save_model(const char *path) {
    return nn_model_save(model, path);
}

static nn_status save_checkpoint(const char *path) {
    return nn_trainer_save(trainer, path);
}

static nn_status (*save)(const char *path);

static size_t count_files(const char *path) {
    DIR *directory = opendir(path);
    size_t count = 0;
    while (directory && readdir(directory)) {
        count++;
    }
    assert_true(directory && closedir(directory) == 0);
    return count - 2;
}

static void assert_old_file_is_whole(void) {
    blob found = file_bytes(PATH);
    assert_string_equal(found.bytes, OLD_CONTENT);
    free(found.bytes);
}

static void assert_new_file_is_whole(const char *path) {
    nn_model *loaded = nullptr;
    assert_ok(nn_model_load(path, &loaded));
    assert_same_model(loaded, model);
    nn_model_destroy(loaded);
}

static int start_with_an_old_file(void **state) {
    plan_fault(0, 0);
    int failed = enter_scratch_folder(state);
    if (!failed) {
        write_file(PATH, OLD_CONTENT, strlen(OLD_CONTENT));
    }
    return failed;
}

/* The calls of a save up to its rename, which is what puts the new file in place. */
static size_t calls_to_the_rename(void) {
    plan_fault(0, 0);
    assert_ok(save("probe"));
    assert_int_equal(unlink("probe"), 0);
    return strcspn(disk.calls, "r") + 1;
}

static void the_file_is_synced_after_its_writes_and_before_its_rename(void **) {
    assert_ok(save(PATH));
    const char *ending = strstr(disk.calls, "wsr");
    assert_true(ending && !strchr(ending + 1, 'w'));
    assert_new_file_is_whole(PATH);
    assert_int_equal(count_files("."), 1);
}

static void a_failure_at_any_call_leaves_the_old_file_and_no_other(void **) {
    size_t descriptors = count_files("/proc/self/fd");
    for (size_t call = calls_to_the_rename(); call > 0; call--) {
        int error = call % 2 ? ENOSPC : EIO;
        plan_fault(call, error);
        assert_fails(save(PATH), NN_ERROR_IO, strerror(error));
        assert_non_null(strstr(nn_last_error(), PATH));
        assert_old_file_is_whole();
        assert_int_equal(count_files("."), 1);
    }
    assert_int_equal(count_files("/proc/self/fd"), descriptors);
}

static void short_and_interrupted_writes_are_carried_on(void **) {
    plan_fault(2, EINTR);
    disk.max_bytes = 5;
    assert_ok(save(PATH));
    assert_new_file_is_whole(PATH);
}

static void save_until_killed(void *call) {
    plan_fault(*(size_t *)call, 0);
    save(PATH);
}

static void kills_leave_the_old_file_and_accumulate_no_others(void **) {
    size_t rename_call = calls_to_the_rename();
    for (size_t round = 0; round < 2 * rename_call; round++) {
        size_t call = round % rename_call + 1;
        int status = run_in_child(save_until_killed, &call);
        assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
        assert_old_file_is_whole();
        assert_in_range(count_files("."), 1, 2);
    }
    assert_ok(save(PATH));
    assert_new_file_is_whole(PATH);
    assert_int_equal(count_files("."), 1);
}

static void save_concurrently(void) {
    assert_ok(save(PATH));
    assert_int_equal(count_files("."), 2);
}

static void a_save_does_not_remove_the_temporary_file_of_a_concurrent_one(void **) {
    before_rename = save_concurrently;
    assert_ok(save(PATH));
    assert_null(before_rename);
    assert_new_file_is_whole(PATH);
    assert_int_equal(count_files("."), 1);
}

static void a_file_that_is_busy_for_rename_is_overwritten_in_place(void **) {
    static const char longer_content[1 << 20];
    write_file(PATH, longer_content, sizeof longer_content);
    plan_fault(calls_to_the_rename(), EBUSY);
    assert_ok(save(PATH));
    assert_new_file_is_whole(PATH);
    assert_int_equal(count_files("."), 1);
}

static constexpr int NO_MOUNT_NAMESPACE = 77;

/* The mounts are private to the child process, and end with it. */
static void mount_old_file(const char *mount_point) {
    if (unshare(CLONE_NEWNS) != 0 ||
        mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) {
        _exit(NO_MOUNT_NAMESPACE);
    }
    assert_int_equal(mkdir("volume", 0700) || mount("volume", "volume", nullptr, MS_BIND, nullptr),
                     0);
    write_file(mount_point, "", 0);
    assert_int_equal(mount(PATH, mount_point, nullptr, MS_BIND, nullptr), 0);
}

static void run_in_mount_namespace(void (*body)(void *)) {
    int status = run_in_child(body, nullptr);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_MOUNT_NAMESPACE) {
        skip();
    }
    assert_int_equal(status, 0);
}

static void save_into_read_only_directory(void *) {
    mount_old_file("volume/model");
    assert_int_equal(mount(nullptr, "volume", nullptr, MS_REMOUNT | MS_BIND | MS_RDONLY, nullptr),
                     0);
    assert_int_equal(setenv("TMPDIR", ".", 1), 0);
    assert_ok(save("volume/model"));
}

static void a_bind_mounted_file_is_saved_even_in_a_read_only_directory(void **) {
    run_in_mount_namespace(save_into_read_only_directory);
    assert_new_file_is_whole(PATH);
    assert_int_equal(count_files("."), 2);
    assert_int_equal(count_files("volume"), 1);
}

static void fail_each_call_of_a_mounted_save(void *) {
    mount_old_file("volume/model");
    assert_ok(save("volume/model"));
    size_t copy_count = 0;
    for (size_t call = disk.count; call > 0; call--) {
        plan_fault(call, EIO);
        const char *copy = save("volume/model") ? strstr(nn_last_error(), "copy is at ") : nullptr;
        assert_new_file_is_whole(copy ? copy + strlen("copy is at ") : PATH);
        copy_count += copy != nullptr;
    }
    assert_int_equal(copy_count, 2); /* the write to the target, and its sync */
}

static void a_failed_overwrite_names_a_complete_copy(void **) {
    run_in_mount_namespace(fail_each_call_of_a_mounted_save);
}

static void save_past_the_size_limit(void *unused) {
    (void)unused;
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){4000, 4000}), 0);
    assert_fails(save(PATH), NN_ERROR_IO, strerror(EFBIG));
}

static void a_limit_on_file_size_leaves_the_old_file_and_no_other(void **) {
    assert_int_equal(run_in_child(save_past_the_size_limit, nullptr), 0);
    assert_old_file_is_whole();
    assert_int_equal(count_files("."), 1);
}

static mode_t get_mode(const char *path) {
    struct stat info;
    assert_int_equal(lstat(path, &info), 0);
    return info.st_mode;
}

static void a_file_keeps_its_mode_and_a_new_one_follows_the_umask(void **) {
    mode_t mask = umask(027);
    const mode_t modes[] = {0600, 0664};
    for (size_t i = 0; i < COUNT(modes); i++) {
        assert_int_equal(chmod(PATH, modes[i]), 0);
        assert_ok(save(PATH));
        assert_int_equal(get_mode(PATH), S_IFREG | modes[i]);
    }
    assert_ok(save("new"));
    assert_int_equal(get_mode("new"), S_IFREG | 0640);
    umask(mask);
}

static void a_symbolic_link_stays_and_its_target_is_replaced(void **) {
    assert_int_equal(mkdir("links", 0700), 0);
    assert_int_equal(symlink("../" PATH, "links/latest"), 0);
    assert_ok(save("links/latest"));
    assert_true(S_ISLNK(get_mode("links/latest")));
    assert_new_file_is_whole(PATH);
    assert_int_equal(count_files("links"), 1);
}

static void a_loop_of_links_is_refused_and_left_in_place(void **) {
    struct stat info;
    assert_int_equal(symlink("there", "back") || symlink("back", "there"), 0);
    assert_fails(save("there"), NN_ERROR_IO, "there");
    assert_true(lstat("there", &info) == 0 && S_ISLNK(info.st_mode));
}

static void the_longest_file_name_can_be_saved_to(void **) {
    char name[256] = {0};
    memset(name, 'n', 255);
    assert_ok(save(name));
    assert_new_file_is_whole(name);
}

static void a_directory_pipe_or_device_is_refused_and_left_in_place(void **) {
    assert_int_equal(mkdir("directory", 0700), 0);
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const char *paths[] = {"directory", "pipe", "device"};

    /* A null device of our own, where we have the right to make one. */
    size_t count = mknod("device", S_IFCHR | 0600, makedev(1, 3)) == 0 ? 3 : 2;
    for (size_t i = 0; i < count; i++) {
        mode_t before = get_mode(paths[i]);
        assert_fails(save(paths[i]), NN_ERROR_IO, paths[i]);
        assert_int_equal(get_mode(paths[i]), before);
    }
    assert_fails(save("absent/model"), NN_ERROR_IO, "absent/model");
    assert_int_equal(count_files("."), count + 1);
}

#define SAVING_TEST(name)                                                                          \
    cmocka_unit_test_setup_teardown(name, start_with_an_old_file, leave_scratch_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        SAVING_TEST(the_file_is_synced_after_its_writes_and_before_its_rename),
        SAVING_TEST(a_failure_at_any_call_leaves_the_old_file_and_no_other),
        SAVING_TEST(short_and_interrupted_writes_are_carried_on),
        SAVING_TEST(kills_leave_the_old_file_and_accumulate_no_others),
        SAVING_TEST(a_save_does_not_remove_the_temporary_file_of_a_concurrent_one),
        SAVING_TEST(a_file_that_is_busy_for_rename_is_overwritten_in_place),
        SAVING_TEST(a_bind_mounted_file_is_saved_even_in_a_read_only_directory),
        SAVING_TEST(a_failed_overwrite_names_a_complete_copy),
        SAVING_TEST(a_limit_on_file_size_leaves_the_old_file_and_no_other),
        SAVING_TEST(a_file_keeps_its_mode_and_a_new_one_follows_the_umask),
        SAVING_TEST(a_symbolic_link_stays_and_its_target_is_replaced),
        SAVING_TEST(a_loop_of_links_is_refused_and_left_in_place),
        SAVING_TEST(the_longest_file_name_can_be_saved_to),
        SAVING_TEST(a_directory_pipe_or_device_is_refused_and_left_in_place),
    };
    sample rows = sample_of_classes(1, 16, 30, 2);
    trainer =
        fresh_trainer("input(30) dense(40) relu dense(2) softmax", rows.data, nullptr, "epochs=1");
    assert_ok(nn_trainer_run(trainer, nullptr, nullptr));
    model = model_of(trainer);
    save = save_model;
    int failures = cmocka_run_group_tests_name("model", tests, nullptr, nullptr);
    save = save_checkpoint;
    failures += cmocka_run_group_tests_name("checkpoint", tests, nullptr, nullptr);
    hide_proc = true;
    failures += cmocka_run_group_tests_name("named temporary file", tests, nullptr, nullptr);
    nn_model_destroy(model);
    nn_trainer_destroy(trainer);
    sample_free(&rows);
    return failures;
}
