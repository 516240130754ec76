CPPFLAGS += -DSTACK_LIMIT=4

libstack.a: src/stack.o
	$(AR) rcs $@ $^

HEAPWRIGHT ?= heapwright
HEAPWRIGHT_FLAGS ?= --max-size 4
SHAPES := $(wildcard shapes/*.shape)

.PHONY: check
check:
	$(HEAPWRIGHT) test $(SHAPES) --cc '$(CC)' --cflags '$(CPPFLAGS)' $(HEAPWRIGHT_FLAGS)
