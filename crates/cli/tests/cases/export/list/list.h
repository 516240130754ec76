// A list whose nodes carry a checksum.
struct node {
    struct node *next;
    int key, sum;
};

int checksum(int key);
