"""Walks the list in a core of long_list.c with drgn, and prints how many nodes it passed.

It checks back links only, and neither sharing nor freed memory.
"""

import sys

import drgn  # type: ignore[import-not-found]

program = drgn.Program()
program.set_core_dump(sys.argv[1])
program.load_debug_info([sys.argv[2]])
node, before, count = program["list"].head.read_(), 0, 0
while node and node.prev.value_() == before:
    node, before, count = node.next.read_(), node.value_(), count + 1
print(count)
