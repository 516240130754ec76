//! What each tag stands for.

use std::sync::{Arc, OnceLock};

use heapwright_heap::{BoxKind, TypeId, Types};
use heapwright_jvm::descriptor::{class_name, of_class};
use heapwright_jvm::{Class, flags};
use heapwright_machine::Layout;
use heapwright_machine::ir::{ELEMENT_SHIFT, Tag};

use crate::Result;
use crate::insn::Letter;
use crate::loader::Loader;
use crate::table::Table;

const MAX_KINDS: usize = 1 << 14;
pub const OBJECT: &str = "Ljava/lang/Object;";
pub const MIRROR: &str = "Ljava/lang/Class;";
pub const STRING: &str = "Ljava/lang/String;";

/// A class that has objects.
#[derive(Default)]
pub struct Kind {
    pub descriptor: String,
    /// Each `Class` object has a kind to itself, so that it can be asked what it describes.
    pub describes: Option<String>,
    /// Its own class first. An array has `Object` alone.
    pub above: Vec<Arc<Class>>,
    /// The fields, one to a word.
    pub fields: Vec<heapwright_jvm::Member>,
    /// What its objects are, if they are values.
    pub boxes: Option<BoxKind>,
}

pub struct Kinds {
    tags: Table<(String, Option<String>)>,
    /// Natives read these without a lock.
    kinds: Vec<OnceLock<Box<Kind>>>,
    none: Kind,
}

impl Kinds {
    pub fn new() -> Kinds {
        let kinds = (0..MAX_KINDS).map(|_| OnceLock::new()).collect();
        Kinds {
            tags: Table::new(Default::default(), MAX_KINDS, "classes"),
            kinds,
            none: Kind::default(),
        }
    }

    pub fn tag(
        &self,
        loader: &Loader,
        types: &Types,
        descriptor: &str,
        describes: Option<&str>,
    ) -> Result<Tag> {
        let tag = self.tags.number(&(descriptor.into(), describes.map(String::from)))?;
        if self.kinds[tag as usize].get().is_none() {
            let above = loader.above(class_name(descriptor).unwrap_or(descriptor))?;
            let lineage = above.iter().rev().filter(|class| !class.is(flags::INTERFACE));
            let fields = lineage.flat_map(|class| class.instance_fields()).cloned().collect();
            let typed = above.iter().filter_map(|class| types.class_named(&class.binary_name()));
            let boxes = typed.take(2).find(|&ty| types.is_value(ty)).and_then(|ty| types.boxes(ty));
            let (descriptor, describes) = (descriptor.into(), describes.map(String::from));
            let _ = self.kinds[tag as usize]
                .set(Kind { descriptor, describes, above, fields, boxes }.into());
        }
        let scale = descriptor.strip_prefix('[').map_or(0, |it| Letter::of(it).bytes().ilog2());
        Ok(tag | scale << ELEMENT_SHIFT)
    }

    #[inline]
    pub fn of(&self, tag: Tag) -> &Kind {
        self.kinds
            .get(tag as usize % (1 << ELEMENT_SHIFT))
            .and_then(OnceLock::get)
            .map_or(&self.none, |kind| kind)
    }
}

impl Kind {
    /// The descriptor of an array's elements.
    pub fn element(&self) -> Option<&str> {
        self.descriptor.strip_prefix('[')
    }

    /// In bytes, for what is no array.
    pub fn size(&self) -> u64 {
        self.fields.len().max(1) as u64 * 8
    }

    /// Where the first field with this name lies, in bytes.
    pub fn offset(&self, name: &str) -> Option<u64> {
        self.fields.iter().position(|field| field.name == name).map(|index| index as u64 * 8)
    }

    /// As `Class.getName` has it.
    pub fn name(&self) -> String {
        class_name(&self.descriptor).unwrap_or(&self.descriptor).replace('/', ".")
    }

    pub fn layout(&self, loader: &Loader, types: &Types) -> Layout {
        let is_reference = |descriptor: &str| Letter::of(descriptor) == Letter::L;
        let own = types.class_named(&self.name());
        let ty = own.or_else(|| self.nearest(loader, types)).unwrap_or(Types::VOID);
        let fields = self.fields.iter().map(|field| is_reference(&field.descriptor));
        let references = self.element().map(is_reference).into_iter().chain(fields).collect();
        let is_below = self.element().is_none() && (own.is_none() || self.describes.is_some());
        Layout { ty, is_below, is_box: self.boxes.is_some(), references }
    }

    /// The most specific class above it that has a type, or such a type of array.
    fn nearest(&self, loader: &Loader, types: &Types) -> Option<TypeId> {
        let name_of =
            |ty| types.class(ty).map(|class| of_class(&class.binary_name.replace('.', "/")));
        if self.element().is_some() {
            let arrays = types.ids().filter(|&ty| types.element(ty).is_some());
            let wider = arrays
                .filter(|&ty| name_of(ty).is_some_and(|it| loader.fits(&self.descriptor, &it)));
            return wider.reduce(|best, next| if types.extends(next, best) { next } else { best });
        }
        self.above.iter().find_map(|class| types.class_named(&class.binary_name()))
    }
}
