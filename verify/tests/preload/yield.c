// Preloaded into the ranks of a test, makes an idle MPI give up its core. MPICH spins while it
// waits, which is a hundred times slower once ranks outnumber cores.
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*progress)(void *);
    if (!progress) // by name, since an MPI may have loaded UCX privately
        *(void **)&progress = dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress");
    const unsigned events = progress(worker);
    if (events == 0)
        sched_yield();
    return events;
}
