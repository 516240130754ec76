//! Looking types up by name, and spelling them.

use heapwright_heap::{Kind, Types};
use heapwright_shape::{Entity, Program};

use crate::project::{field, run_after_first_unit, ty, with_each_compiler};

#[test]
fn scalars_need_no_source() {
    with_each_compiler(|mut project| {
        project.cflags("-funsigned-char");
        let program = &mut project.open("size_t");
        assert_eq!(ty(program, "size_t"), ty(program, "long unsigned int"));
        assert_eq!(ty(program, "int32_t"), Types::INT);
        assert_eq!(ty(program, "signed long long"), Types::LONG_LONG);
        assert_eq!(ty(program, "bool"), Types::BOOL);
        let char = ty(program, "char");
        assert_eq!(program.types()[char].kind, Kind::Int { signed: false });
        assert_eq!(program.type_named("unsigned float"), Ok(None));
        assert_eq!(program.type_named(""), Ok(None));
    });
}

#[test]
fn typedefs_and_tags() {
    with_each_compiler(|mut project| {
        project.source(
            "a.c",
            "typedef struct node *node; struct node { node next; int main; };
             struct clash { int a; }; typedef unsigned short clash;
             struct hidden;
             #define element long
             void f(void) { struct local { int x; } l; }",
        );
        let program = &mut project.open("node clash hidden element local");
        let node = ty(program, "node");
        assert_eq!(node, ty(program, "struct node"));
        assert_eq!(program.types().pointee(field(program, node, "next")), Some(node));
        assert_eq!(field(program, node, "main"), Types::INT);
        assert_eq!(ty(program, "clash"), ty(program, "uint16_t"));
        assert_ne!(ty(program, "clash"), ty(program, "struct clash"));
        assert_eq!(ty(program, "element"), ty(program, "long"));
        let hidden = ty(program, "hidden");
        assert_eq!(program.types()[hidden].kind, Kind::Opaque);
        assert_eq!(program.type_named("union node"), Ok(None));
        assert_eq!(program.type_named("local"), Ok(None));
        assert!(program.type_names().contains(&"clash".into()));
    });
}

#[test]
fn enums_keep_their_values() {
    with_each_compiler(|mut project| {
        project.source(
            "a.h",
            "enum s { DOWN = -2, UP = 200 }; typedef enum { TOP = 0xffffffffu, LOW = 128 } u;",
        );
        let program = &mut project.open("");
        let kind = |signed, variants: [(&str, i128); 2]| Kind::Enum {
            signed,
            variants: variants.map(|(name, value)| (name.into(), value)).into(),
        };
        let (s, u) = (ty(program, "s"), ty(program, "u"));
        assert_eq!(program.types()[s].kind, kind(true, [("DOWN", -2), ("UP", 200)]));
        assert_eq!(program.types()[u].kind, kind(false, [("TOP", 0xffff_ffff), ("LOW", 128)]));
    });
}

#[test]
fn every_spelling_names_the_same_type_to_the_compiler() {
    with_each_compiler(|mut project| {
        project.source(
            "a.h",
            "typedef struct { int x; } plain;
             typedef struct { long y; } *handle;
             extern struct { char z; } lone;
             struct node {
                 struct { struct node *next; union { int i; } deep; } entry;
                 union { struct { short s; } many[2][3]; struct { int p; } *to; };
                 enum { A, B } state; plain p; handle h; struct node *(*kids)[4];
                 int (*compare)(void *, struct node *, ...); void (*old)(); void (*none)(void);
                 _Complex double c; unsigned __int128 w; long double d; signed char b;
                 int __attribute__((vector_size(8))) v; unsigned long long u; int rest[];
             };",
        );
        let mut program = project.open("lone");
        let node = ty(&mut program, "node");
        let Ok(Some(Entity::Global { ty: lone, .. })) = program.entity("lone") else { panic!() };
        let types = program.types();
        assert!(types.is_flexible(node));
        let entry = field(&program, node, "entry");
        assert_eq!(types[entry].spelling, "__typeof__(((struct node *)0)->entry)");
        assert_eq!(types[field(&program, node, "p")].name, "plain");
        let mut pairs = vec![("lone".to_string(), lone)];
        pairs.push(("n->entry.deep".into(), field(&program, entry, "deep")));
        pairs.extend(types.fields(node).iter().map(|f| (format!("n->{}", f.name), f.ty)));
        let mut main = "int main(void) { struct node *n;\n".to_string();
        for (place, ty) in pairs {
            assert!(program.units[0].declares(ty), "{place}");
            let spelling = &types[ty].spelling;
            let same = format!("__builtin_types_compatible_p(__typeof__({place}), {spelling})");
            main += &format!("if (!{same}) puts(\"{place}\");\n");
        }
        assert_eq!(run_after_first_unit(&program, &(main + "}")), "");
    });
}

#[test]
fn a_long_chain_of_records_overflows_no_stack() {
    with_each_compiler(|mut project| {
        let links = (1..1500).map(|n| format!("struct s{n} {{ struct s{} *next; }};\n", n - 1));
        project.source("a.h", &format!("struct s0 {{ int x; }};\n{}", links.collect::<String>()));
        let mut program = project.open("");
        let mut record = ty(&mut program, "s1499");
        for _ in 1..1500 {
            record = program.types().pointee(field(&program, record, "next")).unwrap();
        }
        assert_eq!(field(&program, record, "x"), Types::INT);
    });
}

#[test]
fn objects_for_aarch64_are_read() {
    let mut project = crate::project::Project::new("clang --target=aarch64-linux-gnu");
    project.source("a.c", "struct s { char c; long n: 9; }; enum { K = -4 }; __thread int t;");
    let mut program = project.open("K");
    let s = ty(&mut program, "s");
    let types = program.types();
    assert_eq!(types[field(&program, s, "c")].kind, Kind::Int { signed: false });
    assert_eq!((types.fields(s)[1].bit, types.fields(s)[1].width), (8, Some(9)));
    assert_eq!(program.entity("K"), Ok(Some(Entity::Constant(-4))));
}
