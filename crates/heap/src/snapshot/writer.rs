//! Writes snapshots. What depends only on a type and a size is worked out once.

use std::collections::HashMap;
use std::ops::Range;

use super::VERSION;
use super::layout::{self, Layout};
use crate::address;
use crate::boxes::{BoxKind, Boxed};
use crate::leaves::Leaf;
use crate::objects::{Heap, Instance, Root, Schema};
use crate::scalar::{Repr, Scalar};
use crate::types::{Kind, TypeId, Types};

/// Readers that keep numbers as doubles are exact up to here.
const LARGEST_NUMBER: u128 = 1 << 53;

pub struct Writer {
    types: Types,
    /// Each symbol's name as a JSON string.
    symbols: Vec<String>,
    /// Each root's key, with its colon.
    roots: Vec<(String, TypeId)>,
    plans: HashMap<(TypeId, u32), Plan>,
}

/// How to write the objects of one type and size.
struct Plan {
    /// From the comma before `"type"` to the end of the size.
    header: String,
    /// Each with its key and colon.
    fields: Vec<(String, Scalar)>,
    views: Vec<(String, Scalar)>,
    /// The index of each word that has bits in no field, and those bits.
    gaps: Vec<(usize, u64)>,
}

impl Writer {
    pub fn new(schema: &Schema, roots: &[Root]) -> Writer {
        Writer {
            types: schema.types.clone(),
            symbols: schema.symbols.iter().map(|symbol| quoted(&symbol.name)).collect(),
            roots: roots.iter().map(|root| (quoted(&root.name) + ":", root.ty)).collect(),
            plans: HashMap::new(),
        }
    }

    /// Appends one JSON object and a newline. Each of `extra` is a further key and its raw JSON.
    pub fn line(&mut self, instance: &Instance, extra: &[(&str, String)], out: &mut Vec<u8>) {
        let heap = &instance.heap;
        let mut line = Line { out, heap, types: &self.types, symbols: &self.symbols };
        line.text("{\"version\":");
        line.number(VERSION);
        line.text(",\"roots\":{");
        for ((key, ty), &arg) in self.roots.iter().zip(&instance.args) {
            line.item(key);
            line.root(&self.types[*ty].kind, arg);
        }
        line.text("},\"objects\":[");
        for (index, object) in heap.objects.iter().enumerate() {
            let is_symbol = index < self.symbols.len();
            let patches = || heap.patches.iter().filter(|patch| patch.object as usize == index);
            let is_blank = || heap.words[object.words()].iter().all(|&word| word == 0);
            if is_symbol && !object.freed && patches().next().is_none() && is_blank() {
                continue;
            }
            let plan = (self.plans.entry((object.ty, object.size)))
                .or_insert_with(|| Plan::new(&self.types, object.ty, object.size));
            if is_symbol {
                line.global(index, plan, &patches().map(|p| p.bits.clone()).collect::<Vec<_>>());
            } else {
                line.item("{\"id\":");
                line.number(index - self.symbols.len() + 1);
                line.contents(index, plan);
            }
            line.text("}");
        }
        line.text("]");
        for (key, json) in extra {
            line.item(&quoted(key));
            line.text(":");
            line.text(json);
        }
        line.text("}\n");
    }
}

impl Plan {
    fn new(types: &Types, ty: TypeId, size: u32) -> Plan {
        let layout = Layout::new(types, ty, size);
        let keyed = |leaves: Vec<Leaf>| -> Vec<_> {
            leaves.iter().map(|leaf| (quoted(&leaf.path) + ":", leaf.scalar)).collect()
        };
        let fields = keyed(layout.fields);
        Plan {
            header: format!(",\"type\":{},\"size\":{size}", quoted(&layout::label(types, ty))),
            gaps: gaps(&fields, size),
            fields,
            views: keyed(layout.views),
        }
    }

    /// The plan for only those scalars that lie wholly in the patches.
    fn patched(&self, patches: &[Range<u32>], size: u32) -> Plan {
        let is_patched = |(_, scalar): &&(String, Scalar)| {
            let mut bits = layout::bits(scalar);
            while let Some(patch) = patches.iter().find(|p| p.contains(&(bits.start as u32))) {
                bits.start = patch.end.into();
            }
            bits.is_empty()
        };
        let fields: Vec<_> = self.fields.iter().filter(is_patched).cloned().collect();
        let views = self.views.iter().filter(is_patched).cloned().collect();
        Plan { header: self.header.clone(), gaps: gaps(&fields, size), fields, views }
    }
}

fn gaps(fields: &[(String, Scalar)], size: u32) -> Vec<(usize, u64)> {
    let mut covered = Heap::default();
    let object = covered.allocate(Types::VOID, size);
    for (_, scalar) in fields {
        covered.set_bits(object, scalar.bit, scalar.width, u64::MAX);
    }
    covered.words.iter().map(|word| !word).enumerate().filter(|&(_, gap)| gap != 0).collect()
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// One snapshot on its way out.
struct Line<'a> {
    out: &'a mut Vec<u8>,
    heap: &'a Heap,
    types: &'a Types,
    symbols: &'a [String],
}

