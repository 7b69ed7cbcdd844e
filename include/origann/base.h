/* Statuses, handles, and the rules that every call follows.
 *
 * Errors.  A call that can fail returns an nn_status, and nn_last_error() then names the cause.
 *          A failed call changes nothing and leaves nothing to free, unless its comment says
 *          otherwise. A call that makes a handle sets it to NULL on failure. Calls that return a
 *          size or a string give 0 or NULL for a NULL handle or an index out of range.
 * Handles. Destroy each handle once, in any order: a handle keeps alive what it needs.
 *          Destroying NULL does nothing. A returned string belongs to the handle, and lasts until
 *          the handle is changed or destroyed.
 * Threads. Any number of threads may share a handle in calls that take it as const. A call that
 *          changes a handle needs it alone. nn_step and training change the model.
 * Arrays.  They are row-major, with one row per example, and are borrowed for the call. `stride`
 *          is the distance between rows and `capacity` the room in an output, both in elements.
 *          Outputs are packed. Rows, columns, classes and layers count from 0, in messages too.
 * Names.   nn_TYPE_NOUN returns a count, a figure or a string. nn_TYPE_get_NOUN copies out, and
 *          nn_TYPE_set_NOUN copies in. The handle comes first and the results last. A callback's
 *          last argument is the `user` pointer that was given with it.
 * Sizes.   Where an output's length is not known beforehand, a last `size` or `count` gets it,
 *          unless it is NULL. A NULL output then asks for the length alone. Text ends in a zero
 *          byte, which counts.
 * Specs.   Layers, losses, optimizers and options are text: `kind` or `kind(value, key=value)`.
 *          Numbers have a decimal point in every locale. NULL asks for the defaults. */
#ifndef ORIGANN_BASE_H
#define ORIGANN_BASE_H

#include <stddef.h>
#include <stdint.h>

/* The release of these headers. nn_version() gives that of the library. */
#define NN_VERSION_MAJOR 1
#define NN_VERSION_MINOR 1
#define NN_VERSION_PATCH 0

#if defined(__GNUC__)
#define NN_API __attribute__((visibility("default")))
#else
#define NN_API
#endif

#ifdef __cplusplus
#define NN_BEGIN_DECLARATIONS extern "C" {
#define NN_END_DECLARATIONS }
#else
#define NN_BEGIN_DECLARATIONS
#define NN_END_DECLARATIONS
#endif

NN_BEGIN_DECLARATIONS

/* The numbers are fixed. Later releases may add to them. */
typedef enum nn_status {
    NN_OK = 0,
    NN_ERROR_ARGUMENT = 1,  /* a NULL, a short buffer, an unknown name or index */
    NN_ERROR_SPEC = 2,      /* a spec does not parse, or an option is unknown or out of range */
    NN_ERROR_SHAPE = 3,     /* sizes that must agree do not */
    NN_ERROR_DATA = 4,      /* a bad value in the caller's arrays, such as NaN or a wrong label */
    NN_ERROR_STATE = 5,     /* calls in the wrong order */
    NN_ERROR_DIVERGED = 6,  /* the computation outgrew float32, as with too large a rate */
    NN_ERROR_MEMORY = 7,    /* out of memory */
    NN_ERROR_LIMIT = 8,     /* a size past a documented limit */
    NN_ERROR_IO = 9,        /* a file cannot be read or written */
    NN_ERROR_FORMAT = 10,   /* a file is damaged, or of another kind */
    NN_ERROR_UNDEFINED = 11 /* the figure asked for does not apply */
} nn_status;

/* Element types. A data set takes the first three, and a tensor any. */
typedef enum nn_type {
    NN_U8 = 1,
    NN_F32 = 2,
    NN_F64 = 3,
    NN_I32 = 4,
    NN_I64 = 5
} nn_type;

typedef struct nn_dataset nn_dataset;     /* rows of inputs, with labels or targets */
typedef struct nn_model nn_model;         /* layers, weights, scaling and class names */
typedef struct nn_context nn_context;     /* one thread's activations, gradients and workers */
typedef struct nn_loss nn_loss;           /* what training minimises */
typedef struct nn_optimizer nn_optimizer; /* an update rule and its state for one model */
typedef struct nn_trainer nn_trainer;     /* a training run that can stop and resume */
typedef struct nn_metrics nn_metrics;     /* how a model did on a data set */

/* The message of this thread's latest failure: one line, never NULL. Control characters from the
 * caller's text are replaced, so it is safe to print. */
NN_API const char *nn_last_error(void);

/* Sets this thread's message and returns `status`, for libraries built on this one. */
NN_API nn_status nn_set_last_error(nn_status status, const char *message);

/* The release, such as "1.2.0". */
NN_API const char *nn_version(void);

/* What the option threads=0 stands for: the lowest of this thread's CPU affinity, the CPU quotas of
 * the process's cgroups (v1 or v2, ancestors included) and the variable OMP_NUM_THREADS. */
NN_API size_t nn_cores(void);

/* What runs on this machine, by key, or NULL for an unknown key:
 *   "kernels"       our vector kernels: "baseline", "avx2" or "avx512"
 *   "blas"          the BLAS library and its build
 *   "blas_kernels"  the CPU that BLAS chose its kernels for, or "unknown"
 *   "route"         where a context made now sends its products: "blas", "microkernel", or "mixed"
 *                   for large ones to BLAS and the rest to our microkernel
 *   "advice"        how to mend a setup that is far slower than the CPU allows, or "" */
NN_API const char *nn_build_info(const char *key);

/* Writes every kind of spec and its options as JSON:
 *   [{"family", "kind", "help", "options": [{"key", "type", "range", "default", "help"}]}]
 * All values are strings. */
NN_API nn_status nn_catalog(char *buffer, size_t capacity, size_t *size);

NN_END_DECLARATIONS

#endif
