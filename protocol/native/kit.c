/* A bot's end of the usual exchange, for the Python kit. */
#include "native.h"
#include "plain.h"

#include <errno.h>
#include <unistd.h>

#define READ_SIZE 8192

/* Whether to try again, after a call that failed. If not, an exception is set. */
static bool interrupted(void) {
    if (errno == EINTR) return !PyErr_CheckSignals();
    PyErr_SetFromErrno(PyExc_OSError);
    return false;
}

PyObject *receive(PyObject *Py_UNUSED(module), PyObject *descriptor) {
    int from = PyObject_AsFileDescriptor(descriptor);
    if (from < 0) return NULL;
    char data[READ_SIZE + 1];
    Py_ssize_t size;
    do {
        PyThreadState *state = PyEval_SaveThread(); /* the bot may have threads of its own */
        size = read(from, data, READ_SIZE);
        PyEval_RestoreThread(state);
        if (size < 0 && !interrupted()) return NULL;
    } while (size < 0);
    if (size && data[size - 1] == '\n') {
        data[size - 1] = '\0';
        PyObject *act = parse_act(data, size - 1);
        if (act || PyErr_Occurred()) return act;
        data[size - 1] = '\n';
    }
    return PyBytes_FromStringAndSize(data, size);
}

PyObject *send_action(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 3) return PyErr_Format(PyExc_TypeError, "it takes a descriptor, id and action");
    int to = PyObject_AsFileDescriptor(args[0]);
    if (to < 0) return NULL;
    char reply[3 * SPARE], *end = WRITE(reply, "{\"id\":");
    if (!PyLong_CheckExact(args[1]) || !PyUnicode_CheckExact(args[2]) ||
        !(end = write_number(end, args[1])) ||
        !(end = write_word(WRITE(end, ",\"action\":"), args[2])))
        Py_RETURN_FALSE;
    end = WRITE(end, "}\n");
    /* One short line for each request never fills a pipe, so the GIL is kept. */
    for (const char *at = reply; at < end;) {
        Py_ssize_t sent = write(to, at, (size_t)(end - at));
        if (sent >= 0) at += sent;
        else if (!interrupted()) return NULL;
    }
    Py_RETURN_TRUE;
}
