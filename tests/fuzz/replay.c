/* Gives a target each file in a folder, with no need for libFuzzer. The library must take a file
 * named good-*, so that the seeds are known to reach past the parsers, and refuse one named bad-*.
 */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "../support/converters.h"
#include "fuzz.h"

enum {
    MOST_INPUT_BYTES = 1 << 20
};

static void replay(const char *path) {
    static char bytes[MOST_INPUT_BYTES];
    fprintf(stderr, "%s\n", path);
    FILE *file = fopen(path, "rb");
    REQUIRE(file);
    size_t size = fread(bytes, 1, sizeof bytes, file);
    REQUIRE(feof(file));
    fclose(file);
    bool taken = run_input(bytes, size);
    const char *name = strrchr(path, '/') + 1;
    bool unreadable = strstr(name, "encoded") && !can_convert_from("windows-1252");
    REQUIRE(taken || strncmp(name, "good-", strlen("good-")) != 0 || unreadable);
    REQUIRE(!taken || strncmp(name, "bad-", strlen("bad-")) != 0);
}

int main(int count, char **arguments) {
    REQUIRE(count == 2);
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*", arguments[1]);
    glob_t found;
    REQUIRE(glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        replay(found.gl_pathv[i]);
    }
    globfree(&found);
    return 0;
}
