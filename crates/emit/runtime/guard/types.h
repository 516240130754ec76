// Why a guard said no.
typedef enum {
    GUARD_OK,
    GUARD_CHECK,      // a check is false
    GUARD_NULL,       // a pointer that must lead to an object is null
    GUARD_DANGLING,   // an object is misaligned, or not wholly in memory that may be read
    GUARD_ALIASED,    // an object is reached twice, or overlaps another
    GUARD_UNOWNED,    // a read falls outside the objects reached so far
    GUARD_CYCLE,      // a predicate calls itself with the same arguments
    GUARD_UNDEFINED,  // an index is out of range, or a divisor is zero
    GUARD_NO_SCRATCH, // scratch memory ran out; the structure may be valid
    GUARD_LIMIT       // a value is one that guards cannot handle; the structure may be valid
} guard_kind_t;

// Its strings are static, and never null.
typedef struct {
    guard_kind_t kind;
    const char *what;    // the check's name, or the statement, or the cause
    const char *where;   // "file.shape:line", or ""
    const void *address; // the pointer or the object at fault, if there is one: do not follow it
    const char *op;      // the op whose wrapper failed, or ""
    bool after;          // the op's call was made
} guard_failure_t;

// Each member may be left zero, and a null pointer stands for all defaults.
typedef struct {
    void *context; // the first argument of each function below

    // How many of the `size` bytes from `start` on may be read. By default, on Linux, those that
    // are mapped and readable; elsewhere, all.
    size_t (*readable)(void *context, const void *start, size_t size);

    // Scratch memory is this buffer, and then blocks from `allocate`, which gives null when it has
    // none. With neither, it comes from malloc.
    void *scratch;
    size_t scratch_size;
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *block, size_t size);
    size_t scratch_limit; // the most bytes to allocate; by default 4 GiB

    // Called on each failure, once scratch memory has been released. It need not return.
    void (*on_failure)(void *context, const guard_failure_t *failure);
} guard_options_t;
