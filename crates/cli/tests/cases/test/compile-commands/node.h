struct node { struct node *next; KEY key; };
