// What this rank knows of the job, and how it ends the job.
#include "comm/runtime/internal.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

enum { STARTUP_SECONDS = 900, LAST_WORDS_SECONDS = 20 };

hc_world hc_this_world = {
    .ranks = 1, .node_ranks = 1, .nodes = 1, .threads = 1, .timeout = STARTUP_SECONDS, .step = -1};

const hc_world *hc_world_get(void) {
    return &hc_this_world;
}

void hc_world_set_step(int64_t step) {
    hc_this_world.step = step;
}

void hc_world_set_timeout(double seconds) {
    hc_this_world.timeout = seconds > 0 ? seconds : STARTUP_SECONDS;
}

double hc_ping_timeout(void) {
    return fmin(fmax(hc_this_world.timeout / 4, 1), 10);
}

double hc_abort_delay(void) {
    return 0.4 * fmin(hc_this_world.rank, 2 + hc_this_world.rank % 4);
}

static void say_why(const char *message) {
    if (ftrylockfile(stdout) == 0) { // the watchdog must not wait for the main thread
        fflush(stdout);
        funlockfile(stdout);
    }
    fprintf(stderr, "halocline: %s\n", message);
}

static __attribute__((noreturn)) void end_all_ranks(hc_status status) {
    int finalized = 0;
    if (hc_this_world.ranks > 1 && MPI_Finalized(&finalized) == MPI_SUCCESS && !finalized) {
        usleep(100000); // a launcher that is told to abort drops what it has not yet forwarded
        MPI_Abort(MPI_COMM_WORLD, (int)status);
    }
    _exit((int)status);
}

void hc_world_abort(hc_status status, const char *format, ...) {
    char message[2048];
    HC_FORMAT(message, format);
    say_why(message);
    end_all_ranks(status);
}

static void (*_Atomic last_words)(const hc_deadline *deadline);

void hc_on_deadline(void (*handler)(const hc_deadline *deadline)) {
    last_words = handler;
}

static void exit_on_alarm(int unused) {
    (void)unused;
    _exit(HC_EXIT_SYSTEM);
}

static void exit_after(double seconds) {
    sigset_t alarm_only;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    signal(SIGALRM, exit_on_alarm);
    pthread_sigmask(SIG_UNBLOCK, &alarm_only, NULL);
    alarm((unsigned)ceil(seconds));
}

// Only MPI_Abort tells the launcher the job's status: if a rank merely exits, MPICH's sometimes
// returns 1 or 9. MPI promises nothing for a call from the watchdog's thread, so that call has a
// deadline too. The message comes first, in case the disk is what hangs.
void hc_world_give_up(const hc_deadline *deadline) {
    say_why(deadline->message);
    if (last_words && hc_this_world.rank == 0) {
        exit_after(LAST_WORDS_SECONDS);
        last_words(deadline);
    }
    exit_after(1 + hc_ping_timeout());
    end_all_ranks(HC_EXIT_SYSTEM);
}
