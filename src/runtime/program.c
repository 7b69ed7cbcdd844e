#include "runtime/program.h"

#include <sched.h>
#include <unistd.h>

/* The multiply-adds from which one example has enough work to divide among all threads. */
static constexpr size_t LARGE_EXAMPLE_WORK = 1 << 24;

/* With more rows, or more memory for them, whole examples go to the threads instead. Training does
 * that sooner, since a convolution's backward pass divides less well. */
static constexpr size_t MAX_FEW_ROWS = ORI_AMPLE_TASKS - 1;
static constexpr size_t MAX_FEW_TRAINING_ROWS = 3;
static constexpr size_t MAX_FEW_ROWS_FLOATS = 1 << 22;

/* The first node that needs other steps of a sequence than the current one, or NULL. */
static const ori_node *find_unstreamable_node(const ori_graph *graph) {
    for (size_t i = 0; i < graph->node_count; i++) {
        const ori_node *node = graph->nodes[i];
        bool is_on_sequence =
            node->output.sequence || (node->input_count && node->inputs[0]->sequence);
        if (is_on_sequence && (!ori_has_trait(node, ORI_LINEWISE | ORI_STREAMS) ||
                               node->requirements.needs_whole_sequence)) {
            return node;
        }
    }
    return nullptr;
}

static bool has_one_sequence_input(const ori_graph *graph) {
    return graph->input_count == 1 && graph->inputs[0].value->sequence;
}

nn_status ori_check_can_stream(const ori_graph *graph) {
    if (!has_one_sequence_input(graph)) {
        return ORI_FAIL(NN_ERROR_SPEC,
                        "a stream needs a model whose one input is steps x channels, or "
                        "ids that go straight to an embedding");
    }
    const ori_node *node = find_unstreamable_node(graph);
    return node ? ORI_FAIL(NN_ERROR_SPEC,
                           "layer %s (%s) needs the whole sequence, so the model cannot run one "
                           "step at a time",
                           node->path, node->op->kind.name)
                : NN_OK;
}

/* A transformer with an output at each step gives values at the steps that hold its padding id,
 * which format 1 files record. */
static bool predicts_padding(const ori_graph *graph) {
    bool result = graph->input_count == 1 && graph->inputs[0].padding == 0 &&
                  graph->outputs[0].value->sequence;
    for (size_t i = 0; i < graph->node_count; i++) {
        result &= ori_has_trait(graph->nodes[i], ORI_LINEWISE | ORI_MASKS_PADDING);
    }
    return result;
}

static void sum_requirements(ori_program *program) {
    const ori_graph *graph = &program->graph;
    program->is_on_plain_rows = true;
    for (size_t i = 0; i < graph->node_count; i++) {
        const ori_node *node = graph->nodes[i];
        program->is_on_plain_rows &= node->output.shape.positions == 1;
        const ori_requirements *requirements = &node->requirements;
        const ori_node_offsets *offsets = &program->offsets[i];
        program->offsets[i + 1] =
            (ori_node_offsets){offsets->batch_state + ori_padded(requirements->batch_state),
                               offsets->recurrent_state + requirements->recurrent_state,
                               offsets->packed_weights + requirements->packed_weights};
        program->scratch_size = ori_max(program->scratch_size, ori_padded(requirements->scratch));
        program->work += requirements->work;
        program->has_ids |= ori_has_trait(node, ORI_TAKES_IDS);
        program->has_statistics |= node->op->statistics != nullptr;
    }
    program->predicts_padding = predicts_padding(&program->graph);
}

/* The product of a single output reads a whole vector of a shorter row. */
static bool can_borrow_input(const ori_graph *graph) {
    const ori_value *input = graph->inputs[0].value;
    const ori_node *node = ori_find_sole_consumer(input);
    return node && input->shape.rank == 1 && ori_has_trait(node, ORI_WEIGHTED_SUM) &&
           (node->output.shape.channels > 1 || input->shape.channels >= ORI_PAD);
}

nn_status ori_program_compile(ori_program *program) {
    const ori_graph *graph = &program->graph;
    ORI_TRY(ORI_NEW(program->offsets, graph->node_count + 1));
    program->kernels = ori_get_kernels();
    program->routing = ori_choose_routing();
    sum_requirements(program);
    program->can_borrow_input = can_borrow_input(graph);
    bool can_stream = has_one_sequence_input(graph) && !find_unstreamable_node(graph);
    for (ori_mode mode = ORI_PREDICT; mode < ORI_MODE_COUNT; mode++) {
        for (size_t i = 0; i < 2 && (mode != ORI_STREAM || can_stream); i++) {
            ORI_TRY(ori_plan_create(graph, mode, i, &program->plans[mode][i]));
        }
        program->few_rows[mode] = 1;
    }
    const ori_plan *plans = program->plans[ORI_PREDICT];
    program->has_large_examples = plans[false].batch_parallel_work >= LARGE_EXAMPLE_WORK;
    if (program->has_large_examples) {
        program->few_rows[ORI_PREDICT] =
            ori_max(1, ori_min(MAX_FEW_ROWS, MAX_FEW_ROWS_FLOATS / plans[true].arena_size));
        program->few_rows[ORI_TRAIN] = MAX_FEW_TRAINING_ROWS;
    }
    return NN_OK;
}

nn_status ori_program_allocate(ori_program *program) {
    size_t packed_size = program->offsets[program->graph.node_count].packed_weights;
    ORI_TRY(ORI_NEW(program->weights, program->graph.weights_size));
    return packed_size ? ORI_NEW(program->packed_weights, packed_size) : NN_OK;
}

void ori_program_clear(ori_program *program) {
    for (ori_mode mode = ORI_PREDICT; mode < ORI_MODE_COUNT; mode++) {
        ori_plan_clear(&program->plans[mode][false]);
        ori_plan_clear(&program->plans[mode][true]);
    }
    ori_graph_clear(&program->graph);
    ori_free(program->weights);
    ori_free(program->offsets);
    ori_free(program->packed_weights);
}

static void pack_all(const ori_program *program, ori_backend *backend) {
    for (size_t i = 0; i < program->graph.node_count; i++) {
        const ori_node *node = program->graph.nodes[i];
        if (node->op->packing) {
            node->op->packing->pack(&(ori_call){node, backend, .weights = program->weights},
                                    program->packed_weights + program->offsets[i].packed_weights);
        }
    }
}

/* A mutex would stay locked in a child that was forked while another thread held it. So the lock
 * names its process, and a child takes it over. */
void ori_program_pack_weights(const ori_program *program, ori_backend *backend) {
    ori_program *shared = (ori_program *)program;
    while (atomic_load(&shared->packed_version) != program->version + 1) {
        int process = getpid();
        int holder = atomic_load(&shared->packing_process);
        if (holder == process ||
            !atomic_compare_exchange_strong(&shared->packing_process, &holder, process)) {
            sched_yield();
            continue;
        }
        if (atomic_load(&shared->packed_version) != program->version + 1) {
            pack_all(program, backend);
            atomic_store(&shared->packed_version, program->version + 1);
        }
        atomic_store(&shared->packing_process, 0);
    }
}
