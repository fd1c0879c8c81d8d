/* A bot that answers at once: it passes where it can, and otherwise picks by the request's seed.
   It relies on the referee's key order, which a real bot must not. */
#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char input[1 << 16];
static unsigned shift; /* an option, so that there is something to tune */

static void answer(const char *line) {
    char reply[64] = "{\"id\":1", *out = reply + 7;
    if (line[9] == 'a') { /* {"type":"act","id": */
        const char *at = line + 19, *choices[32];
        for (out--; *at != ','; at++) *out++ = *at;
        int play = at[10] == 'p', count = 0;
        for (at = strchr(at, '['); *at != ']'; at = strchr(at + 2, '"') + 1) choices[count++] = at + 1;
        const char *choice = choices[play ? (atoi(at + 9) + shift) % count : 0];
        out = mempcpy(out, ",\"action\":", 10);
        out = mempcpy(out, choice, strchr(choice + 1, '"') + 1 - choice);
    } else if (line[9] != 'h') {
        return;
    } else if ((line = strstr(line, "\"shift\":"))) {
        shift = atoi(line + 8);
    }
    out = mempcpy(out, "}\n", 2);
    if (write(1, reply, out - reply) < 0) exit(1);
}

int main(void) {
    size_t held = 0;
    for (ssize_t got; (got = read(0, input + held, sizeof input - held)) > 0;) {
        char *line = input, *end = input + held + got;
        for (char *next; (next = memchr(line, '\n', end - line)); line = next + 1) answer(line);
        memmove(input, line, held = end - line);
    }
    return 0;
}
