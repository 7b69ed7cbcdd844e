/* The probe with which meson.build and ./dev detect a C23 compiler. */
#include <stdckdint.h>

int main(void) {
    constexpr int operand = 1;
    auto sum = operand;
    return ckd_add(&sum, operand, operand);
}
