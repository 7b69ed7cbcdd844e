#include "calls.h"

#include <stdlib.h>
#include <string.h>

#include "data/fixtures.h"

enum {
    MOST_CALLS = 256,
    ROOM_BYTES = 1 << 23
};

static size_t listed, chosen;
static const char *successes[MOST_CALLS];

bool is_its_turn(void) {
    return listed++ == chosen;
}

void note_call(const char *call, bool worked) {
    successes[chosen] = worked ? call : successes[chosen];
}

void call_any(uint64_t *seed, void (*list)(void *user), void *user) {
    if (!listed) {
        chosen = SIZE_MAX;
        list(user);
        assert_in_range(listed, 1, MOST_CALLS);
    }
    chosen = random_size(seed, 0, listed - 1);
    listed = 0;
    list(user);
}

size_t mostly(uint64_t *seed, size_t right) {
    const size_t wrong[] = {0, right ? right - 1 : 0, right + 1, SIZE_MAX};
    size_t draw = random_size(seed, 0, 12 * COUNT(wrong));
    return draw < COUNT(wrong) ? wrong[draw] : right;
}

void *room_for(size_t place, size_t count, size_t size) {
    static double first[ROOM_BYTES / sizeof(double)];
    static double second[COUNT(first)];
    assert_true(count <= ROOM_BYTES / size);
    return (char *)(place ? second : first) + ROOM_BYTES - count * size;
}

void assert_all_called(const char *version_script) {
    if (getenv("ORIGANN_CASES") || getenv("ORIGANN_FIRST_CASE")) {
        return;
    }
    blob script = file_bytes(version_script);
    text missing = {""};
    for (const char *name = script.bytes; (name = strstr(name, " nn_"));) {
        size_t length = strcspn(++name, ";");
        bool found = false;
        for (size_t i = 0; i < MOST_CALLS; i++) {
            const char *call = successes[i];
            found |= call && strncmp(call, name, length) == 0 && call[length] == '(';
        }
        add_text(&missing, "%.*s", found ? 0 : (int)length + 1, name - 1);
    }
    free(script.bytes);
    if (*missing.of) {
        fail_msg("never called with success:%s", missing.of);
    }
}
