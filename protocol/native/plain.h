/* Numbers and words as JSON. Each function writes at most SPARE bytes and returns their end, or
   NULL if the value isn't plain. */
#define SPARE 64
#define WRITE(at, text) ((char *)memcpy(at, text, sizeof text) + sizeof text - 1)

static inline char *write_digits(char *at, unsigned long long number) {
    for (unsigned long long rest = number; rest > 9; rest /= 10) at++;
    char *end = at + 1;
    do *at-- = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

static inline char *write_number(char *at, PyObject *value) {
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow) return NULL;
    if (number >= 0) return write_digits(at, (unsigned long long)number);
    *at = '-';
    return write_digits(at + 1, -(unsigned long long)number);
}

static inline char *write_word(char *at, PyObject *value) {
    if (!PyUnicode_IS_COMPACT_ASCII(value) || PyUnicode_GET_LENGTH(value) > SPARE - 2) return NULL;
    const char *letter = PyUnicode_DATA(value), *end = letter + PyUnicode_GET_LENGTH(value);
    for (*at++ = '"'; letter < end; *at++ = *letter++)
        if (*letter < ' ' || *letter == '"' || *letter == '\\') return NULL;
    *at = '"';
    return at + 1;
}
