// Runs a batch of cases in a child process, and leaves the outcome where the parent can read it.
#pragma once
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "input.h"
#include "leaks.h"

enum {
    HW_MAX_SCRIPT = 1024,
    HW_MAX_ARGUMENTS = 256,
    HW_DUMP_WORDS = 1 << 24,
    HW_DUMP_BLOCKS = 10000
};
enum { HW_FAST, HW_CONFIRM, HW_PURE, HW_SURVEY };

// The two layouts are mirrored in `src/protocol.rs`.
typedef struct {
    uint64_t mode, op, cases, script_length, words;
} hw_request;

typedef struct {
    volatile uint64_t started, runs, finished;
    uint64_t failure, phase, signal, status, alloc_failed, has_result, result[2];
    uint64_t script_length, message_length, output_length, dump_length;
    uint64_t earlier_runs; // those of the inputs before the last
} hw_outcome;

typedef struct {
    int64_t function; // -1 for an allocation
    uint64_t taken, count;
} hw_decision;

static struct {
    hw_outcome outcome;
    hw_decision script[HW_MAX_SCRIPT];
    char message[1024];
    uint64_t dump[HW_DUMP_WORDS];
} * hw_shared;

static struct { uint64_t milliseconds, choices, fail_alloc; } hw_limits;

static struct {
    int confirming;
    size_t decided; // how much of the script this run must follow
    size_t next;
    uint64_t forks;
} hw_run;

static hw_walk hw_the_walk;

__attribute__((weak)) void __sanitizer_print_stack_trace(void);
__attribute__((weak)) void __gcov_dump(void);

static void hw_dump_block(const hw_block *block) {
    size_t size = block->size >> (HW_WINDOW_BITS - 1) ? 0 : block->size;
    size_t words = block->freed ? 0 : (size + 7) / 8;
    uint64_t *out = hw_shared->dump + hw_shared->outcome.dump_length;
    if (hw_shared->outcome.dump_length + 3 + words > HW_DUMP_WORDS)
        return;
    out[0] = (uintptr_t)block->start;
    out[1] = size;
    out[2] = block->freed != 0;
    if (words) {
        out[2 + words] = 0;
        hw_move(out + 3, block->start, size);
    }
    hw_shared->outcome.dump_length += 3 + words;
}

// The input's objects in their order, then those that the call made.
static void hw_dump(size_t first_new) {
    for (size_t i = 0; i < hw_input.count; i++)
        hw_dump_block(&hw_heap.blocks[hw_input.objects[i].block]);
    for (size_t i = first_new; i < hw_heap.count && i < first_new + HW_DUMP_BLOCKS; i++)
        if (!hw_heap.blocks[i].exempt)
            hw_dump_block(&hw_heap.blocks[i]);
}

void hw_fail(enum hw_failure kind, const char *what) {
    hw_outcome *outcome = &hw_shared->outcome;
    if (hw_heap.validating && (kind == HW_CRASH || kind == HW_TIMEOUT)) {
        kind = HW_CHECK;
        what = hw_heap.validating;
    }
    if (!outcome->failure) {
        outcome->failure = kind;
        outcome->phase = hw_tracker.phase;
        outcome->alloc_failed = hw_heap.alloc_failed;
        outcome->script_length = hw_run.next;
        outcome->message_length = strnlen(what, sizeof hw_shared->message);
        hw_move(hw_shared->message, what, outcome->message_length);
        hw_tracker.phase = HW_IDLE;
        if (__gcov_dump)
            __gcov_dump();
        if (hw_run.confirming && outcome->phase >= HW_DURING)
            hw_dump(hw_tracker.inputs);
        if (hw_run.confirming && outcome->phase == HW_DURING && __sanitizer_print_stack_trace) {
            static const char heading[] = "\nheapwright: stopped here\n";
            if (write(STDERR_FILENO, heading, sizeof heading - 1) > 0)
                __sanitizer_print_stack_trace();
        }
    }
    _exit(1);
}

static void hw_on_signal(int signal) {
    if (!hw_shared->outcome.failure)
        hw_shared->outcome.signal = signal;
    hw_fail(signal == SIGALRM ? HW_TIMEOUT : HW_CRASH, "");
}

static void hw_on_exit(void) { hw_fail(HW_CRASH, "the call ends the program with exit()"); }

