//! Builds heaps in few words, and checks what must hold of every picture.

use heapwright_draw::graph::Graph;
use heapwright_draw::layout::{Layout, Rect, lay_out};
use heapwright_draw::{Culprit, Scene};
use heapwright_heap::{Field, Heap, Kind, Root, Schema, Symbol, Type, TypeId, Types, address};

#[derive(Clone, Default)]
pub struct Sketch {
    pub schema: Schema,
    pub heap: Heap,
    pub roots: Vec<Root>,
    pub args: Vec<i128>,
}

pub fn at(object: usize) -> u64 {
    address::of(object)
}

impl Sketch {
    pub fn ty(&mut self, text: &str) -> TypeId {
        if let Some((element, length)) = text.strip_suffix(']').and_then(|t| t.rsplit_once('[')) {
            let element = self.ty(element);
            return self.schema.types.array_of(element, length.parse().ok());
        }
        if let Some(target) = text.strip_prefix('*') {
            let target = self.ty(target);
            return self.schema.types.pointer_to(target);
        }
        let types = &mut self.schema.types;
        match text {
            "char" => types.primitive("char", 1, Kind::Int { signed: true }),
            "word" => types.primitive("word", 8, Kind::Int { signed: false }),
            "double" => types.primitive("double", 8, Kind::Float),
            _ => types.ids().find(|&id| types[id].name == text).unwrap_or_else(|| {
                let variants = vec![("RED".into(), 0), ("BLACK".into(), 1)];
                let colour = Kind::Enum { signed: false, variants };
                let (size, kind) = if text == "colour" { (4, colour) } else { (0, Kind::Opaque) };
                types.add(Type { name: text.into(), spelling: text.into(), size, align: 4, kind })
            }),
        }
    }

    /// Declares a struct from members such as `key:int next:*node slots:*node[4]`.
    pub fn record(&mut self, name: &str, members: &str) -> &mut Self {
        let id = self.ty(name);
        let (mut fields, mut size, mut align) = (Vec::new(), 0u64, 1);
        for (name, ty) in members.split(' ').filter_map(|member| member.split_once(':')) {
            let ty = self.ty(ty);
            let member = &self.schema.types[ty];
            size = size.next_multiple_of(member.align);
            fields.push(Field { name: name.into(), ty, bit: size * 8, width: None });
            (size, align) = (size + member.size, align.max(member.align));
        }
        let record = self.schema.types.get_mut(id);
        (record.size, record.align) = (size.next_multiple_of(align), align);
        record.kind = Kind::Record { union: false, fields, views: Vec::new() };
        self
    }

    pub fn sized(&mut self, ty: &str, size: u32) -> usize {
        let ty = self.ty(ty);
        self.heap.allocate(ty, size)
    }

    pub fn add(&mut self, ty: &str, values: &[(&str, u64)]) -> usize {
        let ty = self.ty(ty);
        let object = self.heap.allocate(ty, self.schema.types[ty].size as u32);
        self.set(object, values);
        object
    }

    /// Must come before any other object.
    pub fn global(&mut self, name: &str, ty: &str) -> usize {
        let object = self.add(ty, &[]);
        let ty = self.heap.objects[object].ty;
        self.schema.symbols.push(Symbol { name: name.into(), ty, unit: 0 });
        object
    }

    pub fn string(&mut self, text: &[u8]) -> usize {
        let object = self.sized("char", text.len() as u32 + 1);
        for (bit, &byte) in (0..).step_by(8).zip(text) {
            self.heap.set_bits(object, bit, 8, byte.into());
        }
        object
    }

    fn scalar(&self, object: usize, path: &str) -> heapwright_heap::Scalar {
        let object = self.heap.objects[object];
        let leaves = self.schema.types.leaves(object.ty, object.size.into());
        leaves.iter().find(|leaf| leaf.path == path).expect(path).scalar
    }

    pub fn bit(&self, object: usize, path: &str) -> u64 {
        self.scalar(object, path).bit
    }

    pub fn set(&mut self, object: usize, values: &[(&str, u64)]) {
        for &(path, bits) in values {
            let scalar = self.scalar(object, path);
            self.heap.set_bits(object, scalar.bit, scalar.width, bits);
        }
    }

    pub fn root(&mut self, name: &str, ty: &str, value: u64) {
        let ty = self.ty(ty);
        self.roots.push(Root { name: name.into(), ty });
        self.args.push(value.into());
    }

    /// As if these objects had come from `malloc`.
    pub fn forget_types(&mut self, objects: impl IntoIterator<Item = usize>) {
        objects.into_iter().for_each(|object| self.heap.objects[object].ty = Types::VOID);
    }

    pub fn scene(&self) -> Scene<'_> {
        Scene { schema: &self.schema, heap: &self.heap, roots: &self.roots, args: &self.args }
    }

    pub fn graph(&self) -> Graph {
        Graph::read(&self.scene(), None, &Culprit::default())
    }

    pub fn layout(&self) -> Layout {
        lay_out(&[&self.graph()]).remove(0)
    }

    /// The box of each object that is shown.
    pub fn boxes(&self) -> Vec<Rect> {
        self.layout().faces.iter().map(|face| face.rect).collect()
    }
}

pub fn overlap(a: &Rect, b: &Rect) -> bool {
    a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

pub fn assert_boxes_apart(layout: &Layout, case: &str) {
    let labels = layout.labels.iter().map(|label| label.rect);
    let boxes: Vec<Rect> = layout.faces.iter().map(|face| face.rect).chain(labels).collect();
    for (index, a) in boxes.iter().enumerate() {
        assert!(!boxes[..index].iter().any(|b| overlap(a, b)), "{case}: {a:?} overlaps");
    }
}

/// How many wires pass through a box, other than the one that they start in.
pub fn wires_through_boxes(layout: &Layout) -> usize {
    let through = |wire: &&heapwright_draw::layout::Wire| {
        wire.points.windows(2).enumerate().any(|(leg, ends)| {
            let spot = |x, y| Rect { x, y, width: 0, height: 0 };
            let (a, b) = (ends[0], ends[1]);
            let boxes = layout.faces.iter().map(|face| face.rect.grown(-1));
            boxes.filter(|rect| leg > 0 || !overlap(&rect.grown(1), &spot(a.x, a.y))).any(|rect| {
                let on = |t| spot(a.x + (b.x - a.x) * t / 64, a.y + (b.y - a.y) * t / 64);
                (0..=64).any(|t| overlap(&rect, &on(t)))
            })
        })
    };
    layout.wires.iter().filter(through).count()
}

/// The `data-name`, or else the `data-from`, of each group in the last panel with these classes.
pub fn named(svg: &str, classes: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).expect("well-formed XML");
    let mut panels = document.descendants().filter(|node| node.attribute("class") == Some("panel"));
    let has_all = |own: &str| classes.split(' ').all(|class| own.split(' ').any(|c| c == class));
    let groups = panels.next_back().expect("a panel").descendants();
    let groups = groups.filter(|node| node.attribute("class").is_some_and(has_all));
    let names =
        groups.filter_map(|node| node.attribute("data-name").or(node.attribute("data-from")));
    names.map(String::from).collect()
}

/// The text inside groups of this class.
pub fn words(svg: &str, class: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).expect("well-formed XML");
    let groups = document.descendants().filter(|node| node.attribute("class") == Some(class));
    let texts = groups.flat_map(|group| group.descendants()).filter(|n| n.has_tag_name("text"));
    texts.filter_map(|node| node.text()).map(String::from).collect()
}
