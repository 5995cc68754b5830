// Forks, and reads the child's standard error.
#include "verify/tests/support/fatal.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

hc_error hc_outcome_of(void (*body)(void)) {
    int ends[2], status = 0;
    fflush(NULL);
    const pid_t child = pipe(ends) == 0 ? fork() : -1;
    if (child < 0)
        abort();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        signal(SIGSEGV, SIG_DFL); // cmocka would catch it and go on to the next test
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        body();
        _Exit(0);
    }
    close(ends[1]);
    hc_error outcome = {0};
    FILE *errors = fdopen(ends[0], "r");
    outcome.text[fread(outcome.text, 1, sizeof outcome.text - 1, errors)] = '\0';
    while (fgetc(errors) != EOF)
        continue;
    fclose(errors);
    waitpid(child, &status, 0);
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    return outcome;
}
