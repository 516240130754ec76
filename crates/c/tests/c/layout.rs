//! Random records, whose layout as we read it must be what a compiled program sees.

use heapwright_shape::Program;

use crate::project::{run_after_first_unit, ty, with_each_compiler};

const RECORDS: usize = 120;
const INTEGERS: [(&str, usize); 7] = [
    ("char", 8),
    ("unsigned char", 8),
    ("short", 16),
    ("int", 32),
    ("unsigned", 32),
    ("unsigned long", 64),
    ("long long", 64),
];
const OTHERS: [&str; 11] = [
    "_Bool",
    "float",
    "double",
    "long double",
    "void *",
    "__int128",
    "_Complex float",
    "enum colour",
    "vector",
    "_Atomic long",
    "const volatile short",
];

struct Generator {
    state: u64,
    packs: bool,
    /// Of the record being made: each field's name, and whether it is a bit-field.
    fields: Vec<(String, bool)>,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    fn name(&mut self, bits: bool) -> String {
        let name = format!("f{}", self.fields.len());
        self.fields.push((name.clone(), bits));
        name
    }

    fn record(&mut self, tag: &str, earlier: usize, depth: usize) -> String {
        let keyword = if self.below(4) == 0 { "union" } else { "struct" };
        let members: String = (0..=self.below(5)).map(|_| self.member(earlier, depth)).collect();
        let attribute = match self.below(8) {
            0 | 1 if self.packs => "__attribute__((packed))",
            2 if self.packs => "__attribute__((packed, aligned(2)))",
            3 => "__attribute__((aligned(32)))",
            _ => "",
        };
        format!("{keyword} {attribute} {tag} {{ {members}}}")
    }

    fn member(&mut self, earlier: usize, depth: usize) -> String {
        let (integer, bits) = INTEGERS[self.below(INTEGERS.len())];
        match self.below(12) {
            0..=2 => format!("{integer} {}: {}; ", self.name(true), 1 + self.below(bits - 1)),
            3 => format!("char {}; {integer}: {}; ", self.name(false), self.below(bits)),
            4 if depth < 2 => format!("{}; ", self.record("", earlier, depth + 1)),
            5 if earlier > 0 => format!("r{} {}; ", self.below(earlier), self.name(false)),
            6 => format!("{integer} {}[{}][3]; ", self.name(false), 1 + self.below(3)),
            7 | 8 => format!("{} {}; ", OTHERS[self.below(OTHERS.len())], self.name(false)),
            9 => format!("_Alignas(16) {integer} {}; ", self.name(false)),
            _ => format!("{integer} {}; ", self.name(false)),
        }
    }
}

/// A bit-field is found by setting all of its bits.
const ORACLE: &str = r#"
#include <stddef.h>
#include <string.h>
#define RECORD(T) printf(#T " %zu %zu\n", sizeof(T), __alignof__(T));
#define FIELD(T, f) printf(#T "." #f " %zu %zu\n", 8 * offsetof(T, f), 8 * sizeof(((T *)0)->f));
#define BITS(T, f) { static T x; memset(&x, 0, sizeof x); x.f = -1; bits(#T "." #f, &x, sizeof x); }
static void bits(const char *name, void *object, size_t size) {
    size_t first = 0, count = 0;
    for (size_t bit = 0; bit < 8 * size; bit++)
        if (((unsigned char *)object)[bit / 8] >> bit % 8 & 1 && !count++) first = bit;
    printf("%s %zu %zu\n", name, first, count);
}
"#;

fn check(seed: u64, packs: bool, dwarf: &str) {
    let mut generator = Generator { state: seed, packs, fields: Vec::new() };
    let mut header =
        "enum colour { RED };\ntypedef float vector __attribute__((vector_size(16)));\n"
            .to_string();
    let mut prints = String::new();
    for index in 0..RECORDS {
        let tag = if index % 2 == 0 { format!("tag{index}") } else { String::new() };
        header += &format!("typedef {} r{index};\n", generator.record(&tag, index.min(20), 0));
        prints += &format!("RECORD(r{index})\n");
        for (name, bits) in generator.fields.drain(..) {
            prints += &format!("{}(r{index}, {name})\n", if bits { "BITS" } else { "FIELD" });
        }
    }
    with_each_compiler(|mut project| {
        project.source("records.h", &header);
        project.cflags(dwarf);
        let mut program = project.open("");
        let seen =
            run_after_first_unit(&program, &format!("{ORACLE}int main(void) {{ {prints} }}"));
        let mut seen = seen.lines();
        for index in 0..RECORDS {
            let record = ty(&mut program, &format!("r{index}"));
            let types = program.types();
            let whole = format!("r{index} {} {}", types[record].size, types[record].align);
            let fields = types.fields(record).iter().map(|field| {
                let width = field.width.map_or(8 * types[field.ty].size, u64::from);
                format!("r{index}.{} {} {width}", field.name, field.bit)
            });
            let text = header.lines().nth(index + 2).unwrap();
            for ours in [whole].into_iter().chain(fields) {
                assert_eq!(Some(&*ours), seen.next(), "{:?}: {text}", project.options.cc);
            }
        }
        assert_eq!(seen.next(), None);
    });
}

#[test]
fn natural_records() {
    check(1, false, "-gdwarf-5");
    check(2, false, "-gdwarf-4");
}

#[test]
fn packed_records() {
    check(3, true, "-gdwarf-5");
    check(4, true, "-gdwarf-4");
}
