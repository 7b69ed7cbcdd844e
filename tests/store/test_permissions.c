/* A save keeps the old file's POSIX ACL, and gives no user a permission that they lacked. */
#include <endian.h>
#include <errno.h>
#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "data/fixtures.h"

#define PATH "model"
#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"

static constexpr uid_t NAMED_USER = 4321;
static constexpr uid_t WRITER = 4322;
static constexpr gid_t FOREIGN_GROUP = 4323;

typedef struct acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[5];
} acl;

static nn_model *model;

/* The owner may read and write. Each argument is an octal digit of permissions. */
static acl create_acl(uint16_t named_user, uint16_t group, uint16_t mask, uint16_t other) {
    return (acl){{htole32(POSIX_ACL_XATTR_VERSION)},
                 {{htole16(ACL_USER_OBJ), htole16(6), UINT32_MAX},
                  {htole16(ACL_USER), htole16(named_user), htole32(NAMED_USER)},
                  {htole16(ACL_GROUP_OBJ), htole16(group), UINT32_MAX},
                  {htole16(ACL_MASK), htole16(mask), UINT32_MAX},
                  {htole16(ACL_OTHER), htole16(other), UINT32_MAX}}};
}

static void set_acl_or_skip(const char *path, const char *attribute, acl value) {
    if (setxattr(path, attribute, &value, sizeof value, 0) != 0) {
        assert_true(errno == ENOTSUP || errno == EINVAL); /* EINVAL: an unmapped user id */
        skip();
    }
}

static void assert_acl(const char *path, acl expected) {
    acl actual;
    assert_int_equal(getxattr(path, ACCESS_ACL, &actual, sizeof actual), sizeof actual);
    assert_memory_equal(&actual, &expected, sizeof actual);
}

static void assert_mode_without_acl(mode_t expected) {
    struct stat info;
    assert_int_equal(stat(PATH, &info), 0);
    assert_int_equal(info.st_mode & 0777, expected);
    assert_true(getxattr(PATH, ACCESS_ACL, nullptr, 0) < 0);
}

static void an_acl_is_kept(void **) {
    write_file(PATH, "old", 3);
    set_acl_or_skip(PATH, ACCESS_ACL, create_acl(6, 0, 6, 0));
    set_acl_or_skip(".", DEFAULT_ACL, create_acl(7, 7, 7, 7));
    assert_ok(nn_model_save(model, PATH));
    assert_acl(PATH, create_acl(6, 0, 6, 0));
}

static void a_default_acl_applies_only_to_a_new_file(void **) {
    write_file(PATH, "old", 3);
    assert_int_equal(chmod(PATH, 0640), 0);
    set_acl_or_skip(".", DEFAULT_ACL, create_acl(6, 4, 6, 0));
    assert_ok(nn_model_save(model, PATH));
    assert_mode_without_acl(0640);
    assert_ok(nn_model_save(model, "new"));
    assert_acl("new", create_acl(6, 4, 6, 0));
}

static void create_file_of_foreign_group(void) {
    write_file(PATH, "old", 3);
    if (geteuid() != 0 || chown(PATH, WRITER, FOREIGN_GROUP) != 0) {
        skip();
    }
    assert_int_equal(chmod(".", 0777), 0);
}

static void save_as_writer(void *) {
    assert_int_equal(setgroups(0, nullptr) || setgid(WRITER) || setuid(WRITER), 0);
    assert_ok(nn_model_save(model, PATH));
}

static void a_mode_is_narrowed_if_the_group_cannot_be_kept(void **) {
    const mode_t modes[][2] = {{0664, 0604}, {0604, 0600}};
    for (size_t i = 0; i < COUNT(modes); i++) {
        create_file_of_foreign_group();
        assert_int_equal(chmod(PATH, modes[i][0]), 0);
        assert_int_equal(run_in_child(save_as_writer, nullptr), 0);
        assert_mode_without_acl(modes[i][1]);
    }
}

static void an_acl_is_narrowed_if_the_group_cannot_be_kept(void **) {
    create_file_of_foreign_group();
    set_acl_or_skip(PATH, ACCESS_ACL, create_acl(6, 4, 6, 6));
    assert_int_equal(run_in_child(save_as_writer, nullptr), 0);
    assert_acl(PATH, create_acl(6, 0, 6, 4));
}

#define PERMISSION_TEST(name)                                                                      \
    cmocka_unit_test_setup_teardown(name, enter_scratch_folder, leave_scratch_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        PERMISSION_TEST(an_acl_is_kept),
        PERMISSION_TEST(a_default_acl_applies_only_to_a_new_file),
        PERMISSION_TEST(a_mode_is_narrowed_if_the_group_cannot_be_kept),
        PERMISSION_TEST(an_acl_is_narrowed_if_the_group_cannot_be_kept),
    };
    model = fresh_model("input(2) dense(1)");
    int failures = cmocka_run_group_tests(tests, nullptr, nullptr);
    nn_model_destroy(model);
    return failures;
}
