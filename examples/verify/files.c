// A tree of folders and files. A folder keeps its entries in a list, in the order of their names.
#include <stdbool.h>
#include <stdlib.h>

struct entry {
    struct entry *parent, *first, *next;
    int name;
    bool is_folder;
};

struct files {
    struct entry *first;
    size_t count;
};

// A path is a list of names, which is not empty.
struct step {
    struct step *next;
    int name;
};

// Where the last name of a path is or would be, and the folder that holds that place.
static struct entry **place_of(struct files *fs, const struct step *path, struct entry **folder) {
    struct entry **slot = &fs->first;
    for (*folder = NULL;; path = path->next) {
        while (*slot != NULL && (*slot)->name < path->name)
            slot = &(*slot)->next;
        if (path->next == NULL)
            return slot;
        if (*slot == NULL || (*slot)->name != path->name || !(*slot)->is_folder)
            return NULL;
        *folder = *slot;
        slot = &(*folder)->first;
    }
}

static bool has(struct entry **slot, const struct step *path) {
    while (path->next != NULL)
        path = path->next;
    return *slot != NULL && (*slot)->name == path->name;
}

void files_init(struct files *fs) {
    *fs = (struct files){0};
}

struct entry *files_find(struct files *fs, const struct step *path) {
    struct entry *folder;
    struct entry **slot = place_of(fs, path, &folder);
    return slot != NULL && has(slot, path) ? *slot : NULL;
}

// Null if the folder is missing, or the name is taken.
struct entry *files_create(struct files *fs, const struct step *path, bool is_folder) {
    struct entry *folder;
    struct entry **slot = place_of(fs, path, &folder);
    if (slot == NULL || has(slot, path))
        return NULL;
    while (path->next != NULL)
        path = path->next;
    struct entry *e = malloc(sizeof *e);
    if (e == NULL)
        return NULL;
    *e = (struct entry){folder, NULL, *slot, path->name, is_folder};
    fs->count++;
    return *slot = e;
}

// Only a file or an empty folder can be removed.
bool files_remove(struct files *fs, const struct step *path) {
    struct entry *folder;
    struct entry **slot = place_of(fs, path, &folder);
    if (slot == NULL || !has(slot, path) || (*slot)->first != NULL)
        return false;
    struct entry *e = *slot;
    *slot = e->next;
    free(e);
    fs->count--;
    return true;
}
