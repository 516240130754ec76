// Each goal is a line whose comment has its function, the verdict, and any further options.
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct node { int key; struct node *next, *prev; };
struct link { struct link *next; };
struct item { long weight; struct link link; };
union word { uint32_t whole; unsigned char bytes[4]; struct node *node; };
struct pair { short a; long b; char name[20]; };

int mode;
struct node *cache;
static const int squares[8] = {0, 1, 4, 9, 16, 25, 36, 49};
static int primes[] = {2, 3, 5, 7};
void note(const char *text, int number);
int oracle(void);

static void push(struct node **list, int key) {
    struct node *n = malloc(sizeof *n);
    *n = (struct node){key, *list, NULL};
    *list = n;
}

static int length(struct node *n) { return n ? 1 + length(n->next) : 0; }

int aliases(int *p, int *q) {
    *p = 1;
    *q = 2;
    if (*p == 2)
        return 1; // aliases 0
    if (p == q)
        return 2; // aliases 1
    return 0;
}

int part_first(int *p, struct node *n) {
    *p = 1;
    n->key = 2;
    if (*p == 2)
        return 1; // part_first 0
    return 0;
}

int into_global(int *p) {
    mode = 1;
    *p = 2;
    if (mode == 2)
        return 1; // into_global 0
    return 0;
}

int globals(int i) {
    if (mode == 77 && cache && cache->next == cache && cache->key == -i && i > 1000)
        return 1; // globals 0
    if (i >= 0 && i < 4 && primes[i] == 4)
        return 2; // globals 1
    return 0;
}

int long_list(struct node *n) {
    int count = 0;
    for (; n; n = n->next, count++)
        if (n->key != count * 7 || (n->next && n->next->prev != n))
            return 0;
    if (count == 60)
        return 1; // long_list 0
    return 0;
}

int recursion(struct node *n) {
    if (length(n) == 25)
        return 1; // recursion 0
    return 0;
}

int after_any_list(struct node *n, int x, int *p, int *q) {
    long sum = 0;
    if (x < 10)
        return 0;
    for (; n; n = n->next)
        sum += n->key;
    if (x < 5)
        return 1; // after_any_list 1
    *p = 3;
    *q = 4;
    if (p != q && *p == 4)
        return 2; // after_any_list 1
    return sum > 0; // after_any_list 0 --where 'sum == 1234 && n == NULL'
}

int in_a_loop(struct node *n) {
    for (; n; n = n->next) {
        int half = n->key / 2;
        if (half > 10 && n->key < 15)
            return 1; // in_a_loop 1
    }
    return 0;
}

int in_recursion(struct node *n, int bound) {
    if (!n || n->key > bound)
        return 0;
    if (n->key - 1L == bound)
        return 1; // in_recursion 1
    return in_recursion(n->next, n->key);
}

int container(struct link *l) {
    struct item *it = (struct item *)((char *)l - offsetof(struct item, link));
    if (it->weight == 1L << 40 && l->next == l)
        return 1; // container 0
    return 0;
}

int from_void(void *context) {
    struct node *n = context;
    if (n->next->key == 9 && n->key == 8)
        return 1; // from_void 0
    return 0;
}

int unions(union word *w, int is_node) {
    if (is_node && w->node->key == 5)
        return 1; // unions 0
    if (!is_node && w->whole == 0x11223344 && w->bytes[1] == 0x33)
        return 2; // unions 0
    if (!is_node && w->whole == 0x11223344 && w->bytes[1] == 0x22)
        return 3; // unions 1
    return 0;
}

int by_value(struct pair p) {
    if (p.a == -3 && p.b == 1L << 35 && strcmp(p.name, "key") == 0)
        return 1; // by_value 0
    return 0;
}

int text(const char *s) {
    if (strlen(s) == 6 && strncmp(s, "ab", 2) == 0 && atoi(s + 2) == 4711)
        return 1; // text 0
    return 0;
}

int sizes(int n, int i, int j) {
    if (n <= 0 || i < 0 || i >= n || j < 0 || j >= n)
        return 0;
    int *a = calloc(n, sizeof *a);
    a[i] = 7;
    a = realloc(a, 2 * (size_t)n * sizeof *a);
    a[n + j] = 9;
    if (a[j] == 7 && j == 70000)
        return 1; // sizes 0
    if (a[j] == 9 && n < 1000)
        return 2; // sizes 1
    return 0;
}

int table(unsigned i, unsigned j) {
    int own[64] = {0};
    own[i % 64] = squares[j % 8];
    if (own[17] == 36 && i > 99999)
        return 1; // table 0
    if (own[j % 64] == 37)
        return 2; // table 1
    return 0;
}

int buckets(unsigned a, unsigned b) {
    struct node *heads[1021] = {0};
    push(&heads[a % 1021], 1);
    push(&heads[b % 1021], 2);
    if (a != b && heads[500] && heads[500]->next)
        return 1; // buckets 0
    return 0;
}

