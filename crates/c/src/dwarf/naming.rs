//! A name and a C spelling for each struct, union and enum, including those without a tag.

use std::collections::VecDeque;

use super::catalog::{Catalog, Label, MAX_DEPTH, Node, NodeId};

/// A probe's variable with this prefix points to the type of the name that follows it.
pub const POINTER_TO: &str = "heapwright_type_";

/// A C expression, what reports call it, and its type.
struct Route {
    expression: String,
    name: String,
    ty: NodeId,
}

impl Route {
    fn to_type(spelling: &str, name: &str, ty: NodeId) -> Route {
        Route { expression: format!("(*({spelling} *)0)"), name: name.into(), ty }
    }
}

impl Catalog {
    /// Goes through names in sorted order, so that units that share a header choose alike.
    pub(super) fn name_compounds(&mut self) {
        let mut routes = VecDeque::new();
        for (spelling, id) in self.spelled.clone() {
            let name = spelling.rsplit(' ').next().unwrap_or_default().to_string();
            self.label(id, name, spelling, &mut routes);
        }
        let typedefs = self.typedefs.clone();
        for (name, &id) in &typedefs {
            if let Node::Alias { target, .. } = *self.node(id)
                && matches!(self.node(target), Node::Compound(compound) if compound.tag.is_none())
                && !self.labels.contains_key(&target)
            {
                self.label(target, name.clone(), name.clone(), &mut routes);
            }
        }
        routes.extend(typedefs.iter().map(|(name, &id)| Route::to_type(name, name, id)));
        self.follow(routes);
        let variables = self.globals.iter().filter_map(|(variable, &ty)| {
            let (name, ty) = match variable.strip_prefix(POINTER_TO) {
                Some(name) => (name, self.pointed_to_by(variable)?),
                None => (&**variable, ty),
            };
            let route = Route { expression: name.into(), name: name.into(), ty };
            (!name.starts_with("heapwright_")).then_some(route)
        });
        self.follow(variables.collect());
    }

    /// Labels each untagged type by the shortest route that leads to it.
    fn follow(&mut self, mut routes: VecDeque<Route>) {
        while let Some(Route { mut expression, name, mut ty }) = routes.pop_front() {
            for _ in 0..MAX_DEPTH {
                ty = self.bare(ty);
                match self.node(ty) {
                    Node::Pointer(target) => {
                        (expression, ty) = (format!("{expression}[0]"), *target)
                    }
                    Node::Array { element, lengths, .. } => {
                        (expression, ty) = (expression + &"[0]".repeat(lengths.len()), *element);
                    }
                    _ => break,
                }
            }
            if self.compound(ty).is_some_and(|c| c.tag.is_none()) && !self.labels.contains_key(&ty)
            {
                self.label(ty, name, format!("__typeof__({expression})"), &mut routes);
            }
        }
    }

    /// Also adds a route to each member.
    fn label(&mut self, id: NodeId, name: String, spelling: String, routes: &mut VecDeque<Route>) {
        routes.extend(self.fields(id).into_iter().map(|(field, member, _)| Route {
            expression: format!("(({spelling} *)0)->{field}"),
            name: format!("{name}.{field}"),
            ty: member.ty,
        }));
        self.spelled.insert(spelling.clone(), id);
        self.labels.insert(id, Label { name, spelling });
    }
}
