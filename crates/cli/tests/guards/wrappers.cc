// Calls the wrappers from C++.
#include <assert.h>
#include <string.h>

#include "guard.h"
#include "store.h"

static void keep(void *last, const guard_failure_t *failure) {
    *static_cast<guard_failure_t *>(last) = *failure;
}

int main() {
    guard_failure_t last = {};
    guard_options_t options = {};
    options.context = &last;
    options.on_failure = keep;
    store s = {};
    item seven = {nullptr, 7}, thirteen = {nullptr, 13};
    int key = -1;

    assert(!guarded_first(&s, &key, &options, nullptr) && key == -1);
    assert(!strcmp(last.what, "not_empty") && !strcmp(last.op, "first") && !last.after);

    assert(guarded_add(&s, &seven, &options, nullptr) && s.count == 1);
    assert(guarded_first(&s, &key, nullptr, nullptr) && key == 7);

    assert(!guarded_add(&s, &seven, &options, nullptr) && s.count == 1);
    assert(last.kind == GUARD_ALIASED && last.address == &seven && !last.after);

    assert(!guarded_add(&s, &thirteen, &options, nullptr) && s.items == &thirteen);
    assert(!strcmp(last.what, "count") && !strcmp(last.op, "add") && last.after);
    assert(!guard_store(&s));
}