static void hw_catch_failures(void) {
    static char stack[1 << 18];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    const int signals[] = {SIGALRM, SIGABRT, SIGILL, SIGTRAP, SIGSEGV, SIGBUS, SIGFPE};
    // AddressSanitizer describes the last three better, and then aborts.
    for (size_t i = 0; i < sizeof signals / sizeof *signals - (hw_asan_free ? 3 : 0); i++)
        sigaction(signals[i],
                  &(struct sigaction){.sa_handler = hw_on_signal, .sa_flags = SA_ONSTACK}, NULL);
    if (atexit(hw_on_exit))
        hw_fail(HW_NOT_MODELLED, "the C library refused an exit handler");
}

int hw_choose(int function, int count) {
    int forks = hw_tracker.phase == HW_DURING && hw_run.next < HW_MAX_SCRIPT &&
                (function < 0 || hw_run.forks++ < hw_limits.choices);
    if (!forks && (function < 0 || hw_tracker.phase != HW_DURING || hw_run.next == HW_MAX_SCRIPT))
        return function < 0 ? 0 : count - 1;
    // A call past the limit is recorded with nothing left to try, so that a replay stays in step.
    hw_decision *decision = &hw_shared->script[hw_run.next];
    if (hw_run.next++ >= hw_run.decided)
        decision->taken = forks ? 0 : count - 1;
    decision->function = function;
    decision->count = count;
    return (int)hw_min(decision->taken, count - 1);
}

// Moves to the next way that the last run could have gone.
static int hw_next_script(void) {
    for (hw_run.decided = hw_run.next; hw_run.decided > 0; hw_run.decided--) {
        hw_decision *decision = &hw_shared->script[hw_run.decided - 1];
        if (++decision->taken < decision->count)
            return 1;
    }
    return 0;
}

void hw_returned(hw_int result) {
    hw_shared->outcome.has_result = 1;
    hw_shared->outcome.result[0] = (uint64_t)result;
    hw_shared->outcome.result[1] = (uint64_t)(result >> 64);
}

static inline void hw_run_once(int op, char *scratch) {
    hw_int arguments[HW_MAX_ARGUMENTS];
    hw_walk *hw = &hw_the_walk;
    hw->scratch = scratch;
    hw->epoch++;
    hw->shared = hw->running = NULL;
    hw->called = 0;
    hw_run.next = hw_run.forks = 0;
    hw_heap.alloc_failed = 0;
    hw_shared->outcome.has_result = 0;
    hw_shared->outcome.runs++;
    hw_tracker.phase = HW_BEFORE;
    hw_build(arguments);
    hw_run_op(hw, op, arguments);
    hw_tidy();
}

__attribute__((noreturn)) static void hw_finish_batch(void) {
    hw_tracker.phase = HW_IDLE;
    hw_shared->outcome.finished = 1;
    if (__gcov_dump)
        __gcov_dump();
    _exit(0);
}

__attribute__((noreturn)) static void hw_run_batch(const hw_request *request, const uint64_t *in) {
    hw_catch_failures();
    hw_run.confirming = request->mode == HW_CONFIRM;
    hw_arena.enabled = !hw_run.confirming;
    hw_tracker.failing = hw_limits.fail_alloc != 0;
    for (hw_run.decided = 0; hw_run.decided < request->script_length; hw_run.decided++)
        hw_shared->script[hw_run.decided].taken = *in++;
    char *scratch = hw_the_walk.scratch;
    for (uint64_t i = 0; i < request->cases; i++) {
        hw_shared->outcome.started = i + 1;
        hw_shared->outcome.earlier_runs = hw_shared->outcome.runs;
        in = hw_decode(in);
        do
            hw_run_once((int)request->op, scratch);
        while (hw_next_script() && !request->script_length);
    }
    hw_finish_batch();
}

// A pure function changes nothing, so it runs in the server itself.
static void hw_answer_pure(const hw_request *request, const uint64_t *in) {
    hw_int arguments[HW_MAX_ARGUMENTS];
    hw_arena.enabled = 1;
    hw_decode(in);
    hw_tracker.phase = HW_BEFORE;
    hw_build(arguments);
    hw_tracker.phase = HW_IDLE;
    hw_returned(hw_run_pure((int)request->op, arguments));
    for (size_t i = 0; i < hw_input.count; i++) {
        const hw_block *block = &hw_heap.blocks[hw_input.objects[i].block];
        hw_shared->dump[hw_shared->outcome.dump_length++] = (uintptr_t)block->start;
    }
    hw_tidy();
    hw_shared->outcome.finished = 1;
}
