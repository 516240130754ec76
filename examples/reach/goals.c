/* Goals that need both a heap of one shape and exact data. Each function builds its heap from its
 * arguments, frees it, and returns 1 only if it ran the line that is marked. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct cell {
    uint32_t key;
    struct cell *next;
};

struct tree {
    uint32_t key;
    struct tree *left, *right;
};

static struct cell *push(struct cell *next, uint32_t key) {
    struct cell *cell = malloc(sizeof *cell);
    cell->key = key;
    cell->next = next;
    return cell;
}

/* Keeps the list in order, and drops a key that is there already. */
static void insert_sorted(struct cell **link, uint32_t key) {
    while (*link && (*link)->key < key)
        link = &(*link)->next;
    if (!*link || (*link)->key != key)
        *link = push(*link, key);
}

static uint32_t length(const struct cell *list) {
    uint32_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

static struct cell *reverse(struct cell *list) {
    struct cell *done = NULL;
    while (list) {
        struct cell *next = list->next;
        list->next = done;
        done = list;
        list = next;
    }
    return done;
}

static void free_list(struct cell *list) {
    while (list) {
        struct cell *next = list->next;
        free(list);
        list = next;
    }
}

static struct tree *insert(struct tree *tree, uint32_t key) {
    if (!tree) {
        tree = calloc(1, sizeof *tree);
        tree->key = key;
    } else if (key < tree->key) {
        tree->left = insert(tree->left, key);
    } else if (key > tree->key) {
        tree->right = insert(tree->right, key);
    }
    return tree;
}

static void free_tree(struct tree *tree) {
    if (!tree)
        return;
    free_tree(tree->left);
    free_tree(tree->right);
    free(tree);
}

/* Four distinct keys in arithmetic progression, with a given sum. */
int progression(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    int met = 0;
    struct cell *list = NULL;
    insert_sorted(&list, a);
    insert_sorted(&list, b);
    insert_sorted(&list, c);
    insert_sorted(&list, d);
    uint32_t steps = 0, sum = 0;
    for (struct cell *at = list; at; at = at->next) {
        sum += at->key;
        if (at->next && at->next->key - at->key == 7919)
            steps++;
    }
    if (steps == 3 && sum == 1000002)
        met = 1; /* goal */
    free_list(list);
    return met;
}

/* A search tree that is one path, left, right, left, right, with related keys at its ends. */
int zigzag(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t e) {
    int met = 0;
    struct tree *root = insert(insert(insert(insert(insert(NULL, a), b), c), d), e);
    struct tree *at = root;
    for (int depth = 0; at && depth < 4; depth++)
        at = depth % 2 ? at->right : at->left;
    if (at && root->key - at->key == 3 && (root->key ^ root->left->key) == 0x5eed1e55)
        met = 1; /* goal */
    free_tree(root);
    return met;
}

/* Four distinct keys in one chain of a multiplicative hash table. */
int collisions(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    enum { BUCKETS = 64 };
    int met = 0;
    uint32_t keys[] = {a, b, c, d};
    struct cell **table = calloc(BUCKETS, sizeof *table);
    for (int i = 0; i < 4; i++)
        insert_sorted(&table[keys[i] * 2654435761U >> 26], keys[i]);
    struct cell *chain = table[19];
    if (length(chain) == 4 && chain->key + chain->next->key == 0xc0ffee)
        met = 1; /* goal */
    for (int i = 0; i < BUCKETS; i++)
        free_list(table[i]);
    free(table);
    return met;
}

/* A walk that first comes home after seven strides round a ring of 21, with a given checksum. */
int ring_walk(uint32_t size, uint32_t stride, uint32_t seed) {
    if (size < 1 || size > 32 || stride > size)
        return 0;
    int met = 0;
    struct cell *last = push(NULL, seed), *first = last;
    for (uint32_t i = 1; i < size; i++)
        first = push(first, first->key * 5 + 1);
    last->next = first;
    uint32_t strides = 0, sum = 0;
    struct cell *at = first;
    do {
        for (uint32_t i = 0; i < stride; i++)
            at = at->next;
        sum += at->key;
        strides++;
    } while (at != first);
    if (size == 21 && strides == 7 && sum == 0xdecade)
        met = 1; /* goal */
    last->next = NULL;
    free_list(first);
    return met;
}

struct term {
    enum { NUMBER, SUM, XOR } kind;
    union {
        uint32_t number;
        struct term *operands[2];
    };
};

/* Each pair of bits in `code` is the kind of the next term, in preorder. */
static struct term *parse(uint32_t *code, uint32_t *number, int depth) {
    struct term *term = malloc(sizeof *term);
    uint32_t kind = *code & 3;
    *code >>= 2;
    if (depth == 0 || kind == NUMBER || kind > XOR) {
        term->kind = NUMBER;
        term->number = *number;
        *number = *number * 3 + 1;
        return term;
    }
    term->kind = kind;
    term->operands[0] = parse(code, number, depth - 1);
    term->operands[1] = parse(code, number, depth - 1);
    return term;
}

/* Frees the term as it goes. */
static uint32_t evaluate(struct term *term, int *leaves) {
    uint32_t value;
    if (term->kind == NUMBER) {
        value = term->number;
        ++*leaves;
    } else {
        uint32_t left = evaluate(term->operands[0], leaves);
        uint32_t right = evaluate(term->operands[1], leaves);
        value = term->kind == SUM ? left + right : left ^ right;
    }
    free(term);
    return value;
}

/* A tree of tagged unions that has five leaves and a given value. */
int expression(uint32_t code, uint32_t number) {
    int met = 0, leaves = 0;
    uint32_t value = evaluate(parse(&code, &number, 3), &leaves);
    if (leaves == 5 && value == 0x1badd00d)
        met = 1; /* goal */
    return met;
}

struct link {
    struct link *next;
};

struct message {
    unsigned char bytes[8];
    struct link link;
};

static struct message *message_of(struct link *link) {
    return (struct message *)((char *)link - offsetof(struct message, link));
}

/* An intrusive queue takes the messages whose bytes sum to zero. Two must get in, and link up. */
int messages(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    int met = 0;
    uint32_t words[] = {a, b, c, d};
    struct message *pool = malloc(2 * sizeof *pool);
    struct link *queue = NULL;
    for (size_t i = 0; i < 2; i++) {
        memcpy(pool[i].bytes, &words[2 * i], sizeof pool[i].bytes);
        unsigned char sum = 0;
        for (int j = 0; j < 8; j++)
            sum += pool[i].bytes[j];
        if (sum == 0) {
            pool[i].link.next = queue;
            queue = &pool[i].link;
        }
    }
    if (queue && queue->next) {
        uint32_t reply, request;
        memcpy(&reply, message_of(queue)->bytes + 1, sizeof reply);
        memcpy(&request, message_of(queue->next)->bytes + 3, sizeof request);
        if (request == 0x474e4950 && reply == ~request)
            met = 1; /* goal */
    }
    free(pool);
    return met;
}

/* A table of unknown size, in which two unknown indices meet in the last slot. */
int last_slot(uint32_t size, uint32_t i, uint32_t j, uint32_t key) {
    if (size < 100 || size > 1000)
        return 0;
    int met = 0;
    struct cell **slots = calloc(size, sizeof *slots);
    slots[i % size] = push(slots[i % size], key);
    slots[j % size] = push(slots[j % size], key ^ j);
    struct cell *last = slots[size - 1];
    if (i != j && length(last) == 2 && last->key == size * 65537)
        met = 1; /* goal */
    free_list(slots[i % size]);
    slots[i % size] = NULL;
    free_list(slots[j % size]);
    free(slots);
    return met;
}

/* A script of eight stack commands must leave three cells, with given keys in the top two. */
int stack_script(uint32_t script, uint32_t operand) {
    int met = 0;
    struct cell *stack = NULL;
    for (int i = 0; i < 8; i++, script >>= 2) {
        if ((script & 3) == 0) {
            stack = push(stack, operand);
        } else if ((script & 3) == 1) {
            stack = reverse(stack);
        } else if ((script & 3) == 2 && stack) {
            stack = push(stack, stack->key << 4);
        } else if (stack && stack->next) {
            struct cell *top = stack;
            stack = top->next;
            stack->key += top->key;
            free(top);
        }
    }
    if (length(stack) == 3 && stack->key == 17 * 1234567 && stack->next->key == 16 * 1234567)
        met = 1; /* goal */
    free_list(stack);
    return met;
}

/* An array that doubles as it fills must move three times, and hold a given item where asked. */
int growing_array(uint32_t count, uint32_t seed, uint32_t index) {
    if (count > 100 || index >= count)
        return 0;
    int met = 0, moves = 0;
    uint32_t capacity = 4;
    uint32_t *items = malloc(capacity * sizeof *items);
    for (uint32_t i = 0; i < count; i++) {
        if (i == capacity) {
            uint32_t *larger = malloc(sizeof *items * capacity * 2);
            memcpy(larger, items, sizeof *items * capacity);
            free(items);
            items = larger;
            capacity *= 2;
            moves++;
        }
        items[i] = seed = seed * 1664525 + 1013904223;
    }
    if (moves == 3 && index > 16 && items[index] == 0xfeedface)
        met = 1; /* goal */
    free(items);
    return met;
}

/* Cells point where the digits of `links` say. They must form a tail of three and a loop of four,
 * whose keys fold to a given value. */
int lasso(uint32_t links, uint32_t seed) {
    enum { CELLS = 8 };
    int met = 0;
    struct cell *cells = malloc(CELLS * sizeof *cells);
    for (uint32_t i = 0; i < CELLS; i++) {
        cells[i].key = seed + i * i;
        cells[i].next = &cells[links >> 3 * i & 7];
    }
    struct cell *entry = cells->next->next->next, *at = entry;
    uint32_t loop = 0, fold = 0;
    int is_tail = 1;
    do {
        is_tail &= at != cells->next->next;
        fold = fold * 2 + at->key;
        at = at->next;
    } while (++loop < CELLS && at != entry);
    if (is_tail && loop == 4 && fold == 0xabcdef01)
        met = 1; /* goal */
    free(cells);
    return met;
}

/* Sorted insertion leaves no pair out of order. */
int out_of_order(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    int met = 0;
    struct cell *list = NULL;
    insert_sorted(&list, a);
    insert_sorted(&list, b);
    insert_sorted(&list, c);
    insert_sorted(&list, d);
    for (struct cell *at = list; at->next; at = at->next)
        if (at->key >= at->next->key)
            met = 1; /* unreachable */
    free_list(list);
    return met;
}

/* A search tree loses no key. */
int lost_key(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    int met = 0;
    struct tree *root = insert(insert(insert(insert(NULL, a), b), c), d);
    struct tree *at = root;
    while (at && at->key != c)
        at = c < at->key ? at->left : at->right;
    if (!at)
        met = 1; /* unreachable */
    free_tree(root);
    return met;
}

/* A store through one index shows through another only if they are equal, whatever the size. */
int stray_store(uint32_t size, uint32_t i, uint32_t j, uint32_t key) {
    if (size > 1000 || i >= size || j >= size)
        return 0;
    int met = 0;
    struct cell *cells = calloc(size, sizeof *cells);
    cells[i].key = key;
    cells[i].next = &cells[j];
    if (cells[i].next->key != 0 && i != j)
        met = 1; /* unreachable */
    free(cells);
    return met;
}

/* A key that was made even is still even, behind a list of any length. */
int odd_head(uint32_t count, uint32_t key) {
    int met = 0;
    struct cell *head = push(NULL, key * 2);
    for (uint32_t i = 0; i < count; i++)
        head->next = push(head->next, key + i);
    if (head->key % 2 == 1)
        met = 1; /* unreachable */
    free_list(head);
    return met;
}

/* Reversal keeps the length of any list. To prove it takes an invariant of each loop. */
int changed_length(uint32_t count, uint32_t key) {
    int met = 0;
    struct cell *list = NULL;
    for (uint32_t i = 0; i < count; i++)
        list = push(list, key + i);
    list = reverse(list);
    if (length(list) != count)
        met = 1; /* unreachable */
    free_list(list);
    return met;
}

/* Forty independent branches make 2^40 paths to a goal that depends on none of them. */
int forty_ifs(uint32_t low, uint32_t high, uint32_t key) {
    int met = 0;
    struct cell *tally = push(push(NULL, key * 3), 0);
    if (low >> 0 & 1)
        tally->key += 1;
    if (low >> 1 & 1)
        tally->key += 2;
    if (low >> 2 & 1)
        tally->key += 3;
    if (low >> 3 & 1)
        tally->key += 4;
    if (low >> 4 & 1)
        tally->key += 5;
    if (low >> 5 & 1)
        tally->key += 6;
    if (low >> 6 & 1)
        tally->key += 7;
    if (low >> 7 & 1)
        tally->key += 8;
    if (low >> 8 & 1)
        tally->key += 9;
    if (low >> 9 & 1)
        tally->key += 10;
    if (low >> 10 & 1)
        tally->key += 11;
    if (low >> 11 & 1)
        tally->key += 12;
    if (low >> 12 & 1)
        tally->key += 13;
    if (low >> 13 & 1)
        tally->key += 14;
    if (low >> 14 & 1)
        tally->key += 15;
    if (low >> 15 & 1)
        tally->key += 16;
    if (low >> 16 & 1)
        tally->key += 17;
    if (low >> 17 & 1)
        tally->key += 18;
    if (low >> 18 & 1)
        tally->key += 19;
    if (low >> 19 & 1)
        tally->key += 20;
    if (high >> 0 & 1)
        tally->key += 21;
    if (high >> 1 & 1)
        tally->key += 22;
    if (high >> 2 & 1)
        tally->key += 23;
    if (high >> 3 & 1)
        tally->key += 24;
    if (high >> 4 & 1)
        tally->key += 25;
    if (high >> 5 & 1)
        tally->key += 26;
    if (high >> 6 & 1)
        tally->key += 27;
    if (high >> 7 & 1)
        tally->key += 28;
    if (high >> 8 & 1)
        tally->key += 29;
    if (high >> 9 & 1)
        tally->key += 30;
    if (high >> 10 & 1)
        tally->key += 31;
    if (high >> 11 & 1)
        tally->key += 32;
    if (high >> 12 & 1)
        tally->key += 33;
    if (high >> 13 & 1)
        tally->key += 34;
    if (high >> 14 & 1)
        tally->key += 35;
    if (high >> 15 & 1)
        tally->key += 36;
    if (high >> 16 & 1)
        tally->key += 37;
    if (high >> 17 & 1)
        tally->key += 38;
    if (high >> 18 & 1)
        tally->key += 39;
    if (high >> 19 & 1)
        tally->key += 40;
    if (tally->next->key == 0x600dcafe)
        met = 1; /* goal behind forty branches */
    free_list(tally);
    return met;
}
