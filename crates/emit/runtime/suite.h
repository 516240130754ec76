// Runs each input in a process of its own. The C library's functions go by other names here, so
// that they cannot clash with the program's.
int hw_fork(void) __asm__("fork");
int hw_wait(int *status) __asm__("wait");
int hw_close(int fd) __asm__("close");
unsigned hw_alarm(unsigned seconds) __asm__("alarm");
void *hw_signal(int number, void (*handler)(int)) __asm__("signal");
int hw_print(int fd, const char *format, ...) __asm__("dprintf");

enum { HW_ACCEPTED = 101, HW_REJECTED = 102, HW_SANITIZER = 103 };
enum { HW_SIGILL = 4, HW_SIGTRAP = 5, HW_SIGABRT = 6, HW_SIGALRM = 14 };

const char *__asan_default_options(void) { return "detect_leaks=0:exitcode=103"; }
const char *__ubsan_default_options(void) { return "exitcode=103"; }

static void hw_on_stop(int number) {
    (void)number;
    exit(HW_REJECTED);
}

static void hw_run_input(size_t input) {
    hw_alarm(HW_SECONDS);
    if (HW_ABORT_REJECTS) {
        hw_signal(HW_SIGILL, hw_on_stop);
        hw_signal(HW_SIGTRAP, hw_on_stop);
        hw_signal(HW_SIGABRT, hw_on_stop);
        if (HW_INPUTS > 1 && hw_violates(input))
            hw_close(2);
    }
    exit(hw_accepts(input) ? HW_ACCEPTED : HW_REJECTED);
}

// What the validator does wrong with an input, if anything.
static const char *hw_mistake(size_t input) {
    int status = 0, child = hw_fork();
    if (child == 0)
        hw_run_input(input);
    if (child < 0 || hw_wait(&status) != child)
        return "cannot be run on";
    int killer = status & 0x7f, code = (status >> 8) & 0xff;
    if (killer)
        return killer == HW_SIGALRM ? "does not return on" : "crashes on";
    if (code == HW_ACCEPTED)
        return hw_violates(input) ? "accepts" : NULL;
    if (code == HW_REJECTED || (HW_ABORT_REJECTS && code != HW_SANITIZER))
        return hw_violates(input) ? NULL : "rejects";
    return "crashes on";
}

int main(void) {
    size_t failed = 0;
    for (size_t input = 0; input != HW_INPUTS; input++) {
        const char *mistake = hw_mistake(input), *violates = hw_violates(input);
        if (mistake)
            hw_print(1, "FAILED: the validator %s input %zu, which %s%s\n", mistake, input,
                     violates ? "violates " : "is valid", violates ? violates : "");
        failed += mistake != NULL;
    }
    hw_print(1, "%zu of %zu inputs passed\n", (size_t)HW_INPUTS - failed, (size_t)HW_INPUTS);
    return failed != 0;
}
