// Runs a batch of cases for their results, which the other side judges. Each leaves one word in the
// dump. A call that stops itself, as a failed `assert` does, ends only its own case.
#pragma once
#include <setjmp.h>

#include "cases.h"

// A survey of one case, as `HW_CONFIRM` runs it.
enum { HW_SURVEY_ALONE = HW_SURVEY + 1 };

// Mirrored in `src/validator/survey.rs`.
enum { HW_GAVE_ZERO, HW_GAVE_POSITIVE, HW_GAVE_NEGATIVE, HW_STOPPED };

static sigjmp_buf hw_stop;
static volatile sig_atomic_t hw_sanitizer_spoke;

// A sanitizer also ends in `abort`, and calls one of these first.
__attribute__((weak)) void __asan_on_error(void) { hw_sanitizer_spoke = 1; }
__attribute__((weak)) void __ubsan_on_report(void) { hw_sanitizer_spoke = 1; }

static void hw_on_stop(int signal) {
    if (hw_sanitizer_spoke || hw_tracker.phase != HW_DURING)
        hw_on_signal(signal);
    siglongjmp(hw_stop, 1);
}

static uint64_t hw_survey_case(int op, char *scratch) {
    const hw_outcome *outcome = &hw_shared->outcome;
    if (sigsetjmp(hw_stop, 0)) {
        hw_tracker.phase = HW_AFTER;
        hw_tidy();
        return HW_STOPPED;
    }
    hw_run_once(op, scratch);
    if (!outcome->has_result || !(outcome->result[0] | outcome->result[1]))
        return HW_GAVE_ZERO;
    return (int64_t)outcome->result[1] < 0 ? HW_GAVE_NEGATIVE : HW_GAVE_POSITIVE;
}

__attribute__((noreturn)) static void hw_survey(const hw_request *request, const uint64_t *in) {
    hw_tracker.surveying = 1;
    if (request->mode == HW_SURVEY_ALONE) {
        hw_request alone = *request;
        alone.mode = HW_CONFIRM;
        hw_run_batch(&alone, in);
    }
    hw_catch_failures();
    const int stops[] = {SIGABRT, SIGILL, SIGTRAP};
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        sigaction(stops[i], &(struct sigaction){.sa_handler = hw_on_stop, .sa_flags = SA_NODEFER},
                  NULL);
    hw_arena.enabled = 1;
    char *scratch = hw_the_walk.scratch;
    for (uint64_t i = 0; i < request->cases; i++) {
        hw_shared->outcome.started = i + 1;
        in = hw_decode(in);
        hw_shared->dump[i] = hw_survey_case((int)request->op, scratch);
        hw_shared->outcome.dump_length = i + 1;
    }
    hw_finish_batch();
}
