/* peak FILE COMMAND...: runs the command silently, and writes its peak resident kilobytes to FILE.
   A process started straight from Python would inherit Python's own peak. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words) {
    if (count < 3) return 2;
    if (!fork()) {
        if (freopen("/dev/null", "w", stdout) && freopen("stderr.log", "w", stderr))
            execvp(words[2], words + 2);
        _exit(127);
    }
    int status;
    struct rusage usage;
    FILE *file = fopen(words[1], "w");
    if (!file || wait4(-1, &status, 0, &usage) < 0) return 2;
    fprintf(file, "%ld\n", usage.ru_maxrss);
    return status != 0;
}
