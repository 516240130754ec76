//! Predicates for structures that live in an array.

use super::{Summary, Writer};
use crate::guess::{Array, Items, Payload};

impl Writer<'_> {
    pub(super) fn array(&mut self, array: &Array) -> String {
        let (it, path) = (self.it, &array.path);
        let items =
            if path.contains(' ') { format!("({it}.{path})") } else { format!("{it}.{path}") };
        let member = |path: &Option<String>| path.as_ref().map(|path| format!("{it}.{path}"));
        let room = array.fixed.map(|length| length.to_string()).or(member(&array.capacity));
        let (length, index) = match (member(&array.first), &room) {
            (Some(first), Some(room)) => {
                (self.ring(array, &first, room), format!("({first} + i) % {room}"))
            }
            _ => (
                self.vector(array, room.as_deref()),
                if array.skips_first { "i + 1" } else { "i" }.into(),
            ),
        };
        if self.code.types.is_java() {
            self.line(format!("own {items};"));
        } else if array.fixed.is_none() {
            self.line(format!("own {items}[0..{}];", room.as_ref().unwrap_or(&length)));
        }
        let each = |item: &str| format!("[{item} for i in 0..{length}]");
        let item = format!("{items}[{index}]");
        match &array.items {
            Items::Structs(element) => {
                self.line(format!("let nodes = {};", each(&format!("&{item}"))));
                self.give_elements(element);
            }
            Items::Pointers(element) => {
                self.line(format!("let nodes = {};", each(&item)));
                self.line("for n in nodes { own n; }");
                self.give_elements(element);
            }
            Items::Payloads(Payload::Word, _) => self.give_keys(&each(&format!("{item} as int"))),
            Items::Payloads(payload, ty) => {
                self.line(format!("let nodes = {};", each(&payload.typed(self.code, &item, *ty))));
                self.line(format!(
                    "for n in nodes {{ {} }}",
                    payload.claim("n").unwrap_or_default()
                ));
                let target = if let Payload::Boxed(target) = payload { target } else { "char" };
                self.result = Summary { keys: false, nodes: true };
                self.returns = format!(" -> seq<*{target}>");
                self.line("return nodes;");
            }
            Items::Characters => {
                self.line(format!("assume {items}[{length}] == 0;"));
                self.give_keys(&each(&item));
            }
            Items::Numbers => self.give_keys(&each(&item)),
            Items::Other => {}
        }
        match array.first {
            Some(_) => "a ring buffer".into(),
            None if self.is_heap() => "a heap in an array".into(),
            None => "an array and its length".into(),
        }
    }

    /// Gives the number of items.
    fn vector(&mut self, array: &Array, room: Option<&str>) -> String {
        let path = array.length.as_deref().unwrap_or_default();
        let mut length = format!("{}.{path}", self.it);
        if array.is_last_index {
            self.above.push(format!("values {}.{path} in -1..size;\n", self.structure.name));
            length += " + 1";
        }
        self.line(format!("size {length};"));
        let Some(room) = room else { return length };
        let terminated = matches!(array.items, Items::Characters) || array.skips_first;
        if array.fixed.is_none() {
            let (least, most) = if terminated { (" + 1", " + 2") } else { ("", " + 1") };
            let range = format!("{length}{least}..={length}{most}");
            self.line(format!("assume {room} in {range}; // full, and with a slot to spare"));
            // A field that equals the room can take its value only once that is chosen.
            let equals = format!(" == {room};");
            let later = Vec::from_iter(
                self.body
                    .extract_if(.., |line| line.starts_with("assume") && line.ends_with(&equals)),
            );
            self.body.extend(later);
            if !terminated {
                self.line(format!("assume {room} > 0; // leave this out if the code allows 0"));
            }
        }
        self.line(format!("check fits: 0 <= {length} && {length} <= {room};"));
        length
    }

    /// Gives the number of items.
    fn ring(&mut self, array: &Array, first: &str, room: &str) -> String {
        let it = self.it;
        let length = array.length.as_ref().map(|length| format!("{it}.{length}"));
        if let Some(length) = &length {
            self.line(format!("size {length};"));
        }
        if array.fixed.is_none() {
            // It must be the first to need the room.
            let first_use =
                self.body.iter().position(|line| line.starts_with("assume") && line.contains(room));
            self.body.insert(
                first_use.unwrap_or(self.body.len()),
                format!("assume {room} in {{2, 4, 8}};"),
            );
        }
        self.line(format!("check first_in_range: {first} in 0..{room};"));
        let end = array.end.as_ref().map(|end| format!("{it}.{end}"));
        let Some(length) = length else {
            let end = end.unwrap_or_default();
            self.line(format!("check end_in_range: {end} in 0..{room};"));
            let mut length = format!("({end} - {first} + {room}) % {room}");
            if let Some(full) = &array.full {
                self.line(format!("check full: !{it}.{full} || {end} == {first};"));
                length = format!("{it}.{full} ? {room} : {length}");
            }
            self.line(format!("let length = {length};"));
            self.line("size length;");
            return "length".into();
        };
        self.line(format!("check fits: {length} <= {room};"));
        if let Some(end) = end {
            self.line(format!(
                "check end: {end} == ({first} + {length}) % {room}; // after the last"
            ));
        }
        length
    }

    fn give_keys(&mut self, keys: &str) {
        self.result = Summary { keys: true, nodes: false };
        self.returns = " -> seq<int>".into();
        self.line(format!("let keys = {keys};"));
        self.suggest_order();
        self.line("return keys;");
    }
}
