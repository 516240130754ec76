//! What holds the objects of a dump: static fields, running methods, and routes from those.

use heapwright_heap::{Root, Types};
use rustc_hash::FxHashSet;

use super::dumped::Dumped;
use crate::hprof::{Basic, Cell, Holder, MISSING, Route, Static, Store};
use crate::objects::{Object, Objects};
use crate::roots::Argument;

impl Dumped {
    fn title(&self, types: &Types, cell: Cell) -> String {
        let ty = self.layouts[self.store.kind(cell)].ty;
        format!("{}@{:#x}", types[ty].noun(), self.store.id(cell))
    }

    /// How each of these objects is reached, if it is.
    pub fn routes(&self, types: &Types, addresses: &[u64]) -> Vec<Option<Route>> {
        let cells = Vec::from_iter(addresses.iter().map(|&at| self.cell(at).unwrap_or(0)));
        self.store.routes(&cells, &|cell| self.title(types, cell))
    }

    /// The word for the object with an id.
    pub fn with_id(&self, id: u64) -> Option<u64> {
        self.word_of(self.store.cells().find(|&cell| id != 0 && self.store.id(cell) == id)?)
    }

    /// The static field with a name such as `demo.Main.cache`, in the class or one above it.
    pub fn static_field(&self, name: &str) -> Option<Object> {
        let (class, field) = name.rsplit_once('.')?;
        let (store, class) = (&self.store, class.replace('.', "/"));
        let named = (0..store.classes.len()).filter(|&index| store.classes[index].name == class);
        let above =
            |class: usize| std::iter::successors(Some(class), |&of| store.classes[of].superclass);
        let declared =
            |class| store.statics.iter().find(|of| of.class == class && *of.name == *field);
        self.object(named.flat_map(above).find_map(declared)?.cell)
    }

    /// Binary names, with the program's own first.
    pub fn class_names(&self) -> Vec<(String, bool)> {
        let classes = self.store.classes.iter();
        let mut names = Vec::from_iter(classes.map(|of| (of.name.replace('/', "."), of.is_own)));
        names.sort_by_key(|(name, is_own)| (!is_own, name.clone()));
        names.dedup();
        names
    }

    pub fn static_names(&self, class: &str) -> Vec<String> {
        let (store, class) = (&self.store, class.replace('.', "/"));
        let fields = store.statics.iter().filter(|field| store.classes[field.class].name == class);
        fields.filter(|of| Store::is_declared(of)).map(|field| field.name.to_string()).collect()
    }

    /// The objects in the static fields and the running methods of the program's own classes. A
    /// dump without any such class gives those of the JDK.
    pub fn roots(&self, types: &mut Types) -> Vec<Argument> {
        let store = &self.store;
        let has_own = store.classes.iter().any(|class| class.is_own);
        let is_wanted = |field: &&Static| {
            // Compilers add fields such as `$VALUES`.
            let is_written = Store::is_declared(field) && !field.name.starts_with('$');
            field.basic == Basic::Reference
                && is_written
                && store.classes[field.class].is_own == has_own
        };
        let statics = store.statics.iter().filter(is_wanted);
        let mut held =
            Vec::from_iter(statics.map(|of| (store.static_name(of), store.value(of) as Cell)));
        held.sort();
        let mut seen = FxHashSet::from_iter(held.iter().map(|&(_, cell)| cell));
        // A structure is best seen from the outermost method, and not from a cursor into it.
        for root in store.roots.iter().rev().filter(|root| store.is_own(&root.holder)) {
            if let Holder::Frame { method: Some((class, method)), .. } = &root.holder
                && seen.insert(root.cell)
            {
                let class = store.classes[*class].name.rsplit('/').next().unwrap_or_default();
                held.push((format!("in {class}.{method}"), root.cell));
            }
        }
        let argument = |(name, cell): (String, Cell)| {
            let object = self.locate(self.word_of(Some(cell).filter(|&cell| cell > MISSING)?)?)?;
            let root = Root { name, ty: types.pointer_to(object.ty) };
            (object.slots > 0).then_some(Argument {
                root,
                value: object.address.into(),
                address: None,
            })
        };
        held.into_iter().filter_map(argument).collect()
    }
}
