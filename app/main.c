// Halocline, an ocean model that measures and checks a machine. Each command is one row here.
#include "app/commands/commands.h"
#include "app/generated.h"
#include "app/report/report.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static hc_command help, version;

typedef struct {
    const char *name, *arguments, *summary;
    hc_command *run;
    bool parallel; // the others never start MPI, and so work on any login node
} command;

static const command commands[] = {
    {"run", "DECK [k=v ...]", "Check the halos, simulate, check conservation", hc_run_command,
     true},
    {"verify", "[DECK] [k=v ...]", "Run every check, as one table", hc_verify_command, true},
    {"bench", "[DECK] [k=v ...]", "Score the machine, if it is right to the bit", hc_bench_command,
     true},
    {"tender", "TENDER [k=v ...]", "Check a tender, and give its time limit", hc_tender_command},
    {"suite", "TENDER [k=v ...]", "Run a tender's problems, and write one report", hc_suite_command,
     true},
    {"audit", "TENDER REPORT...", "Hold reports of suite to a tender, and rank", hc_audit_command,
     true},
    {"diagnose", "[k=v ...]", "Name suspect ranks, links and settings", hc_diagnose_command, true},
    {"plan", "DECK --ranks N [k=v ...]", "Give the partition, memory and messages",
     hc_plan_command},
    {"compare", "REPORT... [--csv]", "Give speed-up, efficiency and differences",
     hc_compare_command},
    {"keys", "", "List every key with its unit and default", hc_keys_command},
    {"--version", "", "Say how this binary was built", version},
    {"--help", "", "Print this text", help},
};
enum { COMMANDS = sizeof commands / sizeof *commands };

static bool help(int count, char **arguments, hc_error *error) {
    (void)count, (void)arguments, (void)error;
    hc_say("Usage: [mpiexec -n RANKS] halocline COMMAND\n\n");
    for (const command *row = commands; row < commands + COMMANDS; row++)
        hc_say("  %s %-*s %s\n", row->name, 29 - (int)strlen(row->name), row->arguments,
               row->summary);
    hc_say("\nAn argument section.key=value overrides the deck. DECK and TENDER are files,\nor "
           "these built-in ones:\n");
    hc_say_item("decks", "%s", hc_built_in_names("deck").text);
    hc_say_item("tenders", "%s", hc_built_in_names("tender").text);
    hc_say("With --max-regression PERCENT, compare fails if a report is that much slower.\n");
    hc_say("\nExit status: 0 all passed; 1 a check failed or the model blew up; 2 bad input;\n"
           "3 the system failed (memory, file, device, deadline).\n");
    return true;
}

static bool version(int count, char **arguments, hc_error *error) {
    if (count > 0)
        return hc_fail(error, HC_EXIT_INPUT, "--version takes no argument, but got \"%.60s\"",
                       arguments[0]);
    hc_say("Halocline %s\n", hc_build.version);
    json_t *build = hc_json_build();
    for (void *at = json_object_iter(build); at; at = json_object_iter_next(build, at))
        hc_say_item(json_object_iter_key(at), "%s", json_string_value(json_object_iter_value(at)));
    json_decref(build);
    return true;
}

static const command *find_command(int argc, char **argv) {
    for (int n = 1; n < argc; n++)
        if (strcmp(argv[n], "--help") == 0 || strcmp(argv[n], "-h") == 0 ||
            strcmp(argv[1], "help") == 0)
            return &commands[COMMANDS - 1];
    for (const command *row = commands; argc > 1 && row < commands + COMMANDS; row++)
        if (strcmp(argv[1], row->name) == 0)
            return row;
    return NULL;
}

// Without MPI, only the launcher's environment can keep every rank from printing the same text.
static bool launched_as_later_rank(void) {
    static const char *const names[] = {"PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK",
                                        "PALS_RANKID", "SLURM_PROCID"};
    for (size_t n = 0; n < sizeof names / sizeof *names; n++) {
        const char *rank = getenv(names[n]);
        if (rank)
            return strcmp(rank, "0") != 0;
    }
    return false;
}

static bool check_same_command(const command *chosen, hc_error *error) {
    char own[64], first[sizeof own] = "";
    snprintf(own, sizeof own, "%s in %s precision", chosen->name, HC_PRECISION);
    strcpy(first, own);
    hc_broadcast(MPI_COMM_WORLD, first, sizeof first, 0);
    return hc_agree(MPI_COMM_WORLD, hc_same_as_rank_0("the command", own, first, error), error);
}

static bool start_mpi(const command *chosen, int count, char **arguments, hc_error *error) {
    hc_timer_start(&hc_setup_timer);
    if (strcmp(hc_gpu_platform(), "none") != 0)
        hc_job_claim_gpu(hc_settings_foresee_backend(count, arguments));
    hc_timer_start(&hc_mpi_start_timer);
    const bool ok = hc_world_start(error) && check_same_command(chosen, error);
    hc_timer_stop(&hc_mpi_start_timer);
    hc_timer_stop(&hc_setup_timer);
    return ok;
}

static void write_error(const char *text) {
    __attribute__((unused)) const ssize_t written = write(STDERR_FILENO, text, strlen(text));
}

// It has no buffer on the stack, because the compiler might fill one with the missing instructions.
static void explain_illegal_instruction(int unused) {
    (void)unused;
    static struct utsname system;
    uname(&system);
    write_error("halocline: an instruction is unknown to the CPU of ");
    write_error(system.nodename);
    write_error(". This binary was built with HALOCLINE_ARCH=");
    write_error(hc_build.arch);
    write_error(".\nBuild it on that host, or set HALOCLINE_ARCH to the oldest CPU of the job.\n");
    _exit(HC_EXIT_SYSTEM);
}

// Any code of ours may use the newest instructions, so this runs before all other constructors.
__attribute__((constructor(101))) static void watch_for_illegal_instructions(void) {
    signal(SIGILL, explain_illegal_instruction);
}

int main(int argc, char **argv) {
    const command *chosen = find_command(argc, argv);
    const bool parallel = chosen && chosen->parallel;
    if (!parallel && launched_as_later_rank())
        return HC_EXIT_PASS;

    // A closed pipe or a limit on file size then fails a write, as a full disk does.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    hc_error error = {0};
    bool ok = false;
    if (argc < 2)
        hc_fail(&error, HC_EXIT_INPUT,
                "no command; try `halocline run channel` or `halocline --help`");
    else if (!chosen)
        hc_fail(&error, HC_EXIT_INPUT, "\"%.60s\" is not a command; `halocline --help` lists them",
                argv[1]);
    else
        ok = (!parallel || start_mpi(chosen, argc - 2, argv + 2, &error)) &&
             chosen->run(argc - 2, argv + 2, &error);

    if (!ok)
        hc_complain("error", "%s", error.text);
    const bool said = hc_all_was_said();
    const hc_status status = !ok ? error.status : said ? HC_EXIT_PASS : HC_EXIT_SYSTEM;
    if (parallel) {
        hc_world_set_status(status);
        hc_world_stop();
    }
    return (int)status;
}
