//! The headers of real libraries.

use heapwright_heap::Types;
use heapwright_shape::{Entity, MacroArg, Program};

use crate::project::{field, run_after_first_unit, ty, with_each_compiler};

#[test]
fn bsd_tree() {
    with_each_compiler(|mut project| {
        project.name_source("<stddef.h>");
        project.name_source("<bsd/sys/tree.h>");
        project.source(
            "tree.c",
            "struct node { RB_ENTRY(node) entry; int key; };
             static int compare(struct node *a, struct node *b) { return a->key - b->key; }
             RB_HEAD(tree, node);
             RB_GENERATE(tree, node, entry, compare)",
        );
        let mut program = project.open("RB_INSERT RB_RED tree node entry");
        assert_eq!(program.entity("RB_RED"), Ok(Some(Entity::Constant(1))));
        assert_eq!(program.entity("entry"), Ok(None));
        let (tree, node) = (ty(&mut program, "tree"), ty(&mut program, "node"));
        let pointer = field(&program, field(&program, node, "entry"), "rbe_left");
        let args = |name: &str| {
            let head = MacroArg::AddressOf("t".into(), tree);
            [MacroArg::Word(name.into()), head, MacroArg::Variable("n".into(), pointer)]
        };
        assert_eq!(program.expand("RB_INSERT", &args("tree"), true), Ok((0, pointer)));
        let message = program.expand("RB_INSERT", &args("wood"), true).unwrap_err();
        assert!(message.contains("wood_RB_INSERT"), "{message}");
    });
}

#[test]
fn uthash() {
    with_each_compiler(|mut project| {
        project.source("a.c", "#include <uthash.h>\nstruct item { int id; UT_hash_handle hh; };");
        let mut program = project.open("HASH_ADD_INT HASH_SIGNATURE malloc");
        assert_eq!(program.entity("HASH_SIGNATURE"), Ok(Some(Entity::Constant(0xa011_1fe1))));
        let malloc = program.entity("malloc");
        assert!(matches!(malloc, Ok(Some(Entity::Function { defined: false, .. }))));
        let item = ty(&mut program, "item");
        assert_eq!(field(&program, item, "hh"), ty(&mut program, "UT_hash_handle"));
        let pointer = program.types_mut().pointer_to(item);
        let variable = |name: &str| MacroArg::Variable(name.into(), pointer);
        let args = [variable("head"), MacroArg::Word("id".into()), variable("e")];
        assert_eq!(program.expand("HASH_ADD_INT", &args, false), Ok((0, Types::VOID)));
    });
}

#[test]
fn glib() {
    with_each_compiler(|mut project| {
        project.name_source("<glib.h>");
        project.build.pkg_config.push(project.setting("glib-2.0"));
        let mut program = project.open("g_queue_push_tail GQueue G_MAXUINT64 TRUE g_list_next");
        assert_eq!(program.entity("G_MAXUINT64"), Ok(Some(Entity::Constant(u64::MAX.into()))));
        assert_eq!(program.entity("TRUE"), Ok(Some(Entity::Constant(1))));
        let push = program.entity("g_queue_push_tail");
        assert!(matches!(push, Ok(Some(Entity::Function { defined: false, .. }))));
        let (queue, list) = (ty(&mut program, "GQueue"), ty(&mut program, "GList"));
        assert_eq!(program.types().pointee(field(&program, queue, "head")), Some(list));
        let main = "int main(void) { printf(\"%zu\", sizeof(GQueue) + g_list_length(0)); }";
        assert_eq!(run_after_first_unit(&program, main), program.types()[queue].size.to_string());
    });
}
