/* malloc and its family. */
#include "library.h"

REPLACEABLE void *malloc(size_t size) {
    if (size > PTRDIFF_MAX) {
        errno = ENOMEM;
        return NULL;
    }
    return hw_allocate(size);
}

REPLACEABLE void free(void *object) { hw_free(object); }

/* The size of an array, or one that no allocation can have. */
static size_t array_size(size_t count, size_t size) {
    return size != 0 && count > SIZE_MAX / size ? SIZE_MAX : count * size;
}

void *calloc(size_t count, size_t size) {
    void *object = malloc(array_size(count, size));
    if (object)
        __builtin_memset(object, 0, count * size);
    return object;
}

/* It always moves the object, so that a pointer to the old one is caught. */
REPLACEABLE void *realloc(void *old, size_t size) {
    size_t old_size = hw_size_of(old);
    if (old && size == 0) {
        free(old);
        return NULL;
    }
    void *object = malloc(size);
    if (object && old) {
        __builtin_memcpy(object, old, size < old_size ? size : old_size);
        free(old);
    }
    return object;
}

void *reallocarray(void *old, size_t count, size_t size) {
    return realloc(old, array_size(count, size));
}

size_t malloc_usable_size(void *object) { return hw_size_of(object); }

/* Every object of the machine starts at an address that is aligned enough. */
void *aligned_alloc(size_t alignment, size_t size) {
    (void)alignment;
    return malloc(size);
}

void *memalign(size_t alignment, size_t size) { return aligned_alloc(alignment, size); }

int posix_memalign(void **result, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0)
        return EINVAL;
    void *object = malloc(size);
    if (!object)
        return ENOMEM;
    *result = object;
    return 0;
}

char *strndup(const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    char *copy = malloc(length + 1);
    if (copy) {
        __builtin_memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

char *strdup(const char *text) { return strndup(text, SIZE_MAX); }
