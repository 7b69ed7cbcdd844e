/* Readers-writer locks on handles: many calls may read a handle, or one may change it.
 *
 * Requests form one FIFO queue, which the GIL guards. A request is granted once it conflicts with
 * no earlier one. It covers all the handles of its call at once, so calls cannot deadlock. */
#include "extension.h"

#include <pthread.h>

/* Every call that uses a model holds this lock shared, and a fork holds it exclusively. The child
 * thus inherits neither a half-updated model nor a mutex that is locked inside BLAS. */
static constexpr uint64_t FORK_LOCK_ID = UINT64_MAX;

static ori_lock_request *queue;
static ori_lock_request fork_request = {.locks = {{FORK_LOCK_ID, true}}, .count = 1};

/* The threads that own the queued requests do not exist in the child of a fork. */
static void clear_queue() {
    queue = nullptr;
}

bool ori_locks_initialize() {
    return pthread_atfork(nullptr, nullptr, clear_queue) == 0 || PyErr_NoMemory();
}

static void add_lock(ori_lock_request *request, uint64_t id, bool is_exclusive) {
    request->locks[request->count].id = id;
    request->locks[request->count++].is_exclusive = is_exclusive;
}

void ori_lock_request_add(ori_lock_request *request, const ori_handle *handle, int type) {
    bool is_mutable = type & MUTABLE;
    if (handle->kind != MODEL) {
        add_lock(request, handle->id, is_mutable);
    }
    if (handle->model_id) {
        add_lock(request, handle->model_id, handle->kind == MODEL ? is_mutable : type & TRAINS);
        add_lock(request, FORK_LOCK_ID, false);
    }
}

static bool has_conflict(const ori_lock_request *request, uint64_t id, bool is_exclusive) {
    for (size_t i = 0; i < request->count; i++) {
        if (request->locks[i].id == id && (is_exclusive || request->locks[i].is_exclusive)) {
            return true;
        }
    }
    return false;
}

/* Blocking instead could deadlock: the call may come from the training run's own callback. */
bool ori_lock_request_validate(const ori_lock_request *request) {
    for (const ori_lock_request *other = queue; other; other = other->next) {
        if (other->training_model_id && has_conflict(request, other->training_model_id, false)) {
            return ori_raise_status(nn_set_last_error(
                NN_ERROR_STATE, "the model is being trained, and cannot change until that ends"));
        }
    }
    return true;
}

static bool must_wait(const ori_lock_request *request) {
    for (const ori_lock_request *other = queue; other != request; other = other->next) {
        for (size_t i = 0; i < other->count; i++) {
            if (has_conflict(request, other->locks[i].id, other->locks[i].is_exclusive)) {
                return true;
            }
        }
    }
    return false;
}

bool ori_lock_acquire(ori_lock_request *request) {
    ori_lock_request **tail = &queue;
    while (*tail) {
        tail = &(*tail)->next;
    }
    request->next = nullptr;
    *tail = request;
    if (!must_wait(request)) {
        return true;
    }
    PyThread_type_lock wakeup = PyThread_allocate_lock();
    if (!wakeup) {
        ori_lock_release(request);
        return PyErr_NoMemory();
    }
    PyThread_acquire_lock(wakeup, WAIT_LOCK);
    request->wakeup = wakeup;
    PyThreadState *thread = PyEval_SaveThread();
    PyThread_acquire_lock(wakeup, WAIT_LOCK);
    PyEval_RestoreThread(thread);
    PyThread_free_lock(wakeup);
    return true;
}

void ori_lock_release(ori_lock_request *request) {
    ori_lock_request **link = &queue;
    while (*link && *link != request) {
        link = &(*link)->next;
    }
    if (!*link) {
        return;
    }
    *link = request->next;
    for (ori_lock_request *later = *link; later; later = later->next) {
        if (later->wakeup && !must_wait(later)) {
            PyThread_release_lock(later->wakeup);
            later->wakeup = nullptr;
        }
    }
}

PyObject *ori_acquire_fork_lock(PyObject *, PyObject *) {
    return ori_lock_acquire(&fork_request) ? Py_NewRef(Py_None) : nullptr;
}

PyObject *ori_release_fork_lock(PyObject *, PyObject *) {
    ori_lock_release(&fork_request);
    return Py_NewRef(Py_None);
}