impl Line<'_> {
    fn text(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Starts a member of an object or an element of an array.
    fn item(&mut self, text: &str) {
        if !matches!(self.out.last(), Some(b'{' | b'[')) {
            self.out.push(b',');
        }
        self.text(text);
    }

    fn number(&mut self, number: impl itoa::Integer) {
        self.text(itoa::Buffer::new().format(number));
    }

    fn global(&mut self, object: usize, plan: &Plan, patches: &[Range<u32>]) {
        self.item("{\"symbol\":");
        self.text(&self.symbols[object]);
        self.contents(object, &plan.patched(patches, self.heap.objects[object].size));
        self.text(",\"patched\":[");
        for patch in patches {
            self.item("[");
            self.number(patch.start);
            self.text(",");
            self.number(patch.end);
            self.text("]");
        }
        self.text("]");
    }

    fn contents(&mut self, object: usize, plan: &Plan) {
        let heap = self.heap;
        self.text(&plan.header);
        if heap.objects[object].freed {
            self.text(",\"freed\":true");
        }
        self.scalars(",\"fields\":{", object, &plan.fields);
        if !plan.views.is_empty() {
            self.scalars(",\"views\":{", object, &plan.views);
        }
        let words = &heap.words[heap.objects[object].words()];
        let rest = plan.gaps.iter().map(|&(index, gap)| (index, words[index] & gap));
        let mut rest = rest.filter(|&(_, bits)| bits != 0).peekable();
        if rest.peek().is_some() {
            self.text(",\"raw\":{");
            for (index, bits) in rest {
                self.item("\"");
                self.number(index * 8);
                self.text("\":");
                if !self.reference(bits) {
                    self.hex(bits);
                }
            }
            self.text("}");
        }
    }

    fn scalars(&mut self, opening: &str, object: usize, scalars: &[(String, Scalar)]) {
        self.text(opening);
        for (key, scalar) in scalars {
            self.item(key);
            self.scalar(scalar, self.heap.bits(object, scalar.bit, scalar.width));
        }
        self.text("}");
    }

    fn scalar(&mut self, scalar: &Scalar, bits: u64) {
        match scalar.repr {
            Repr::Pointer { low } => self.pointer(bits << low),
            Repr::Bool => self.boolean(bits.into()),
            Repr::Float => self.float(scalar, bits),
            Repr::Signed | Repr::Unsigned => {
                let is_word =
                    !self.types.is_java() && scalar.width == 64 && scalar.bit.is_multiple_of(64);
                if !(is_word && self.reference(bits)) {
                    self.integer(scalar.decode(bits).unwrap_or(bits.into()));
                }
            }
        }
    }

    fn root(&mut self, kind: &Kind, arg: i128) {
        match kind {
            Kind::Pointer(_) => self.pointer(arg as u64),
            Kind::Bool => self.boolean(arg),
            _ => {
                if !u64::try_from(arg).is_ok_and(|word| self.reference(word)) {
                    self.integer(arg);
                }
            }
        }
    }

    /// A `_Bool` that holds junk is written as the number that it is.
    fn boolean(&mut self, value: i128) {
        match value {
            0 => self.text("false"),
            1 => self.text("true"),
            _ => self.integer(value),
        }
    }

    fn integer(&mut self, value: i128) {
        if value.unsigned_abs() <= LARGEST_NUMBER {
            self.number(value as i64);
        } else {
            self.text("\"");
            self.number(value);
            self.text("\"");
        }
    }

    fn float(&mut self, scalar: &Scalar, bits: u64) {
        let float = scalar.float(bits);
        if float.is_finite() {
            self.text(&format!("{float:?}"));
        } else if float.is_infinite() {
            self.text(if float > 0.0 { "\"inf\"" } else { "\"-inf\"" });
        } else {
            self.text(&format!("\"nan({bits:#x})\""));
        }
    }

    fn hex(&mut self, word: u64) {
        self.text(&format!("\"{word:#x}\""));
    }

    fn pointer(&mut self, word: u64) {
        if word == 0 {
            self.text("null");
        } else if let Some((BoxKind::Integer, number)) =
            Boxed::number_of(word).filter(|_| self.types.is_java())
        {
            self.number(number as i32);
        } else if let Some(boxed) = Boxed::of(word).filter(|_| self.types.is_java()) {
            self.text(&super::boxes::write(self.types, &boxed).to_string());
        } else if !self.reference(word) {
            self.text("{\"address\":");
            self.hex(word);
            self.text("}");
        }
    }

    /// Writes a word that holds the address of an object, and tells whether it is one.
    fn reference(&mut self, word: u64) -> bool {
        let Some((object, offset)) = self.heap.locate(word & address::MASK) else { return false };
        if let Some(name) = self.symbols.get(object) {
            self.text("{\"symbol\":");
            self.text(name);
        } else {
            self.text("{\"ref\":");
            self.number(object - self.symbols.len() + 1);
        }
        if offset != 0 {
            self.text(",\"offset\":");
            self.number(offset);
        }
        if word > address::MASK {
            self.text(",\"tag\":");
            self.number(word >> address::MASK.count_ones());
        }
        self.text("}");
        true
    }
}
