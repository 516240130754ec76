// Runs every sequence of calls from the start, with nothing merged, and prints each state on a line
// that begins with its size. Equal lines are one state. Usage: driver CALLS VALUES
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static int values;

// How many ways there are to start, and to make each later call.
static int starts(void);
static int moves(void);
static void start(int way);
// False if the call is not allowed in this state.
static bool move(int way);
static void print(void);

static void extend(int *ways, int length, int most) {
    start(ways[0]);
    for (int i = 1; i < length; i++)
        if (!move(ways[i]))
            return;
    print();
    putchar('\n');
    for (int way = 0; length < most && way < moves(); way++) {
        ways[length] = way;
        extend(ways, length + 1, most);
    }
}

int main(int count, char **words) {
    int ways[16];
    values = atoi(words[count - 1]);
    for (ways[0] = 0; ways[0] < starts(); ways[0]++)
        extend(ways, 1, atoi(words[1]));
    return 0;
}
