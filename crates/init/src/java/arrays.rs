//! Structures that live in an array, whose length is their capacity.

use heapwright_heap::{TypeId, Types};
use heapwright_jvm::sketch::Step;

use super::guess::Guesser;
use crate::code::{Member, take, take_any};
use crate::guess::{Array, CAPACITY, Items, LENGTH, Payload};

impl Guesser<'_> {
    /// Takes the fields that it explains out of `rest`, and may add to `settings`.
    pub fn array(
        &self,
        ty: TypeId,
        rest: &mut Vec<Member>,
        settings: &mut Vec<String>,
    ) -> Option<Array> {
        let (code, evidence) = (self.code, self.evidence);
        let storage = take_any(rest, |member| code.java_array(member.ty).is_some())?;
        let (item, room) = (code.java_array(storage.ty)?, format!("{}.length", storage.path));
        let (int, path) = (|ty| code.is_int(ty), |member: Member| member.path);
        let is_limit = |of: &Member| int(of.ty) && of.says(CAPACITY) && !of.says("increment step");
        let limit = take_any(rest, is_limit);
        let first = take(rest, "head front start first read take out", int).map(path);
        let ends = "tail rear back end last write put in";
        let end = first.as_ref().and_then(|_| take(rest, ends, int)).map(path);
        let length = take(rest, LENGTH, int).map(path);
        let full =
            take(rest, "full", |ty| ty == Types::BOOL).filter(|_| length.is_none()).map(path);
        let counter = evidence.field(ty, length.as_deref().unwrap_or_default());
        let is_last_index = evidence.construction(ty).stored(&counter).contains(&Step::Number(-1));
        let field = evidence.field(ty, &storage.path);
        // `items[++count] = x`
        let skips_first = !is_last_index
            && evidence.everywhere().has(|steps| match steps {
                [
                    Step::Get(array),
                    Step::Load(_),
                    Step::Dup,
                    Step::Get(count),
                    Step::Number(1),
                    Step::Add,
                    Step::Dup,
                    ..,
                ] => array.is(&field) && count.is(&counter),
                _ => false,
            });
        let items = match self.types().pointee(item) {
            None if code.is_int(item) => Items::Numbers,
            Some(_) if code.is_box(item) => Items::Payloads(Payload::Word, item),
            Some(class)
                if !self.types().fields(class).is_empty()
                    && self.evidence.named.contains(&class) =>
            {
                Items::Pointers(self.element(class, code.members(class)))
            }
            _ => Items::Other,
        };
        let own = evidence.everywhere().0.into_iter().filter(|sketch| {
            !matches!(&*sketch.method.name, "hashCode" | "hashCodeRange")
                && sketch.reads(&field).next().is_some()
                && sketch.method.descriptor.ends_with(['Z', ';', 'V'])
        });
        let users = evidence.reach(ty, own.collect());
        let parallel = rest.iter().find(|member| code.java_array(member.ty).is_some());
        let doubt = match (&items, parallel) {
            (Items::Other, _) => Some("what its items are".into()),
            (_, Some(other)) => Some(format!("how it goes with `{}`", other.path)),
            _ if users.calls("hashCode") || users.calls("identityHashCode") => {
                Some("which of its slots are in use, since the code hashes".into())
            }
            _ => None,
        };
        let is_whole = length.is_none() && end.is_none();
        settings.extend(limit.map(|of| format!("assume s.{} == s.{room};", of.path)));
        Some(Array {
            doubt: doubt
                .map(|what: String| format!("of `{}`, it is not known {what}", storage.path)),
            path: storage.path,
            items,
            fixed: None,
            capacity: (!is_whole).then(|| room.clone()),
            length: if is_whole { Some(room) } else { length },
            is_last_index,
            skips_first,
            first: first.filter(|_| !is_whole),
            end,
            full,
        })
    }
}
