// Saves gcov's counts when a fatal error ends the process. The linker puts this in front of _exit.
void __gcov_dump(void);
void __real__exit(int status) __attribute__((noreturn));

void __wrap__exit(int status) {
    __gcov_dump();
    __real__exit(status);
}
