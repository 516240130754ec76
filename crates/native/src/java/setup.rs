//! What a JVM is told when it starts: the classes of heaps, and whose static fields to reset.

use std::collections::HashSet;
use std::sync::Arc;

use heapwright_emit_java::implicit_outer;
use heapwright_heap::TypeId;
use heapwright_jvm::{Class, Classes, flags};
use heapwright_shape::ir::Method;

use super::Recipe;
use super::words::Writer;

/// So many of the classes that the program uses are searched for static fields, nearest first.
const MOST_CLASSES: usize = 256;

impl Recipe<'_> {
    /// As `Schema.java`, `Runner.java` and `Server.java` read it.
    pub(super) fn write_setup(&self, out: &mut Writer) {
        let (spec, types) = (self.spec, &self.spec.schema.types);
        let classes = Vec::from_iter(types.ids().filter_map(|ty| Some((ty, types.class(ty)?))));
        out.number(types.ids().count());
        out.number(classes.len());
        for (ty, class) in classes {
            out.number(ty.index());
            out.text(&class.binary_name);
            out.texts(types.fields(ty).iter().map(|field| &field.name));
            let outers = (0..types.fields(ty).len()).map(|index| implicit_outer(spec, ty, index));
            out.0.extend(outers.map(u64::from));
        }
        out.number(spec.schema.symbols.len());
        for symbol in &spec.schema.symbols {
            let (class, field) = symbol.name.rsplit_once('.').unwrap_or_default();
            out.text(class);
            out.text(field);
            out.number(symbol.ty.index());
        }
        let needed = self.called_classes();
        let stateful = self.used_classes().into_iter().filter(|class| keeps_state(class));
        let others = stateful.filter(|class| needed.iter().all(|known| known.name != class.name));
        out.texts(needed.iter().cloned().chain(others).map(|class| class.binary_name()));
        out.number(needed.len());
        let is_reference = |ty: TypeId| types.pointee(ty).is_some();
        out.truths(
            spec.ops.iter().map(|op| op.call.result.is_some_and(|(_, ty)| is_reference(ty))),
        );
        out.truths(spec.pure.iter().map(|function| is_reference(function.result)));
    }

    /// What the ops and the predicates call.
    pub(super) fn methods(&self, ops: impl Iterator<Item = usize>) -> Vec<&Method> {
        let called = ops.map(|op| &self.spec.ops[op].call.method);
        called.chain(self.spec.pure.iter().map(|function| &function.method)).flatten().collect()
    }

    fn own_class(&self, name: &str) -> Option<Arc<Class>> {
        self.program.classes.find(name).ok()?.filter(|class| class.module.is_none())
    }

    /// The classes outside the JDK that declare those methods.
    pub(super) fn called_classes(&self) -> Vec<Arc<Class>> {
        let (types, mut seen) = (&self.spec.schema.types, HashSet::new());
        let methods = self.methods(0..self.spec.ops.len());
        let owners = methods.iter().map(|method| method.owner).filter(|&owner| seen.insert(owner));
        let class = |owner| self.own_class(&types.class(owner)?.binary_name.replace('.', "/"));
        owners.filter_map(class).collect()
    }

    /// Those, the classes that the shape file names, and what all of them mention in turn.
    fn used_classes(&self) -> Vec<Arc<Class>> {
        let (mut all, mut seen, mut done) = (Vec::<Arc<Class>>::new(), HashSet::new(), 0);
        let named = self.program.catalogue.named().iter().cloned();
        let first = self.called_classes().into_iter().chain(named);
        let mut next = Vec::from_iter(first.map(|class| class.name.clone()));
        loop {
            next.retain(|name| !name.starts_with("java/") && seen.insert(name.clone()));
            all.extend(next.iter().filter_map(|name| self.own_class(name)));
            let Some(class) = all.get(done).filter(|_| all.len() < MOST_CLASSES) else {
                return all;
            };
            let above = class.superclass.iter().chain(&class.interfaces);
            (next, done) = (above.chain(&class.mentions).cloned().collect(), done + 1);
        }
    }
}

/// Whether a static field, or what one refers to, can change.
fn keeps_state(class: &Class) -> bool {
    let mut fields = class.fields.iter().filter(|field| field.constant.is_none());
    fields.any(|field| field.member.is(flags::STATIC) && !field.member.is(flags::SYNTHETIC))
}
