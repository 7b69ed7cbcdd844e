/* The module, and the dispatcher through which Python calls the library. */
#include "extension.h"

PyObject *ori_raise_status(nn_status status) {
    const char *text = nn_last_error();
    PyObject *message = PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
    PyObject *errors = message ? PyImport_ImportModule("origann._errors") : nullptr;
    PyObject *type =
        errors ? PyObject_CallMethod(errors, "get_exception_type", "i", (int)status) : nullptr;
    if (type) {
        PyErr_SetObject(type, message);
    }
    Py_XDECREF(type);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return nullptr;
}

static nn_status run_without_gil(const ori_call *call, const ori_value *in, ori_result *out) {
    PyThreadState *thread = PyEval_SaveThread();
    nn_status status = call->run(in, out);
    PyEval_RestoreThread(thread);
    return status;
}

/* Runs a call again, to write straight into a new bytes object of the size that it reported. */
static nn_status fetch_bytes(const ori_call *call, const ori_value *in, ori_result *out,
                             PyObject **bytes) {
    *bytes = PyBytes_FromStringAndSize(nullptr, (Py_ssize_t)out->bytes.size);
    if (!*bytes) {
        return NN_ERROR_MEMORY;
    }
    out->bytes.data = PyBytes_AsString(*bytes);
    nn_status status = run_without_gil(call, in, out);
    if (!status && out->bytes.size != (size_t)PyBytes_Size(*bytes)) {
        status = nn_set_last_error(NN_ERROR_STATE, "the file changed while it was read");
    }
    if (status) {
        Py_CLEAR(*bytes);
    }
    return status;
}

static PyObject *run_call(const ori_call *call, const ori_value *in, ori_lock_request *request) {
    if (!ori_lock_request_validate(request) || !ori_lock_acquire(request)) {
        return nullptr;
    }
    ori_result out = {.bytes = {}};
    nn_status status = run_without_gil(call, in, &out);
    PyObject *bytes = nullptr;
    if (!status && call->result == BYTES) {
        status = fetch_bytes(call, in, &out, &bytes);
    }
    /* Text belongs to its handle, so it is copied under the lock. */
    bool has_text = !status && call->result == TEXT && out.text;
    PyObject *text = has_text ? PyUnicode_FromString(out.text) : nullptr;
    ori_lock_release(request);
    if (status) {
        /* A signal handler's exception is what failed the call, if one is set. */
        return PyErr_Occurred() ? nullptr : ori_raise_status(status);
    }
    switch (call->result) {
    case NONE:
    case TEXT:
        return has_text ? text : Py_NewRef(Py_None);
    case BYTES:
        return bytes;
    case INTEGER:
        return PyLong_FromSize_t(out.integer);
    case REAL:
        return PyFloat_FromDouble(out.real);
    default:
        return ori_handle_create(call, in, out.pointer);
    }
}

/* A function's `self` is its index among the calls. */
static PyObject *dispatch_call(PyObject *self, PyObject *const *arguments, Py_ssize_t count) {
    const ori_call *call = &ori_calls[PyLong_AsSize_t(self)];
    Py_ssize_t expected_count = 0;
    while (call->arguments[expected_count]) {
        expected_count++;
    }
    if (count != expected_count) {
        return PyErr_Format(PyExc_TypeError, "%s takes %zd arguments", call->name, expected_count);
    }
    ori_value in[MAX_ARGUMENTS];
    ori_lock_request request = {};
    bool converted = true;
    Py_ssize_t argument_count = 0;
    for (; converted && argument_count < count; argument_count++) {
        converted = ori_value_convert(arguments[argument_count], call->arguments[argument_count],
                                      &in[argument_count]);
        if (in[argument_count].handle) {
            ori_lock_request_add(&request, in[argument_count].handle,
                                 call->arguments[argument_count]);
        }
    }
    PyObject *result = converted ? run_call(call, in, &request) : nullptr;
    while (argument_count--) {
        ori_value_release(&in[argument_count], call->arguments[argument_count]);
    }
    return result;
}

static bool add_calls(PyObject *module) {
    /* The functions point into this for the life of the process. */
    static PyMethodDef *methods;
    methods = PyMem_Calloc(ori_call_count, sizeof *methods);
    bool added = methods || PyErr_NoMemory();
    for (size_t i = 0; methods && added && i < ori_call_count; i++) {
        methods[i] = (PyMethodDef){ori_calls[i].name, (PyCFunction)(void (*)(void))dispatch_call,
                                   METH_FASTCALL, nullptr};
        PyObject *index = PyLong_FromSize_t(i);
        PyObject *function = index ? PyCFunction_NewEx(&methods[i], index, nullptr) : nullptr;
        added = function && PyModule_AddObjectRef(module, ori_calls[i].name, function) == 0;
        Py_XDECREF(function);
        Py_XDECREF(index);
    }
    return added;
}

PyMODINIT_FUNC PyInit__core();

PyMODINIT_FUNC PyInit__core() {
    static PyMethodDef methods[] = {
        {"trainer_run", ori_trainer_run, METH_VARARGS, nullptr},
        {"acquire_fork_lock", ori_acquire_fork_lock, METH_NOARGS, nullptr},
        {"release_fork_lock", ori_release_fork_lock, METH_NOARGS, nullptr},
        {},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "origann._core", nullptr, -1, methods};
    PyObject *module = PyModule_Create(&definition);
    if (module &&
        !(ori_handles_initialize(module) && ori_locks_initialize() && add_calls(module))) {
        Py_CLEAR(module);
    }
    return module;
}
