/* Python's objects as C arguments. Nothing is copied. */
#include "extension.h"

static bool set_error(PyObject *exception, const char *message) {
    PyErr_SetString(exception, message);
    return false;
}

static bool convert_text(PyObject *object, const char **text) {
    if (object == Py_None) {
        *text = NULL;
        return true;
    }
    Py_ssize_t length = 0;
    if (PyBytes_Check(object)) {
        *text = PyBytes_AsString(object);
        length = PyBytes_Size(object);
    } else if (PyUnicode_Check(object)) {
        *text = PyUnicode_AsUTF8AndSize(object, &length);
    } else {
        PyErr_Format(PyExc_TypeError, "expected text, not %R", (PyObject *)Py_TYPE(object));
        return false;
    }
    return *text && (strlen(*text) == (size_t)length ||
                     set_error(PyExc_ValueError, "text cannot hold a zero character"));
}

/* A tuple cannot change while the GIL is released, as a list could. */
static bool convert_strings(PyObject *tuple, ori_value *value) {
    if (!PyTuple_Check(tuple)) {
        return set_error(PyExc_TypeError, "expected a tuple of text");
    }
    value->count = (size_t)PyTuple_Size(tuple);
    const char **strings = (const char **)PyMem_Calloc(value->count, sizeof *strings);
    value->pointer = (void *)strings;
    if (!strings) {
        return PyErr_NoMemory();
    }
    for (size_t i = 0; i < value->count; i++) {
        if (!convert_text(PyTuple_GetItem(tuple, (Py_ssize_t)i), &strings[i])) {
            return false;
        }
    }
    return true;
}

static bool convert_integer(PyObject *object, ori_value *value) {
    PyObject *integer = PyNumber_Index(object);
    if (!integer) {
        return false;
    }
    value->integer = PyLong_AsSize_t(integer);
    Py_DECREF(integer);
    return !PyErr_Occurred();
}

/* The elements' type code, as in the struct module, or 0 if they are not native. */
static char get_type_code(const Py_buffer *view) {
    const char *format = view->format ? view->format : "B";
    if (*format == '@' || *format == '=' || *format == (PY_LITTLE_ENDIAN ? '<' : '>')) {
        format++;
    }
    if (!format[0] || format[1]) {
        return 0;
    }
    return format[0];
}

/* Calls read this of a TENSOR or ANY_ROWS alone, so no other type code matters. */
static nn_type get_element_type(char type_code, size_t size) {
    switch (type_code) {
    case 'B':
        return NN_U8;
    case 'f':
        return NN_F32;
    case 'd':
        return NN_F64;
    default:
        return size == sizeof(int64_t) ? NN_I64 : NN_I32;
    }
}

static bool has_type(int kind, char type_code, size_t size) {
    switch (kind) {
    case BYTES:
        return type_code == 'B';
    case DOUBLES:
        return type_code == 'd';
    case LABELS:
        return type_code == 'i';
    case SIZES:
        return type_code && strchr("ILQN", type_code) && size == sizeof(size_t);
    case INT64S:
    case UINT64S:
        return type_code && strchr(kind == INT64S ? "lq" : "LQ", type_code) &&
               size == sizeof(int64_t);
    case TENSOR:
        return type_code && strchr("Bfdilq", type_code);
    case ANY_ROWS:
        return type_code == 'B' || type_code == 'f' || type_code == 'd';
    default:
        return type_code == 'f';
    }
}

/* The first axis counts the rows, and the others must be packed. */
static bool read_layout(const Py_buffer *view, bool allows_stride, ori_value *value) {
    Py_ssize_t row_bytes = view->itemsize;
    for (int axis = view->ndim - 1; axis > 0; axis--) {
        if (view->len && view->shape[axis] > 1 && view->strides[axis] != row_bytes) {
            return false;
        }
        row_bytes *= view->shape[axis];
    }
    Py_ssize_t rows = view->ndim ? view->shape[0] : 1;
    Py_ssize_t step = view->len && rows > 1 ? view->strides[0] : row_bytes;
    value->rows = (size_t)rows;
    value->columns = (size_t)(row_bytes / view->itemsize);
    value->stride = (size_t)(step / view->itemsize);
    value->count = value->rows * value->columns;
    return (allows_stride ? step >= row_bytes : step == row_bytes) && step % view->itemsize == 0 &&
           (uintptr_t)view->buf % (size_t)view->itemsize == 0;
}

static bool convert_array(PyObject *object, int type, ori_value *value) {
    Py_buffer *view = &value->view;
    if (PyObject_GetBuffer(object, view, type & MUTABLE ? PyBUF_RECORDS : PyBUF_RECORDS_RO) != 0) {
        return false;
    }
    char type_code = get_type_code(view);
    if (!has_type(type & KIND_MASK, type_code, (size_t)view->itemsize)) {
        return set_error(PyExc_BufferError, "an array has the wrong type of elements");
    }
    value->pointer = view->buf;
    value->type = get_element_type(type_code, (size_t)view->itemsize);
    return read_layout(view, (type & KIND_MASK) >= FLOAT_ROWS, value) ||
           set_error(PyExc_BufferError, "an array's rows are not packed and aligned");
}

bool ori_value_convert(PyObject *object, int type, ori_value *value) {
    int kind = type & KIND_MASK;
    *value = (ori_value){};
    switch (kind) {
    case INTEGER:
        return convert_integer(object, value);
    case REAL:
        value->real = PyFloat_AsDouble(object);
        return !PyErr_Occurred();
    case TEXT:
        return convert_text(object, &value->text);
    case STRINGS:
        return convert_strings(object, value);
    default:
        break;
    }
    if (object == Py_None) {
        return true;
    }
    if (kind < MODEL) {
        return convert_array(object, type, value);
    }
    value->handle = ori_handle_cast(object, kind);
    value->pointer = value->handle ? value->handle->pointer : nullptr;
    return value->handle;
}

void ori_value_release(ori_value *value, int type) {
    if (value->view.obj) {
        PyBuffer_Release(&value->view);
    } else if (type == STRINGS) {
        PyMem_Free(value->pointer);
    }
}
