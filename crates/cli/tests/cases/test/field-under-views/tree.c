struct node { unsigned long up; struct node *left, *right; };

void look(struct node *n) {}
