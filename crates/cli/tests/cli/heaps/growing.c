/* A list that grows by one node a step. `./growing MODE` says how it ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>

enum { PAGE = 4096, STEPS = 6 };

struct node {
    struct node *next, *prev;
    int key;
};

struct list {
    struct node *head;
    int count;
} list;

static void push(struct list *l, struct node *node) {
    *node = (struct node){l->head, NULL, l->count++};
    if (l->head) {
        l->head->prev = node;
    }
    l->head = node;
}

__attribute__((noinline)) void step(struct list *l) { __asm__ volatile("" ::"r"(l) : "memory"); }

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    for (int i = 1; i <= STEPS; i++) {
        push(&list, malloc(sizeof(struct node)));
        if (i == 4 && strcmp(mode, "bro ken") == 0) {
            list.head->next->next->prev = NULL;
        }
        step(&list);
    }
    if (strcmp(mode, "hidden") == 0) {
        void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        madvise(page, PAGE, MADV_DONTDUMP);
        push(&list, page);
        abort();
    }
    if (strcmp(mode, "crash") == 0) {
        free(list.head->next);
        *(volatile int *)NULL = 0;
    }
    if (strcmp(mode, "traced") == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    }
    if (strcmp(mode, "wait") == 0 || strcmp(mode, "traced") == 0) {
        puts("ready");
        fflush(stdout);
        printf("still here: %c\n", getchar());
    }
    return 0;
}
