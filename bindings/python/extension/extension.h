/* origann._core: the library's calls as Python functions, on the limited API.
 *
 * calls.inc lists them. Each converts its arguments, locks the handles among them, runs without
 * the GIL, and converts the result. */
#ifndef ORI_PYTHON_EXTENSION_H
#define ORI_PYTHON_EXTENSION_H

#define Py_LIMITED_API 0x030E0000
#include <Python.h>

#include <string.h>

#include <origann/nn.h>
#include <origann/read.h>
#include <origann/table.h>
#include <origann/vocabulary.h>

/* The type of an argument or a result. None stands for NULL wherever C takes a pointer. */
typedef enum ori_value_type {
    NONE,
    INTEGER,
    REAL,
    TEXT,    /* str, or bytes for a path */
    STRINGS, /* a tuple of TEXT */

    /* Packed arrays */
    BYTES,
    FLOATS,
    DOUBLES,
    LABELS,
    SIZES,
    INT64S,
    UINT64S,
    TENSOR, /* of any nn_type */
    /* Arrays with a row stride */
    FLOAT_ROWS,
    ANY_ROWS,

    /* Handles */
    MODEL,
    CONTEXT,
    LOSS,
    OPTIMIZER,
    TRAINER,
    METRICS,
    DATASET,
    READER,
    TABLE,
    ENCODER,
    VOCABULARY,
    DIAGNOSTICS,
} ori_value_type;

/* Flags, which are combined with an ori_value_type. */
constexpr int MUTABLE = 1 << 8;        /* the call writes to the array or the handle */
constexpr int TRAINS = 1 << 9;         /* it writes to the model behind the handle */
constexpr int RETAINED = 1 << 10;      /* the new handle keeps a reference to it */
constexpr int KIND_MASK = MUTABLE - 1; /* masks the flags off */

constexpr size_t MAX_ARGUMENTS = 5;

typedef struct ori_handle {
    PyObject ob_base;
    int kind;
    void *pointer;
    uint64_t id;
    uint64_t model_id;  /* shared by a model and all that works on it; 0 for other handles */
    PyObject *retained; /* a list, or NULL */
} ori_handle;

typedef struct ori_value {
    void *pointer; /* a handle's, an array's elements, or the STRINGS */
    const char *text;
    size_t integer;
    double real;
    size_t count, rows, columns, stride;
    nn_type type;
    ori_handle *handle;
    Py_buffer view;
} ori_value;

/* The result of a call. A new handle is written through its own pointer type. */
typedef union ori_result {
    size_t integer;
    double real;
    const char *text;
    struct {
        void *data; /* NULL in a first run, which finds the size */
        size_t size;
    } bytes;
    void *pointer;
    nn_model *model;
    nn_context *context;
    nn_loss *loss;
    nn_optimizer *optimizer;
    nn_trainer *trainer;
    nn_metrics *metrics;
    nn_dataset *data;
    nn_reader *reader;
    nn_table *table;
    nn_encoder *encoder;
    nn_vocabulary *vocabulary;
    nn_diagnostics *diagnostics;
} ori_result;

typedef struct ori_call {
    const char *name;
    nn_status (*run)(const ori_value *in, ori_result *out);
    int result;
    int arguments[MAX_ARGUMENTS + 1]; /* up to a NONE */
} ori_call;

/* The locks that one call needs, as a node of the queue. It lives on the caller's stack. */
typedef struct ori_lock_request {
    struct ori_lock_request *next;
    struct {
        uint64_t id;
        bool is_exclusive;
    } locks[3 * MAX_ARGUMENTS];
    size_t count;
    uint64_t training_model_id; /* no other call may change this model meanwhile */
    PyThread_type_lock wakeup;  /* set while the caller is blocked */
} ori_lock_request;

/* signals.c: these need no GIL. A deadline is in seconds of the monotonic clock. */
double ori_schedule_signal_check();
bool ori_is_signal_check_due(double deadline);
/* As nn_evaluate, but signal handlers run between batches, under the call's locks. */
nn_status ori_evaluate(const nn_model *model, const nn_dataset *data, const char *options,
                       nn_metrics **metrics);

/* All of the rest need the GIL. Those that return false or NULL have set an exception. */

/* calls.c */
extern const ori_call ori_calls[];
extern const size_t ori_call_count;

/* values.c: release a value whether or not it could be converted. */
bool ori_value_convert(PyObject *object, int type, ori_value *value);
void ori_value_release(ori_value *value, int type);

/* handles.c: the new handle owns `pointer`, even on failure. */
bool ori_handles_initialize(PyObject *module);
ori_handle *ori_handle_cast(PyObject *object, int kind);
PyObject *ori_handle_create(const ori_call *call, const ori_value *in, void *pointer);

/* locks.c: no Python code may run between acquiring and releasing a call's locks. */
bool ori_locks_initialize();
void ori_lock_request_add(ori_lock_request *request, const ori_handle *handle, int type);
bool ori_lock_request_validate(const ori_lock_request *request);
bool ori_lock_acquire(ori_lock_request *request);
void ori_lock_release(ori_lock_request *request);
/* For os.register_at_fork. One thread at a time may be between these two. */
PyObject *ori_acquire_fork_lock(PyObject *module, PyObject *unused);
PyObject *ori_release_fork_lock(PyObject *module, PyObject *unused);

/* training.c */
PyObject *ori_trainer_run(PyObject *module, PyObject *arguments);

/* module.c: raises the exception for a status, with the thread's last error. Returns NULL. */
PyObject *ori_raise_status(nn_status status);

#endif
