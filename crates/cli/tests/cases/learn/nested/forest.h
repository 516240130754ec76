struct hook { struct hook *next, *prev; };
struct item { int key; struct hook link; };
struct ring { struct hook head; };
struct node { struct node *child[2]; int key; };
