//! The snapshot format: its exact text, its round trip, and its errors.

use heapwright_heap::snapshot::{Writer, read};
use heapwright_heap::{Heap, Instance, JUNK, Patch, Root, Schema, Types, address};

use crate::random::Random;
use crate::sample::{Sample, sample};

fn write(schema: &Schema, roots: &[Root], instance: &Instance) -> String {
    let mut out = Vec::new();
    Writer::new(schema, roots).line(instance, &[], &mut out);
    String::from_utf8(out).unwrap()
}

fn roots(sample: &Sample) -> [Root; 2] {
    [("l", sample.link_pointer), ("key", Types::LONG_LONG)]
        .map(|(name, ty)| Root { name: name.into(), ty })
}

#[test]
fn every_heap_comes_back_bit_for_bit() {
    for seed in 0..300 {
        let mut random = Random(seed);
        let (schema, roots) = random.program();
        let mut writer = Writer::new(&schema, &roots);
        for _ in 0..4 {
            let (instance, mut out) = (random.instance(&schema), Vec::new());
            writer.line(&instance, &[("violates", r#"["null"]"#.into())], &mut out);
            let line = String::from_utf8(out).unwrap();
            assert!(line.ends_with("],\"violates\":[\"null\"]}\n") && line.lines().count() == 1);
            assert_eq!(read(&schema, &roots, &line), Ok(instance), "seed {seed}: {line}");
        }
    }
}

#[test]
fn the_example_in_the_manual_is_what_is_written() {
    let (sample, mut heap) = (sample(), Heap::default());
    let first = heap.allocate(sample.item, 32);
    let link = heap.allocate(sample.link, 16);
    let either = heap.allocate(sample.either, 8);
    let number = heap.allocate(Types::LONG_LONG, 8);
    let unknown = heap.allocate(Types::VOID, 16);
    heap.set_bits(first, 32, 32, 7);
    heap.patches.push(Patch { object: first as u32, bits: 32..64 });
    heap.set_bits(link, 0, 64, address::of(first) + 8);
    heap.set_bits(link, 64, 64, address::of(link) + 1);
    heap.set_bits(either, 0, 64, JUNK);
    heap.set_bits(number, 0, 64, (1 << 53) + 1);
    heap.set_bits(unknown, 64, 64, address::of(number) | 5 << 48);
    heap.objects[number].freed = true;
    let instance = Instance { heap, args: vec![address::of(link).into(), 3] };

    let manual = include_str!("../../../../docs/snapshots.md");
    let example = manual.split("```").nth(1).unwrap().trim_start_matches("json");
    let line = write(&sample.schema, &roots(&sample), &instance);
    assert_eq!(line.replace([' ', '\n'], ""), example.replace([' ', '\n'], ""));
    assert_eq!(read(&sample.schema, &roots(&sample), example), Ok(instance));
}

fn read_objects(objects: &str) -> Result<Instance, String> {
    let sample = sample();
    let line = format!(r#"{{"version":1,"roots":{{"l":null,"key":0}},"objects":[{objects}]}}"#);
    read(&sample.schema, &roots(&sample), &line)
}

#[test]
fn a_hand_written_snapshot_may_leave_things_out() {
    let objects = r#"{"id":2,"type":"int"}, {"id":1,"type":"link","views":{"red":true}},
                     {"symbol":"first","fields":{"key":-1}}"#;
    let heap = read_objects(objects).unwrap().heap;
    assert_eq!(heap.words, [0xffff_ffff << 32, 0, 0, 0, 0, 1, 0]);
    assert_eq!(heap.patches, [Patch { object: 0, bits: 32..64 }]);
}

#[test]
fn a_wrong_object_is_named_with_the_cause() {
    let link = |rest: &str| format!(r#"{{"id":1,"type":"link",{rest}}}"#);
    let next = |pointer: &str| link(&format!(r#""fields":{{"next":{pointer}}}"#));
    for (objects, error) in [
        ("3".into(), "objects[0]: it needs either an `id` or a `symbol`"),
        (r#"{"id":2}"#.into(), "objects[0]: there is no object 2: ids run from 1 to 1"),
        (r#"{"id":1},{"id":1}"#.into(), "object 1 is listed twice"),
        (r#"{"id":1}"#.into(), "object 1: it has no `type`"),
        (r#"{"id":1,"type":"link~2"}"#.into(), "the program has no type `link~2`"),
        (r#"{"symbol":"last"}"#.into(), "no global or function named \"last\""),
        (r#"{"symbol":"first","patched":[[0,999]]}"#.into(), "global `first`: `patched` must"),
        (r#"{"symbol":"first","fields":{"flags":4}}"#.into(), "4 does not fit in the 3 bits"),
        (r#"{"symbol":"first","fields":{"key":1.5}}"#.into(), "expected an integer, found 1.5"),
        (link(r#""size":-1"#), "its size must be from 0 to 8388608 bytes"),
        (link(r#""feilds":{}"#), "unknown key `feilds`"),
        (link(r#""fields":[]"#), "`fields` is not an object"),
        (link(r#""size":8,"fields":{"word":0}"#), "a `link` of 8 bytes has no field `word`"),
        (link(r#""fields":{"word":0},"views":{"red":true}"#), "`word` disagrees with"),
        (link(r#""views":{"up":{"ref":1,"offset":1}}"#), "does not fit in the 62 bits"),
        (link(r#""raw":{"16":"0x1"}"#), "raw `16` is not one of its words"),
        (next("5"), "object 1: field `next`: expected null or an object with `ref`"),
        (next(r#"{"ref":0}"#), "there is no object 0"),
        (next(r#"{"ref":1,"offset":8388608}"#), "too far from its object"),
        (next(r#"{"ref":1,"tag":65536}"#), "does not fit in 16 bits"),
        (next(r#"{"address":"12"}"#), "expected a string such as \"0x1f\""),
    ] {
        let found = read_objects(&objects).unwrap_err();
        assert!(found.contains(error), "{objects}: {found}");
    }
}

#[test]
fn a_wrong_line_says_what_it_lacks() {
    let sample = sample();
    for (line, error) in [
        ("{", "the snapshot is not JSON"),
        ("[]", "it has no `version`"),
        (r#"{"version":2}"#, "has version 2, not 1"),
        (r#"{"version":1}"#, "no `objects` array"),
        (r#"{"version":1,"objects":[]}"#, "no `roots` object"),
        (r#"{"version":1,"objects":[],"roots":{"t":null}}"#, "no root `l`; it has `t`"),
        (r#"{"version":1,"objects":[],"roots":{"l":null,"key":true}}"#, "root `key`: expected an"),
    ] {
        let found = read(&sample.schema, &roots(&sample), line).unwrap_err();
        assert!(found.contains(error), "{line}: {found}");
    }
}

#[test]
fn a_damaged_line_is_refused_or_read_as_a_heap_that_can_be_written() {
    for seed in 0..1000 {
        let mut random = Random(seed);
        let (schema, roots) = random.program();
        let mut line = write(&schema, &roots, &random.instance(&schema)).into_bytes();
        let at = random.below(line.len() as u64) as usize;
        line[at] = random.pick(b"0129-\"x ");
        if let Ok(instance) = read(&schema, &roots, &String::from_utf8(line).unwrap()) {
            let again = read(&schema, &roots, &write(&schema, &roots, &instance));
            assert_eq!(again.unwrap().args, instance.args, "seed {seed}");
        }
    }
}
