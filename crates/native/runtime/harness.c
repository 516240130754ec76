// The server in a test program. It takes requests on a socket, and runs each in a child that
// starts from the same untouched state, so that no result depends on which server ran what.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "survey.h"

static int hw_socket;

// The end of what a child wrote to its standard error.
static char hw_output[1 << 17];

// Ends the server and everything that it started. It leads its own process group.
__attribute__((noreturn)) static void hw_quit(void) {
    kill(0, SIGKILL);
    _exit(1);
}

static void hw_receive(void *buffer, size_t size) {
    for (char *at = buffer; size > 0;) {
        ssize_t done = read(hw_socket, at, size);
        if (done <= 0 && !(done < 0 && errno == EINTR))
            hw_quit();
        at += done > 0 ? done : 0;
        size -= done > 0 ? done : 0;
    }
}

static void hw_send(const void *buffer, size_t size) {
    for (const char *at = buffer; size > 0;) {
        ssize_t done = write(hw_socket, at, size);
        if (done < 0 && errno != EINTR)
            hw_quit();
        at += done > 0 ? done : 0;
        size -= done > 0 ? done : 0;
    }
}

static void *hw_share(size_t size) {
    void *start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        hw_quit();
    return start;
}

static uint64_t hw_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// False at the end of the child's output.
static int hw_collect(int from) {
    uint64_t *length = &hw_shared->outcome.output_length;
    if (*length == sizeof hw_output) {
        *length /= 2;
        hw_move(hw_output, hw_output + *length, *length);
    }
    ssize_t done = read(from, hw_output + *length, sizeof hw_output - *length);
    *length += done > 0 ? done : 0;
    return done != 0;
}

// Waits for a child, stopping it if one run takes too long.
static void hw_watch(pid_t child, int output) {
    hw_outcome *outcome = &hw_shared->outcome;
    uint64_t runs = 0, since = hw_milliseconds();
    int warned = 0, status = 0, open = 1;
    while (waitpid(child, &status, WNOHANG) != child) {
        struct pollfd watched[] = {{hw_socket, POLLIN, 0}, {output, POLLIN, 0}};
        if (!open && (outcome->finished || outcome->failure) && waitpid(child, &status, 0) == child)
            break;
        if (poll(watched, 1 + open, open ? 20 : 1) > 0 && watched[0].revents) {
            kill(child, SIGKILL);
            waitpid(child, &status, 0);
            hw_quit();
        }
        if (watched[1].revents)
            open = hw_collect(output);
        if (runs != outcome->runs) {
            runs = outcome->runs;
            since = hw_milliseconds();
        } else if (hw_milliseconds() - since >= (warned ? 2000 : hw_limits.milliseconds)) {
            kill(child, warned++ ? SIGKILL : SIGALRM);
            since = hw_milliseconds();
        }
    }
    while (open && poll(&(struct pollfd){output, POLLIN, 0}, 1, 0) > 0)
        open = hw_collect(output);
    if (!outcome->finished && !outcome->failure) {
        outcome->failure = warned ? HW_TIMEOUT : HW_CRASH;
        outcome->phase = HW_DURING;
        outcome->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        outcome->status = WEXITSTATUS(status);
    }
}

static void hw_fork(const hw_request *request, const uint64_t *words) {
    int output[2];
    pid_t child = pipe(output) ? -1 : fork();
    if (child < 0)
        hw_quit();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(hw_socket);
        close(output[0]);
        if (request->mode == HW_CONFIRM || request->mode == HW_SURVEY_ALONE)
            dup2(output[1], STDERR_FILENO);
        if (request->mode == HW_SURVEY || request->mode == HW_SURVEY_ALONE)
            hw_survey(request, words);
        hw_run_batch(request, words);
    }
    close(output[1]);
    hw_watch(child, output[0]);
    close(output[0]);
}

static void hw_save_globals(void) {
    hw_receive(&hw_global_count, sizeof hw_global_count);
    hw_globals = hw_reserve((hw_global_count + 1) * sizeof *hw_globals);
    size_t total = 1;
    for (size_t i = 0; i < hw_global_count; i++) {
        uint64_t place[2];
        hw_receive(place, sizeof place);
        hw_globals[i] =
            (struct hw_global){(char *)((uintptr_t)&hw_heap + place[0]), NULL, place[1]};
        total += place[1];
    }
    char *saved = hw_reserve(total);
    for (size_t i = 0; i < hw_global_count; saved += hw_globals[i++].size) {
        hw_globals[i].saved = saved;
        hw_move(saved, hw_globals[i].start, hw_globals[i].size);
    }
}

// The socket arrives as standard input. It moves out of the way, so that the program reads nothing.
static void hw_isolate(void) {
    static char buffer[BUFSIZ];
    hw_socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 100);
    int nothing = open("/dev/null", O_RDWR);
    if (hw_socket < 0 || nothing < 0 || setvbuf(stdout, buffer, _IOFBF, sizeof buffer))
        hw_quit();
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDERR_FILENO);
    close(nothing);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

int main(void) {
    hw_isolate();
    hw_shared = hw_share(sizeof *hw_shared);
    uint64_t *words = hw_share((size_t)1 << 30);
    hw_start_walk(&hw_the_walk);
    hw_input_open();
    hw_prepare();
    hw_arena_open(!hw_allocator.allocate);
    hw_receive(&hw_limits, sizeof hw_limits);
    hw_save_globals();
    hw_send(&hw_limits.choices, sizeof hw_limits.choices);
    for (;;) {
        hw_request request;
        hw_receive(&request, sizeof request);
        hw_receive(words, request.words * sizeof *words);
        hw_outcome *outcome = &hw_shared->outcome;
        hw_fill(outcome, 0, sizeof *outcome);
        if (request.mode == HW_PURE)
            hw_answer_pure(&request, words);
        else
            hw_fork(&request, words);
        hw_send(outcome, sizeof *outcome);
        hw_send(hw_shared->script, outcome->script_length * sizeof(hw_decision));
        hw_send(hw_shared->message, outcome->message_length);
        hw_send(hw_output, outcome->output_length);
        hw_send(hw_shared->dump, outcome->dump_length * sizeof(uint64_t));
    }
}
