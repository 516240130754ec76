//! Classes as a shape file sees them: as types, with names that resolve as they would inside the
//! classes that it names.

mod command;
mod members;
mod names;
mod types;

use std::sync::Arc;

use heapwright_heap::{BoxKind, Symbol, TypeId, Types};
use heapwright_shape::ir::Method;
use heapwright_shape::{Entity, MacroArg, Program, Static};
use rustc_hash::FxHashMap;

use crate::class::{Class, Classes};
use crate::descriptor::PRIMITIVES;

pub struct Catalogue {
    classes: Arc<dyn Classes>,
    types: Types,
    by_descriptor: FxHashMap<String, TypeId>,
    /// Classes whose fields are yet to be given types.
    unfinished: Vec<(TypeId, Vec<Arc<Class>>)>,
    /// The classes that the shape file names, in order.
    named: Vec<Arc<Class>>,
}

impl Catalogue {
    pub fn new(classes: Arc<dyn Classes>) -> Catalogue {
        let (mut types, (by_descriptor, unfinished, named)) =
            (Types::default(), Default::default());
        let truth = types.get_mut(Types::BOOL);
        (truth.name, truth.spelling) = ("boolean".into(), "boolean".into());
        let mut catalogue = Catalogue { classes, types, by_descriptor, unfinished, named };
        // Any reference to `Object` may hold any box, and any call may throw.
        for name in ["Object", "Throwable"].into_iter().chain(BoxKind::PLAIN.map(BoxKind::name)) {
            catalogue.type_of(&format!("Ljava/lang/{name};"));
        }
        // Code may put any array in such a reference too.
        for element in
            PRIMITIVES.map(|(letter, ..)| letter).into_iter().chain(["Ljava/lang/Object;"])
        {
            catalogue.type_of(&format!("[{element}"));
        }
        catalogue
    }

    pub fn classes(&self) -> &Arc<dyn Classes> {
        &self.classes
    }

    pub fn named(&self) -> &[Arc<Class>] {
        &self.named
    }

    /// What a type's class declares. An array has the members of `Object`.
    pub fn class_of(&self, ty: TypeId) -> Result<Arc<Class>, String> {
        let class = self.types.class(ty).filter(|_| self.types.element(ty).is_none());
        self.classes.require(
            &class.map_or("java.lang.Object", |class| &class.binary_name).replace('.', "/"),
        )
    }
}

impl Program for Catalogue {
    fn types(&self) -> &Types {
        &self.types
    }

    fn types_mut(&mut self) -> &mut Types {
        &mut self.types
    }

    fn type_named(&mut self, name: &str) -> Result<Option<TypeId>, String> {
        Ok(self.descriptor_named(name)?.map(|descriptor| self.type_of(&descriptor)))
    }

    fn entity(&self, _: &str) -> Result<Option<Entity>, String> {
        Ok(None)
    }

    fn expand(&mut self, _: &str, _: &[MacroArg], _: bool) -> Result<(usize, TypeId), String> {
        Err("Java has no macros".into())
    }

    fn type_names(&self) -> Vec<String> {
        let classes = self.types.ids().filter(|&ty| self.types.class(ty).is_some());
        classes.filter_map(|ty| self.types[ty].name.rsplit('.').next().map(String::from)).collect()
    }

    fn value_names(&self) -> Vec<String> {
        self.scopes().iter().flat_map(|class| self.names_in(class)).collect()
    }

    fn static_field(
        &mut self,
        owner: Option<TypeId>,
        name: &str,
    ) -> Result<Option<Static>, String> {
        self.find_static(owner, name)
    }

    fn methods(&mut self, owner: Option<TypeId>, name: &str) -> Result<Vec<Method>, String> {
        self.find_methods(owner, name)
    }

    fn sentinels(&mut self) -> Vec<Symbol> {
        self.find_sentinels()
    }

    fn unreadable(&self, ty: TypeId) -> Option<String> {
        self.class_of(ty).err()
    }

    fn member_names(&self, owner: TypeId) -> Vec<String> {
        self.class_of(owner).map(|class| self.names_in(&class)).unwrap_or_default()
    }
}
