/* A program: a graph with its plans and its weights. Any number of executors may read one at once.
 */
#ifndef ORI_RUNTIME_PROGRAM_H
#define ORI_RUNTIME_PROGRAM_H

#include "runtime/plan.h"

/* A node's offsets in the blocks of memory that outlast a pass. */
typedef struct ori_node_offsets {
    size_t batch_state, recurrent_state, packed_weights;
} ori_node_offsets;

typedef struct ori_program {
    const ori_kernels *kernels;
    const ori_routing *routing; /* for an executor on the stack */
    ori_graph graph;
    float *weights;   /* the block of parameters */
    uint64_t version; /* rises with every change that outdates a forward pass */

    /* For each mode: for a batch, and for up to `few_rows` rows. */
    ori_plan plans[ORI_MODE_COUNT][2];
    size_t few_rows[ORI_MODE_COUNT];

    ori_node_offsets *offsets; /* by node, and then the totals */
    size_t scratch_size;       /* for each thread */
    size_t work;               /* multiply-adds of one example's forward pass */
    bool has_ids, has_statistics;
    bool predicts_padding;   /* the output has values at padding steps too */
    bool is_on_plain_rows;   /* no value has several positions */
    bool has_large_examples; /* one has enough work for all threads */
    bool can_borrow_input;   /* input 0 goes to a GEMM alone, which can read the caller's rows */

    /* The operators' own forms of the weights. The first pass after a change makes them. */
    float *packed_weights;
    _Atomic uint64_t packed_version; /* 1 + the version that they were made from */
    _Atomic int packing_process;     /* the id of the process that is making them, or 0 */
} ori_program;

/* Makes the plans of a program whose graph is complete. */
nn_status ori_program_compile(ori_program *program);

/* Adds the weights, zeroed. */
nn_status ori_program_allocate(ori_program *program);

/* Takes a program in any state from zeroed on. */
void ori_program_clear(ori_program *program);

/* Fails, naming the reason, unless the graph can run one step of a sequence at a time. */
nn_status ori_check_can_stream(const ori_graph *graph);

/* Brings the packed weights up to date. Threads that share the program may call it at once. */
void ori_program_pack_weights(const ori_program *program, ori_backend *backend);

static inline const ori_plan *ori_choose_plan(const ori_program *program, ori_mode mode,
                                              size_t rows) {
    return &program->plans[mode][rows <= program->few_rows[mode]];
}

#endif
