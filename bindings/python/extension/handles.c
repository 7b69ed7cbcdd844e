/* The library's handles as Python objects. Nothing but the last reference frees one, and a call
 * holds a reference to its arguments. */
#include "extension.h"

static PyTypeObject *handle_type;
static uint64_t latest_id;

static void destroy_pointer(int kind, void *pointer) {
    switch (kind) {
    case MODEL:
        nn_model_destroy(pointer);
        break;
    case CONTEXT:
        nn_context_destroy(pointer);
        break;
    case LOSS:
        nn_loss_destroy(pointer);
        break;
    case OPTIMIZER:
        nn_optimizer_destroy(pointer);
        break;
    case TRAINER:
        nn_trainer_destroy(pointer);
        break;
    case METRICS:
        nn_metrics_destroy(pointer);
        break;
    case DATASET:
        nn_dataset_destroy(pointer);
        break;
    case READER:
        nn_reader_destroy(pointer);
        break;
    case TABLE:
        nn_table_destroy(pointer);
        break;
    case ENCODER:
        nn_encoder_destroy(pointer);
        break;
    case DIAGNOSTICS:
        nn_diagnostics_destroy(pointer);
        break;
    default:
        nn_vocabulary_destroy(pointer);
    }
}

static void deallocate_handle(PyObject *object) {
    ori_handle *handle = (ori_handle *)object;
    PyObject *type = (PyObject *)Py_TYPE(object);
    destroy_pointer(handle->kind, handle->pointer);
    Py_XDECREF(handle->retained);
    PyObject_Free(object);
    Py_DECREF(type);
}

bool ori_handles_initialize(PyObject *module) {
    static PyType_Slot slots[] = {{Py_tp_dealloc, (void *)deallocate_handle}, {0, nullptr}};
    static PyType_Spec spec = {"origann._core.Handle", sizeof(ori_handle), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_type && PyModule_AddType(module, handle_type) == 0;
}

ori_handle *ori_handle_cast(PyObject *object, int kind) {
    if (Py_TYPE(object) == handle_type && ((ori_handle *)object)->kind == kind) {
        return (ori_handle *)object;
    }
    PyErr_SetString(PyExc_TypeError, "an argument is not the kind of handle that the call takes");
    return nullptr;
}

/* A model from a trainer is that trainer's. Any other is new. */
static uint64_t get_model_id(int kind, const ori_handle *source) {
    if (kind == MODEL) {
        return source && source->kind == TRAINER ? source->model_id : ++latest_id;
    }
    if (kind == CONTEXT || kind == OPTIMIZER || kind == TRAINER) {
        return source ? source->model_id : ++latest_id;
    }
    return 0;
}

/* A view of an array also keeps it from being resized. */
static bool retain_argument(ori_handle *handle, const ori_value *value) {
    if (!handle->retained) {
        handle->retained = PyList_New(0);
    }
    if (!handle->retained) {
        return false;
    }
    PyObject *object = value->handle ? Py_NewRef((PyObject *)value->handle)
                                     : PyMemoryView_FromObject(value->view.obj);
    bool retained = object && PyList_Append(handle->retained, object) == 0;
    Py_XDECREF(object);
    return retained;
}

PyObject *ori_handle_create(const ori_call *call, const ori_value *in, void *pointer) {
    ori_handle *handle = (ori_handle *)PyType_GenericAlloc(handle_type, 0);
    if (!handle) {
        destroy_pointer(call->result, pointer);
        return nullptr;
    }
    handle->kind = call->result;
    handle->pointer = pointer;
    handle->id = ++latest_id;
    handle->model_id = get_model_id(call->result, call->arguments[0] ? in[0].handle : nullptr);
    for (size_t i = 0; call->arguments[i]; i++) {
        if ((call->arguments[i] & RETAINED) && in[i].pointer && !retain_argument(handle, &in[i])) {
            Py_DECREF((PyObject *)handle);
            return nullptr;
        }
    }
    return (PyObject *)handle;
}
