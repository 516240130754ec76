/* How a case tells what it computes. It defines `run`, which calls `note`. */
void run(void);
void note_at(int line, long value);
#define note(value) note_at(__LINE__, (long)(value))
void note_text(const char *text);
void note_float(double value);
/* A seeded random number below `bound`. */
int draw(int bound);
