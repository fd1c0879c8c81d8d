/* `Line`, which does just what the one in ../line.py does. */
#include "native.h"
#include "plain.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#define REPLY_SIZE 400
#define QUICK_US 1000 /* as in line.py */

typedef struct {
    PyObject ob_base;
    Buffer out; /* the notices that are held, and for a moment the request after them */
    unsigned long long last_id;
    int to_bot, from_bot;
    char read_directly;
} Line;

typedef struct {
    Py_ssize_t sent, got;
    char reply[REPLY_SIZE];
} Exchange;

static long long now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

/* A pipe that is full, empty or closed is for `_judge` to deal with. False for anything else. */
static bool bearable(int error) {
    if (error == EAGAIN || error == EPIPE) return true;
    if (error == EINTR) return !PyErr_CheckSignals();
    errno = error;
    PyErr_SetFromErrno(PyExc_OSError);
    return false;
}

static bool exchange(Line *line, size_t size, PyObject *time, Exchange *done) {
    Py_ssize_t sent = write(line->to_bot, line->out.start, size); /* it never blocks */
    if (sent < 0) return bearable(errno);
    done->sent = sent;
    if ((size_t)sent < size) return true;
    if (!line->read_directly) {
        PyObject *said = PyObject_CallMethod((PyObject *)line, "_has_replied", "(O)", time);
        Py_XDECREF(said);
        if (said != Py_True) return said;
    }
    /* The GIL is kept, as giving it up takes time. Either a reply is waiting, or the timer of a
       spell interrupts the read within 20 ms. */
    while ((done->got = read(line->from_bot, done->reply, REPLY_SIZE)) < 0) {
        int error = errno;
        done->got = 0;
        if (!bearable(error)) return false;
        if (error != EINTR) break;
    }
    return true;
}

#define SKIP(at, end, text) skip(&at, end, text, sizeof text - 1)

static inline bool skip(const char **at, const char *end, const char *text, Py_ssize_t size) {
    if (end - *at < size) return false;
    for (Py_ssize_t i = 0; i < size; i++)
        if ((*at)[i] != text[i]) return false;
    *at += size;
    return true;
}

/* The member of `legal`, borrowed, if the reply is {"id":7,"action":"9H"} and a newline, with or
   without the spaces that Python's `json` puts in. */
static PyObject *usual_action(const Exchange *done, unsigned long long id, PyObject *legal) {
    const char *at = done->reply, *end = at + done->got;
    char digits[20];
    Py_ssize_t digit_count = write_digits(digits, id) - digits;
    if (!SKIP(at, end, "{\"id\":")) return NULL;
    bool spaced = SKIP(at, end, " ");
    if (!skip(&at, end, digits, digit_count) ||
        !(spaced ? SKIP(at, end, ", \"action\": \"") : SKIP(at, end, ",\"action\":\"")))
        return NULL;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(legal); i++) {
        PyObject *action = PyTuple_GET_ITEM(legal, i);
        const char *rest = at;
        if (PyUnicode_CheckExact(action) && PyUnicode_IS_COMPACT_ASCII(action) &&
            skip(&rest, end, PyUnicode_DATA(action), PyUnicode_GET_LENGTH(action)) &&
            SKIP(rest, end, "\"}\n") && rest == end)
            return action;
    }
    return NULL;
}

static PyObject *ask(Line *line, PyObject *const *args, Py_ssize_t count) {
    if (!act_out || count != act_out->count - 1 || !PyTuple_Check(args[1])) {
        PyErr_SetString(PyExc_TypeError, "ask takes phase, legal (a tuple), seed, time and view");
        return NULL;
    }
    PyObject *legal = args[1], *time = args[3];
    PyObject *fields[] = {
        PyLong_FromUnsignedLongLong(++line->last_id), args[0], legal, args[2], time, args[4]};
    bool written =
        fields[0] && put_fields(&line->out, act_out, fields) && put_bytes(&line->out, "\n", 1);
    Py_XDECREF(fields[0]);
    size_t size = line->out.size;
    line->out.size = 0;
    if (!written) return NULL;

    Exchange done;
    done.sent = done.got = 0;
    long long began = now_us();
    if (!exchange(line, size, time, &done)) return NULL;
    long long took = now_us() - began;

    PyObject *action;
    if (!line->read_directly || took >= QUICK_US ||
        !(action = usual_action(&done, line->last_id, legal)))
        return PyObject_CallMethod((PyObject *)line, "_judge", "y#ny#LOO", line->out.start,
                                   (Py_ssize_t)size, done.sent, done.reply, done.got, took, legal,
                                   time);
    PyObject *micros = PyLong_FromLongLong(took);
    PyObject *answer = micros ? PyTuple_Pack(3, action, micros, Py_None) : NULL;
    Py_XDECREF(micros);
    return answer;
}

static PyObject *tell(Line *line, PyObject *notice) {
    if (!deal_end_out) return PyErr_Format(PyExc_TypeError, "no shapes have been learnt");
    size_t before = line->out.size;
    if (put_value(&line->out, deal_end_out, notice) && put_bytes(&line->out, "\n", 1))
        Py_RETURN_NONE;
    line->out.size = before;
    return NULL;
}

static PyObject *take_notices(Line *line, PyObject *Py_UNUSED(nothing)) {
    Py_ssize_t size = (Py_ssize_t)line->out.size;
    line->out.size = 0;
    return PyBytes_FromStringAndSize(line->out.start, size);
}

static void dealloc(Line *line) {
    PyMem_Free(line->out.start);
    Py_TYPE(line)->tp_free(line);
}

static PyMethodDef methods[] = {
    {"ask", (PyCFunction)(void (*)(void))ask, METH_FASTCALL, NULL},
    {"tell", (PyCFunction)tell, METH_O, NULL},
    {"take_notices", (PyCFunction)take_notices, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"last_id", T_ULONGLONG, offsetof(Line, last_id), 0, NULL},
    {"to_bot", T_INT, offsetof(Line, to_bot), 0, NULL},
    {"from_bot", T_INT, offsetof(Line, from_bot), 0, NULL},
    {"read_directly", T_BOOL, offsetof(Line, read_directly), 0, NULL},
    {0},
};

PyTypeObject line_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "twentynine.protocol.native._core.Line",
    .tp_basicsize = sizeof(Line),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = (destructor)dealloc,
    .tp_methods = methods,
    .tp_members = members,
};
