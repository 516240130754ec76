// A structure that is not recognised: its ops are left out rather than raising false alarms.
struct tower {
    int key, levels;
    struct tower *forward[4];
};

int tower_contains(const struct tower *head, int key) { return head->forward[0]->key == key; }
