//! Listing what the user's own files declare.

use heapwright_c::{Origin, Outline};

use crate::project::{Project, with_each_compiler};

fn outline(project: &Project) -> Outline {
    Outline::read(project.compiler(), &project.build, &project.options).unwrap()
}

#[test]
fn own_declarations_only() {
    with_each_compiler(|mut project| {
        project.write("pool.h", "struct pool { int n; }; void *take(void); void unused(void);");
        project.source(
            "a\"b.c",
            "#include <stdio.h>\n#include \"pool.h\"\n#define RED 1\nenum { BLACK };\n\
             struct node { struct node *next; } nil;\n\
             typedef struct { struct node *first; } list;\n\
             static void each(list *list, int (*visit)(int key, int n), char name[RED]) { take(); }\n\
             int length(const struct node *n, unsigned) { return n->next != NULL; }",
        );
        let Outline { records, functions, globals, constants, .. } = outline(&project);
        let records: Vec<_> = records.iter().map(|r| (r.names.join(", "), r.origin)).collect();
        let expected = [
            ("pool, struct pool".into(), Origin::Header),
            ("node, struct node".into(), Origin::Source),
            ("list".into(), Origin::Source),
        ];
        assert_eq!(records, expected);
        let signatures = functions.iter().map(|function| {
            let params = function.params.iter().map(|param| {
                let prefix = if param.read_only { "const " } else { "" };
                format!("{prefix}{}", param.name.as_deref().unwrap_or("_"))
            });
            let params = params.collect::<Vec<_>>().join(", ");
            let (private, defined) = (function.private, function.body.is_some());
            format!("{}({params}) {private} {defined}", function.name)
        });
        assert_eq!(
            signatures.collect::<Vec<_>>(),
            [
                "take() false false",
                "each(list, visit, name) true true",
                "length(const n, _) false true"
            ]
        );
        assert_eq!(functions[2].body.as_ref().unwrap()[..5], ["return", "n", "->", "next", "!="]);
        assert_eq!(globals[0].0, "nil");
        assert_eq!(constants, ["RED", "BLACK"]);
    });
}

#[test]
fn a_named_system_header_counts_as_own() {
    with_each_compiler(|mut project| {
        project.name_source("<search.h>");
        let Outline { records, functions, .. } = outline(&project);
        assert!(records.iter().any(|record| record.names[0] == "ENTRY"));
        assert!(functions.iter().any(|function| function.name == "hsearch"));
    });
}
