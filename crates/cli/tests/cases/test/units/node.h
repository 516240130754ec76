struct node { struct node *next; int key; };
struct node *make(int key);
