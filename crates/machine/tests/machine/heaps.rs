//! States are canonical, and heaps survive each way of leaving and entering a machine.

use heapwright_heap::{Schema, address};
use heapwright_machine::ir::{Global, Module};
use heapwright_machine::{Class, Fault, Image, Machine, Program, Stop, Value};

fn program() -> Program {
    let global = Global { size: Some(8), ..Global::default() };
    Program::new(Module { globals: vec![global], ..Module::default() })
}

/// A ring of tagged pointers whose nodes are allocated in this order, with garbage between them.
/// The global points to node 1, and half of each node's second word has no value.
fn ring(machine: &mut Machine, order: [usize; 3], keys: [u64; 3]) -> Value {
    machine.reset();
    let (memory, mut nodes) = (&mut machine.memory, [0; 3]);
    for node in order {
        memory.allocate(node as u64, Class::Allocated, Value::of(0)).unwrap();
        nodes[node] = memory.allocate(16, Class::Allocated, Value::UNDEFINED).unwrap();
    }
    for node in 0..3 {
        memory.store(nodes[node], 8, Value::of(nodes[(node + 1) % 3] | 1 | 1 << 63)).unwrap();
        memory.store(nodes[node] + 8, 4, Value::of(keys[node])).unwrap();
    }
    memory.store(address::of(0), 8, Value::of(nodes[1] + 8)).unwrap();
    Value::of(nodes[0])
}

#[test]
fn a_state_depends_on_contents_and_not_on_addresses() {
    let program = program();
    let mut machine = Machine::new(&program).unwrap();
    let mut state = |order, keys| {
        let root = ring(&mut machine, order, keys);
        machine.capture(&[root]).0
    };
    assert_eq!(state([0, 1, 2], [7, 8, 9]), state([2, 0, 1], [7, 8, 9]));
    assert_ne!(state([0, 1, 2], [7, 8, 9]), state([0, 1, 2], [7, 9, 8]));
}

#[test]
fn a_restored_state_keeps_freed_objects_and_unknown_bits() {
    let program = program();
    let mut machine = Machine::new(&program).unwrap();
    let root = ring(&mut machine, [1, 2, 0], [7, 8, 9]);
    let second = machine.memory.load(address::of(0), 8).unwrap().bits - 8;
    machine.memory.free(second).unwrap();
    let (state, _) = machine.capture(&[root]);

    let roots = machine.restore(&state).unwrap();
    assert_eq!(machine.capture(&roots).0, state);
    let key = machine.memory.load(roots[0].bits + 8, 8);
    assert_eq!(key, Ok(Value { bits: 7, unknown: u64::MAX << 32 }));
    let stale = machine.memory.load(address::of(0), 8).unwrap().bits;
    assert!(matches!(machine.memory.load(stale, 4), Err(Stop::Fault(Fault::Freed(_)))));
}

#[test]
fn an_instance_comes_back_as_it_went_in() {
    let (program, schema) = (program(), Schema::default());
    let mut machine = Machine::new(&program).unwrap();
    let root = ring(&mut machine, [2, 1, 0], [7, 8, 9]);
    let instance = machine.export(&schema, &mut Image::default(), &[root]);
    assert_eq!(instance.heap.objects.len(), 3);
    assert_eq!(instance.heap.words[0], address::of(1) | 1 | 1 << 63);

    let mut image = machine.import(&schema, &instance).unwrap();
    let root = Value::of(image.translate(instance.args[0] as u64));
    assert_eq!(machine.export(&schema, &mut image, &[root]), instance);
}

#[test]
fn a_widened_object_keeps_its_addresses_until_it_is_wound_back() {
    let program = program();
    let mut machine = Machine::new(&program).unwrap();
    let link = machine.memory.allocate(8, Class::Input, Value::of(42)).unwrap();
    let mark = machine.mark();
    machine.memory.widen(1, 12, 24).unwrap();
    assert_eq!(machine.memory.load(link, 8), Ok(Value::of(42)));
    assert_eq!(machine.memory.load(link - 12, 4), Ok(Value::UNDEFINED));
    machine.undo(mark);
    assert!(matches!(machine.memory.load(link - 12, 4), Err(Stop::Fault(Fault::OutOfBounds(_)))));
}
