// What makes one case a program: failures end it, and its choices are those that were recorded.
#pragma once
#include "leaks.h"

int hw_print(int fd, const char *format, ...) __asm__("dprintf");
__attribute__((noreturn)) void hw_exit(int status) __asm__("quick_exit");
int hw_at_exit(void (*handler)(void *), void *, void *) __asm__("__cxa_atexit");
unsigned hw_alarm(unsigned seconds) __asm__("alarm");

static const int *hw_script;
static int hw_script_length;

// Leaks are judged by the contract, and the input is still in use at the end.
HW_PLAIN const char *__asan_default_options(void) { return "detect_leaks=0"; }

HW_PLAIN void hw_fail(enum hw_failure kind, const char *what) {
    static const char *const names[] = {"check",   "null",    "dangling",    "aliased",
                                        "unowned", "cycle",   "undefined",   "leak",
                                        "crash",   "timeout", "not modelled"};
    hw_print(2, "FAILED (%s): %s\n", names[kind - HW_CHECK], what);
    hw_exit(1);
}

HW_PLAIN int hw_choose(int function, int count) {
    if (hw_tracker.phase == HW_DURING && hw_script_length-- > 0)
        return (int)hw_min(*hw_script++, count - 1);
    return function < 0 ? 0 : count - 1;
}

HW_PLAIN static void hw_exited(void *unused) {
    (void)unused;
    if (hw_tracker.phase == HW_DURING)
        hw_fail(HW_CRASH, "the call ends the program");
}

// These two run no handler, and a status of 0 would look like a pass.
void hw_exit_now(int status) __asm__("_exit");
void hw_exit_now_c99(int status) __asm__("_Exit");

HW_PLAIN void hw_exit_now(int status) {
    if (status == 0)
        hw_exited(NULL);
    hw_exit(status);
}

HW_PLAIN void hw_exit_now_c99(int status) { hw_exit_now(status); }

// Calls that build the input follow the script too, but none of their allocations fails.
HW_PLAIN static void hw_building(int begins) {
    static int failing;
    if (begins)
        failing = hw_tracker.failing;
    hw_tracker.failing = begins ? 0 : failing;
    hw_tracker.phase = begins ? HW_DURING : HW_BEFORE;
}

// What earlier calls allocated, and this op does not own, is not its to leak.
HW_PLAIN static void hw_excuse_unowned(const hw_walk *hw) {
    for (size_t i = 0; i < hw_heap.count; i++)
        if (hw_is_lost(&hw_heap.blocks[i], hw))
            hw_heap.blocks[i].exempt = 1;
}

HW_PLAIN static hw_walk *hw_start(unsigned seconds, const int *script, int length, int failing) {
    static hw_walk walk;
    hw_start_walk(&walk);
    hw_script = script;
    hw_script_length = length;
    hw_tracker.failing = failing;
    hw_tracker.phase = HW_BEFORE;
    hw_at_exit(hw_exited, NULL, NULL);
    hw_alarm(seconds);
    return &walk;
}
