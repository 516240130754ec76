struct item { struct item *next; int key; };
struct tree { struct tree *left, *right; unsigned char key; };
struct rose { struct rose *kids[2]; long long weight; };
struct word { struct word *next; const char *text; };
struct flags { unsigned low : 3; int high : 4; _Bool set; };
struct vector { unsigned long count; short items[]; };
