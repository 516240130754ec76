/* Keeps what a case notes: a line, and then a value. */
#include "note.h"

static long notes[1 << 18], count;

void note_at(int line, long value) {
    notes[count++] = line;
    notes[count++] = value;
}

void note_text(const char *text) {
    do
        note(*text);
    while (*text++);
}

void note_float(double value) {
    union {
        double value;
        long bits;
    } pun = {value};
    note(value == value ? pun.bits : -1);
}

int draw(int bound) {
    static unsigned long state = 1;
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state >> 33) % bound;
}

long note_count(void) {
    return count;
}

long note_number(long index) {
    return notes[index];
}
