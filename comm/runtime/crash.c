// The handler of fatal signals. It uses neither stdio nor the heap, which may be what broke.
#include "comm/runtime/internal.h"

#include <execinfo.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { FRAMES = 48, SIGNALS = 5, REPORT_SIZE = 640 };

static const struct {
    int number;
    const char *name;
} fatal[SIGNALS] = {{SIGSEGV, "SIGSEGV"},
                    {SIGBUS, "SIGBUS"},
                    {SIGFPE, "SIGFPE"},
                    {SIGILL, "SIGILL"},
                    {SIGABRT, "SIGABRT"}};

static struct sigaction earlier[SIGNALS];
static const char *volatile hint = "";

// The report is built first and written in one call, so that the lines of several ranks do not mix.
static void add(char *report, const char *label, const char *value) {
    strncat(report, label, REPORT_SIZE - 1 - strlen(report));
    strncat(report, value, REPORT_SIZE - 1 - strlen(report));
}

static void add_number(char *report, const char *label, int64_t number) {
    if (number >= 10)
        add_number(report, label, number / 10);
    add(report, number >= 10 ? "" : label, (char[]){(char)('0' + number % 10), '\0'});
}

static void write_report(const char *signal_name) {
    char out[REPORT_SIZE] = "";
    add_number(out, "halocline: rank ", hc_this_world.rank);
    add(out, " crashed with ", signal_name);
    add(out, ", on host ", hc_this_world.host);
    add(out, ".\nPhase: ", hc_current_phase());
    if (hc_this_world.step >= 0)
        add_number(out, ", at step ", hc_this_world.step);
    add(out, ".\n", hint);
    add(out, "Backtrace (addr2line turns the offsets into lines):", "\n");
    void *frames[FRAMES];
    if (write(STDERR_FILENO, out, strlen(out)) > 0)
        backtrace_symbols_fd(frames, backtrace(frames, FRAMES), STDERR_FILENO);
}

// Puts the earlier handlers back, such as the emulated device's. On return a faulting instruction
// runs again and reaches them. A signal that came from kill or raise must be raised again.
static void on_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    for (int n = 0; n < SIGNALS; n++) {
        sigaction(fatal[n].number, &earlier[n], NULL);
        if (fatal[n].number == number)
            write_report(fatal[n].name);
    }
    if (info->si_code <= 0)
        raise(number);
}

void hc_crash_report_install(void) {
    void *frame;
    backtrace(&frame, 1); // the first call loads a library, which a handler must not do

    static char spare_stack[1 << 16]; // for when the stack itself has overflowed
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);

    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigemptyset(&action.sa_mask);
    for (int n = 0; n < SIGNALS; n++)
        sigaction(fatal[n].number, &action, &earlier[n]);
}

void hc_crash_report_hint(const char *text) {
    hint = text;
}
