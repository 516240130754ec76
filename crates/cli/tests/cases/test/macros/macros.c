#define FAULT 0
struct node { struct node *next; int key; };
struct list { struct node *head; };

#define APPEND(head, item, link) do {    \
    __typeof__(head) *at = &(head);      \
    while (*at)                          \
        at = &(*at)->link;               \
    *at = (item);                        \
    if (!FAULT)                          \
        (item)->link = 0;                \
} while (0)
