/* The update rules that kernel/kernels.h lists. */
#include "kernel/isa/isa.h"

/* Keeps the compiler from fusing a product into the sum that follows. A gradient then has the
 * same bits whether it is applied at once or stored first. In a sum of two products, it also
 * fixes which one is fused, so that every inlined copy of a rule rounds alike. */
INLINE floats rounded(floats value) {
#ifdef __aarch64__
    __asm__("" : "+w"(value));
#else
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* `bare` leaves out a scale of 1 and an l2 of 0. */
INLINE floats new_weight(ori_rule rule, bool bare, const ori_update *u, size_t at,
                         floats gradient) {
    floats w = load(u->w + at);
    if (rule == ORI_PLAIN) {
        return u->shrink * w - rounded(u->rate * gradient);
    }
    floats g = bare ? gradient : u->scale * gradient + rounded(u->l2 * w);
    if (rule == ORI_MOMENTUM) {
        floats m = u->keep1 * load(u->m + at) + g;
        store(u->m + at, m);
        return w - u->rate * (u->gain1 * g + rounded(u->gain2 * m));
    }
    floats v = u->keep2 * load(u->v + at) + rounded(u->gain2 * g * g);
    store(u->v + at, v);
    floats d = square_root(v) + u->eps;
    if (rule == ORI_RMS) {
        return w - quotient(u->rate * g, d);
    }
    floats m =
        u->keep1 * load(u->m + at) + (rule == ORI_ADAM ? rounded(u->gain1 * g) : quotient(g, d));
    store(u->m + at, m);
    return rule == ORI_ADAM ? u->shrink * w - quotient(u->rate * m, d) : w - u->rate * m;
}

INLINE void apply(ori_rule rule, bool bare, const ori_update *u, size_t at, floats gradient) {
    const float limit = (float)ORI_WEIGHT_LIMIT;
    store(u->w + at, rule == ORI_STORE ? gradient
                     : rule == ORI_ADD
                         ? load(u->w + at) + gradient
                         : clamp(new_weight(rule, bare, u, at, gradient), -limit, limit));
}

INLINE void update(ori_rule rule, bool bare, ori_update u, ori_gradient_run run) {
    size_t at = run.offset;
    if (!run.factors) {
        for (size_t i = 0; i < run.count; i += LANES) {
            apply(rule, bare, &u, at + i, load(run.values + i));
        }
        return;
    }
    for (size_t repeat = 0; repeat < run.repeats; repeat++, at += run.count) {
        float factor = run.factors[repeat];
        FOR_VECTORS(i, run.count,
                    apply(rule, bare, &u, at + i, rounded(factor * load(run.values + i))));
    }
}

#define CASE(rule)                                                                                 \
    case rule:                                                                                     \
        if ((rule) > ORI_PLAIN && settings->scale == 1 && settings->l2 == 0) {                     \
            update(rule, true, *settings, *run);                                                   \
        } else {                                                                                   \
            update(rule, false, *settings, *run);                                                  \
        }                                                                                          \
        break;

void ISA_SYMBOL(update)(const ori_update *settings, const ori_gradient_run *run) {
    switch (settings->rule) {
        CASE(ORI_STORE)
        CASE(ORI_ADD)
        CASE(ORI_PLAIN)
        CASE(ORI_MOMENTUM)
        CASE(ORI_RMS)
        CASE(ORI_RMS_MOMENTUM)
        CASE(ORI_ADAM)
    }
}
