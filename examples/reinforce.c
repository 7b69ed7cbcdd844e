/* Which action is best? Balances a pole on a cart by policy gradient (REINFORCE): play a few
 * episodes, then make the actions likelier that were followed by more reward than usual. For a task
 * of your own, replace `advance` and the start of `play`. */
#include "recipe.h"

enum {
    SENSES = 4, /* the cart's place and speed, the pole's angle and its speed */
    ACTIONS = 2,
    MOST_STEPS = 500,
    EPISODES = 8, /* for each update */
    BATCH = EPISODES * MOST_STEPS,
    UPDATES = 150,
    TRIALS = 100
};

static const float discount = 0.99F;

typedef struct experience {
    size_t steps;
    float states[BATCH][SENSES];
    int32_t actions[BATCH];
    float returns[BATCH]; /* the discounted reward from each step on */
    float gradient[BATCH][ACTIONS];
} experience;

/* Pushes a cart of 1 kg with 10 N for 0.02 s. Its pole is 1 m long and weighs 0.1 kg. False once
 * the cart is 2.4 m off center or the pole leans 12 degrees. */
static bool advance(float state[SENSES], size_t action) {
    float sine = sinf(state[2]);
    float cosine = cosf(state[2]);
    float push = ((action ? 10.0F : -10.0F) + 0.05F * state[3] * state[3] * sine) / 1.1F;
    float turn = (9.8F * sine - cosine * push) / (0.5F * (4.0F / 3 - cosine * cosine / 11));
    state[0] += 0.02F * state[1];
    state[1] += 0.02F * (push - 0.05F * turn * cosine / 1.1F);
    state[2] += 0.02F * state[3];
    state[3] += 0.02F * turn;
    return fabsf(state[0]) <= 2.4F && fabsf(state[2]) <= 0.20944F;
}

/* Adds one episode to `seen`. Each step earns a reward of 1. With no policy it acts at random. */
static void play(const nn_model *policy, double temperature, uint64_t *random, experience *seen) {
    float state[SENSES];
    for (int i = 0; i < SENSES; i++) {
        state[i] = (float)(0.1 * nn_random_uniform(random) - 0.05);
    }
    size_t first = seen->steps;
    bool upright = true;
    for (; upright && seen->steps - first < MOST_STEPS; seen->steps++) {
        float chances[ACTIONS] = {0.5F, 0.5F};
        size_t action = 0;
        must(policy ? nn_predict(policy, state, 1, SENSES, SENSES, chances, ACTIONS) : NN_OK);
        must(nn_random_draw(random, chances, ACTIONS, temperature, &action));
        memcpy(seen->states[seen->steps], state, sizeof state);
        seen->actions[seen->steps] = (int32_t)action;
        upright = advance(state, action);
    }
    /* Running out of time is no fall: the rewards would have gone on. */
    float future = upright ? 1 / (1 - discount) : 0;
    for (size_t step = seen->steps; step-- > first;) {
        seen->returns[step] = future = 1 + discount * future;
    }
}

/* The objective is the mean of -advantage x log(chance of the action taken). Its gradient for the
 * logits is advantage x (chances - 1 for the action taken). */
static void improve(nn_context *context, nn_optimizer *optimizer, experience *seen) {
    float steps = (float)seen->steps;
    float mean = 0;
    float variance = 0;
    for (size_t step = 0; step < seen->steps; step++) {
        mean += seen->returns[step] / steps;
    }
    for (size_t step = 0; step < seen->steps; step++) {
        variance += powf(seen->returns[step] - mean, 2) / steps;
    }
    must(nn_forward(context, seen->states[0], seen->steps, SENSES, SENSES));
    must(nn_context_get_output(context, seen->gradient[0], seen->steps * ACTIONS));
    for (size_t step = 0; step < seen->steps; step++) {
        float advantage = (seen->returns[step] - mean) / (sqrtf(variance) + 1);
        seen->gradient[step][seen->actions[step]] -= 1;
        for (int action = 0; action < ACTIONS; action++) {
            seen->gradient[step][action] *= advantage / steps;
        }
    }
    must(nn_context_set_logit_gradient(context, seen->gradient[0], seen->steps, ACTIONS, ACTIONS));
    must(nn_backward(context));
    must(nn_step(optimizer, context));
}

static void report(const char *name, const nn_model *policy, double temperature, uint64_t *random,
                   experience *seen) {
    double total = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        seen->steps = 0;
        play(policy, temperature, random, seen);
        total += (double)seen->steps;
    }
    printf("%s: %.1f steps of %d, over %d episodes\n", name, total / TRIALS, MOST_STEPS, TRIALS);
}

int main(int argc, char **argv) {
    if (argc > 2) {
        usage("[SEED]");
    }
    uint64_t random = argc == 2 ? whole_number(argv[1], 0, 1e15, "the seed") : 0;
    nn_model *policy = NULL;
    nn_context *context = NULL;
    nn_optimizer *optimizer = NULL;
    char spec[SPEC_BYTES];
    must(nn_model_create("input(4) dense(32) tanh dense(2) softmax", random, &policy));
    snprintf(spec, sizeof spec, "train(max_batch=%d, threads=0)", BATCH);
    must(nn_context_create(policy, spec, &context));
    snprintf(spec, sizeof spec, "adam(lr=0.02, schedule=linear(steps=%d))", UPDATES);
    must(nn_optimizer_create(policy, spec, &optimizer));

    experience *seen = allocate(1, sizeof *seen);
    for (int update = 0; update < UPDATES; update++) {
        seen->steps = 0;
        for (int episode = 0; episode < EPISODES; episode++) {
            play(policy, 1, &random, seen);
        }
        improve(context, optimizer, seen);
    }
    report("random actions", NULL, 1, &random, seen);
    report("policy", policy, 0, &random, seen); /* temperature 0: always the likeliest action */

    free(seen);
    nn_optimizer_destroy(optimizer);
    nn_context_destroy(context);
    nn_model_destroy(policy);
    return 0;
}
