//! A load tells whether it reads a pointer, and from which member.

use heapwright_machine::ir::Instr;

use crate::subject::Subject;

const SOURCE: &str = "
    struct link { struct link *next, *previous; };
    typedef struct { int key; struct link link; struct { short a, b; } parts[4]; } Item;
    struct table { long count; struct link buckets[8]; };
    void *nested(Item *item) { return item->link.previous; }
    int element(Item *item) { return item[1].parts[2].b; }
    int some_element(Item *item, int i) { return item->parts[i].b; }
    void *bucket(struct table *table, int i) { return table->buckets[i].previous; }
    int container(struct link *link) { return ((Item *)((char *)&link->next - 8))->key; }
    int shadowed(void *p) { struct link { int a, b; } *link = p; return link->b; }
    long plain(long *p) { return *p; }";

#[test]
fn the_outermost_record_with_a_known_offset_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (_, program) in Subject::written(folder.path(), &[SOURCE]).programs() {
        let module = program.module();
        let only_load = |name| {
            let blocks = &module.functions[program.function(name, 0).unwrap() as usize].blocks;
            let steps = blocks.iter().flat_map(|block| &block.steps);
            let loads = Vec::from_iter(steps.filter_map(|(step, _)| match step {
                Instr::Load { usage, .. } => Some(usage),
                _ => None,
            }));
            let [usage] = loads[..] else { panic!("{name} keeps a variable in memory") };
            (usage.pointer, usage.member.map(|m| (&*module.records[m.record as usize], m.offset)))
        };
        assert_eq!(only_load("nested"), (true, Some(("Item", 16))));
        assert_eq!(only_load("element"), (false, Some(("Item", 34))));
        assert_eq!(only_load("some_element"), (false, None));
        assert_eq!(only_load("bucket"), (true, Some(("link", 8))));
        assert_eq!(only_load("container"), (false, Some(("Item", 0))));
        assert_eq!(only_load("shadowed"), (false, Some(("link", 4))));
        assert_eq!(only_load("plain"), (false, None));
    }
}
