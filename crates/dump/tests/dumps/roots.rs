//! Root expressions, and what is said of those that have no value.

use heapwright_dump::Home;

use crate::stopped::Stopped;

#[test]
fn expressions_mean_what_they_do_in_c() {
    let mut opened = Stopped::plain().open();
    for (text, value) in [
        ("depth", 1),
        ("(*t).buckets[3 - 2][0].key", 5),
        ("(**(t->buckets + 2)).key", 2),
        ("mine->next->key", 99),
        ("'program.c'::color << 1 | 1", 15),
        ("(unsigned char)-1 + sizeof(node_t) + ~0u / 0x10000000", 255 + 16 + 15),
        ("NULL", 0),
    ] {
        assert_eq!(opened.value(text), value, "{text}");
    }
    assert_eq!(opened.value("items"), opened.value("&items.next->prev->next"));
    let variables = opened.reader.variables(&opened.dump);
    let innermost = variables.iter().filter(|variable| variable.is_innermost());
    assert_eq!(innermost.map(|v| &*v.name).collect::<Vec<_>>(), ["t", "depth", "kept"]);
    assert!(
        variables.iter().any(|v| v.name == "table" && v.home == Home::Global("program.c".into()))
    );

    for (text, said) in [
        ("tabel", "did you mean `table`?"),
        ("nothing", "stopped in `stop`, whose variables are: t, depth, kept"),
        ("t->size", "it has buckets, width"),
        ("t->buckets[3]->next->key", "null pointer"),
        ("(struct nod *)0", "there is no type `struct nod`"),
        ("t->", "a name is missing"),
        ("1 / 0", "undefined"),
        (&"(".repeat(5000), "nests more than"),
    ] {
        let refusal = opened.refusal(text);
        assert!(refusal.contains(said), "{text}: {refusal}");
    }
}

#[test]
fn a_variable_that_is_optimised_away_says_so() {
    let refusal = Stopped::by("gcc -g -O2 program.c -o program").open().refusal("main::argc");
    assert!(refusal.contains("`argc` is optimised away") && refusal.contains("-O0"), "{refusal}");
}
