/* A training run. It periodically takes the GIL and releases its locks, so that signal handlers,
 * the callback and other threads can use the model. */
#include "extension.h"

typedef struct training {
    PyObject *callback; /* or None */
    PyThreadState *thread;
    ori_lock_request request;
    double next_pause;
} training;

/* An exception cancels the run, and stays set until that has returned. */
static bool should_cancel(PyObject *callback, nn_event event) {
    if (PyErr_Occurred() || PyErr_CheckSignals() != 0) {
        return true;
    }
    if (callback == Py_None) {
        return false;
    }
    PyObject *result = PyObject_CallFunction(callback, "i", (int)event);
    bool cancels = !result || PyObject_IsTrue(result) != 0;
    Py_XDECREF(result);
    return cancels;
}

static int pause_run(nn_trainer *, nn_event event, void *user) {
    training *run = user;
    if (run->callback == Py_None && !ori_is_signal_check_due(run->next_pause)) {
        return 0;
    }
    PyEval_RestoreThread(run->thread);
    ori_lock_release(&run->request);
    bool cancels = should_cancel(run->callback, event);
    /* The run cannot even end without its locks. */
    while (!ori_lock_acquire(&run->request)) {
        cancels = true;
        PyEval_RestoreThread(PyEval_SaveThread());
    }
    run->thread = PyEval_SaveThread();
    run->next_pause = ori_schedule_signal_check();
    return cancels;
}

PyObject *ori_trainer_run(PyObject *, PyObject *arguments) {
    PyObject *object = nullptr;
    training run = {.next_pause = ori_schedule_signal_check()};
    if (!PyArg_ParseTuple(arguments, "OO", &object, &run.callback)) {
        return nullptr;
    }
    const ori_handle *trainer = ori_handle_cast(object, TRAINER);
    if (!trainer) {
        return nullptr;
    }
    ori_lock_request_add(&run.request, trainer, MUTABLE | TRAINS);
    ori_lock_request reservation = {.training_model_id = trainer->model_id};
    if (!ori_lock_request_validate(&run.request) || !ori_lock_acquire(&reservation)) {
        return nullptr;
    }
    nn_status status = NN_OK;
    if (ori_lock_acquire(&run.request)) {
        run.thread = PyEval_SaveThread();
        status = nn_trainer_run(trainer->pointer, pause_run, &run);
        PyEval_RestoreThread(run.thread);
        ori_lock_release(&run.request);
    }
    ori_lock_release(&reservation);
    if (PyErr_Occurred()) {
        return nullptr;
    }
    return status ? ori_raise_status(status) : Py_NewRef(Py_None);
}
