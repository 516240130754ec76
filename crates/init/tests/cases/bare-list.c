// No header: functions take the first node, or a pointer to the pointer to it.
#include <stdlib.h>

typedef struct Cell {
    int data;
    struct Cell *next;
} Cell;

void push(Cell **head, int data) {
    Cell *c = malloc(sizeof *c);
    *c = (Cell){data, *head};
    *head = c;
}

Cell *reverse(Cell *head) {
    Cell *done = NULL;
    while (head) {
        Cell *next = head->next;
        head->next = done;
        done = head;
        head = next;
    }
    return done;
}

int nth(const Cell *head, int index) { return index ? nth(head->next, index - 1) : head->data; }

void freeList(Cell *head) {
    if (head) {
        freeList(head->next);
        free(head);
    }
}

int main(void) { return 0; }