int forty(int *a) {
    int s = 0;
    if (a[0] > 0) s++;
    if (a[1] > 1) s++;
    if (a[2] > 2) s++;
    if (a[3] > 3) s++;
    if (a[4] > 4) s++;
    if (a[5] > 5) s++;
    if (a[6] > 6) s++;
    if (a[7] > 7) s++;
    if (a[8] > 8) s++;
    if (a[9] > 9) s++;
    if (a[10] > 10) s++;
    if (a[11] > 11) s++;
    if (a[12] > 12) s++;
    if (a[13] > 13) s++;
    if (a[14] > 14) s++;
    if (a[15] > 15) s++;
    if (a[16] > 16) s++;
    if (a[17] > 17) s++;
    if (a[18] > 18) s++;
    if (a[19] > 19) s++;
    if (a[20] > 20) s++;
    if (a[21] > 21) s++;
    if (a[22] > 22) s++;
    if (a[23] > 23) s++;
    if (a[24] > 24) s++;
    if (a[25] > 25) s++;
    if (a[26] > 26) s++;
    if (a[27] > 27) s++;
    if (a[28] > 28) s++;
    if (a[29] > 29) s++;
    if (a[30] > 30) s++;
    if (a[31] > 31) s++;
    if (a[32] > 32) s++;
    if (a[33] > 33) s++;
    if (a[34] > 34) s++;
    if (a[35] > 35) s++;
    if (a[36] > 36) s++;
    if (a[37] > 37) s++;
    if (a[38] > 38) s++;
    if (a[39] > 39) s++;
    if (s == 33)
        return 1; // forty 0
    if (s > 40)
        return 2; // forty 1
    return 0;
}

int idle(int *a, int x) {
    struct node *log = NULL;
    int y = x % 2 == 0 ? x : x - 1;
    if (a[0] > 0) push(&log, 0);
    if (a[1] > 1) push(&log, 1);
    if (a[2] > 2) push(&log, 2);
    if (a[3] > 3) push(&log, 3);
    if (a[4] > 4) push(&log, 4);
    if (a[5] > 5) push(&log, 5);
    if (a[6] > 6) push(&log, 6);
    if (a[7] > 7) push(&log, 7);
    if (a[8] > 8) push(&log, 8);
    if (a[9] > 9) push(&log, 9);
    if (a[10] > 10) push(&log, 10);
    if (a[11] > 11) push(&log, 11);
    if (a[12] > 12) push(&log, 12);
    if (a[13] > 13) push(&log, 13);
    if (a[14] > 14) push(&log, 14);
    if (a[15] > 15) push(&log, 15);
    if (a[16] > 16) push(&log, 16);
    if (a[17] > 17) push(&log, 17);
    if (a[18] > 18) push(&log, 18);
    if (a[19] > 19) push(&log, 19);
    if (a[20] > 20) push(&log, 20);
    if (a[21] > 21) push(&log, 21);
    if (a[22] > 22) push(&log, 22);
    if (a[23] > 23) push(&log, 23);
    if (a[24] > 24) push(&log, 24);
    if (a[25] > 25) push(&log, 25);
    if (a[26] > 26) push(&log, 26);
    if (a[27] > 27) push(&log, 27);
    if (a[28] > 28) push(&log, 28);
    if (a[29] > 29) push(&log, 29);
    if (a[30] > 30) push(&log, 30);
    if (a[31] > 31) push(&log, 31);
    if (a[32] > 32) push(&log, 32);
    if (a[33] > 33) push(&log, 33);
    if (a[34] > 34) push(&log, 34);
    if (a[35] > 35) push(&log, 35);
    if (a[36] > 36) push(&log, 36);
    if (a[37] > 37) push(&log, 37);
    if (a[38] > 38) push(&log, 38);
    if (a[39] > 39) push(&log, 39);
    if (y == 1234)
        return 1; // idle 0
    while (x > 100)
        x = -x;
    if (x > 100 || y % 2 != 0)
        return 2; // idle 1
    return 0;
}

int unmodelled(int x) {
    note("start", x);
    if (x == 5)
        return 1; // unmodelled 0
    if (x > 6 && x < 7)
        return 2; // unmodelled 1
    if (oracle() == 3)
        return 3; // unmodelled 3
    return 0;
}

int crashes_after(int x) {
    int *none = NULL;
    if (x == 3)
        *none = 1; // crashes_after 0
    return 0;
}

int rounds(int n) {
    int sum = 0;
    while (n-- > 0) // rounds 0 --times 38
        sum += 2; // rounds 0 --times 0
    for (int i = 0; i < 3; i++)
        sum++; // rounds 0 --times 3
    return sum; // rounds 0 --where 'sum == 1003'
}

int thrice(void) {
    int sum = 0;
    for (int i = 0; i < 3; i++)
        sum++; // thrice 1 --times 2
    for (int i = 0; i < 300000; i++)
        sum ^= i;
    return sum; // thrice 0
}

static int twice(int x) { return 2 * x; }

int callback(int (*f)(int), int x) {
    if (f(x) == 84 && twice(x) == 84)
        return 1; // callback 0
    return 0;
}

static int unused(void) {
    return 1; // callback 1
}

int byte_sums(unsigned a, unsigned b) {
    unsigned words[] = {a, b}, request;
    unsigned char bytes[8], sum = 0;
    __builtin_memcpy(bytes, words, 8);
    for (int j = 0; j < 8; j++)
        sum += bytes[j];
    __builtin_memcpy(&request, bytes + 3, 4);
    if (sum == 0 && request == 0x474e4950)
        return 1; // byte_sums 0
    return 0;
}
