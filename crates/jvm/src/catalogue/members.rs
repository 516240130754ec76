//! Static fields and methods, private and inherited ones included.

use std::sync::Arc;

use heapwright_heap::{BoxKind, Boxed, Symbol, TypeId};
use heapwright_shape::Static;
use heapwright_shape::ir::{Method, MethodKind};

use super::Catalogue;
use crate::class::{Class, Constant, Field, Member, flags};
use crate::descriptor::{of_class, signature};

const CONSTRUCTOR: &str = "<init>";

impl Catalogue {
    fn searched(&self, owner: Option<TypeId>) -> Result<Vec<Arc<Class>>, String> {
        owner.map_or_else(|| Ok(self.scopes()), |owner| Ok(vec![self.class_of(owner)?]))
    }

    pub(super) fn find_static(
        &mut self,
        owner: Option<TypeId>,
        name: &str,
    ) -> Result<Option<Static>, String> {
        let mut searched = Vec::new();
        for scope in self.searched(owner)? {
            searched.extend(self.classes.ancestry(&scope.name)?);
        }
        // A constant of an enum that a field has may go without the enum's name, as in a `case`.
        let enums = self
            .types
            .ids()
            .filter(|&ty| owner.is_none() && self.types.boxes(ty) == Some(BoxKind::Enum(ty)));
        let is_it = |field: &&Field| field.member.name == name && field.member.is(flags::STATIC);
        let has_it = |ty: &TypeId| {
            self.types
                .class(*ty)
                .is_some_and(|class| class.constants.iter().any(|known| known == name))
        };
        searched.extend(enums.filter(has_it).flat_map(|ty| self.class_of(ty)));
        let found =
            searched.iter().find_map(|class| Some((class, class.fields.iter().find(is_it)?)));
        Ok(found.map(|(class, field)| self.static_value(class, field)))
    }

    pub(super) fn find_sentinels(&mut self) -> Vec<Symbol> {
        let mut classes = self.scopes();
        let members = classes.iter().flat_map(|class| {
            let own = class.nested.iter().filter(|nested| nested.outer == class.name);
            own.filter_map(|nested| self.classes.find(&nested.name).ok()?)
        });
        classes.extend(members.collect::<Vec<_>>());
        let mut found = Vec::new();
        for class in &classes {
            let is_constant =
                |field: &&Field| field.member.is(flags::STATIC) && field.member.is(flags::FINAL);
            for field in class.fields.iter().filter(is_constant) {
                let descriptor = self.by_descriptor.get(&field.member.descriptor);
                if descriptor.is_some_and(|&ty| self.types.is_recursive(ty))
                    && let Static::Symbol(symbol) = self.static_value(class, field)
                {
                    found.push(symbol);
                }
            }
        }
        found
    }

    fn static_value(&mut self, class: &Class, Field { member, constant }: &Field) -> Static {
        let declared = self.type_of(&member.descriptor);
        if let Some(ordinal) = class.constants().position(|constant| constant.name == member.name) {
            return Static::Boxed(Boxed::Number(BoxKind::Enum(declared), ordinal as i128));
        }
        match constant {
            Some(Constant::Integer(number)) if member.descriptor == "Z" => {
                Static::Truth(*number != 0)
            }
            Some(Constant::Integer(number)) => Static::Number((*number).into()),
            Some(Constant::Real(real)) if real.fract() == 0.0 && real.abs() < 1e30 => {
                Static::Number(*real as i128)
            }
            Some(Constant::Real(real)) => {
                Static::Boxed(Boxed::Real(BoxKind::Double, real.to_bits()))
            }
            Some(Constant::Text(text)) => Static::Boxed(Boxed::text(text)),
            None => {
                let is_object = self.types.class(declared).is_some_and(|class| !class.is_value);
                let ty = if is_object && member.is(flags::FINAL) {
                    declared
                } else {
                    self.value_type(&member.descriptor)
                };
                Static::Symbol(Symbol {
                    name: format!("{}.{}", class.binary_name(), member.name),
                    ty,
                    unit: 0,
                })
            }
        }
    }

    /// Those of the first class searched that has any, as in Java.
    pub(super) fn find_methods(
        &mut self,
        owner: Option<TypeId>,
        name: &str,
    ) -> Result<Vec<Method>, String> {
        for scope in self.searched(owner)? {
            let found = self.methods_where(&scope, &|method| method.name == name)?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }

    /// The constructors of a class, and the methods that it declares or inherits, that are `wanted`.
    pub fn methods_where(
        &mut self,
        class: &Class,
        wanted: &dyn Fn(&Member) -> bool,
    ) -> Result<Vec<Method>, String> {
        let (mut found, mut seen) = (Vec::new(), Vec::new());
        for above in self.classes.ancestry(&class.name)? {
            for method in above.methods.iter().filter(|method| wanted(method)) {
                let stays = method.name == CONSTRUCTOR
                    || above.is(flags::INTERFACE) && method.is(flags::STATIC);
                let params = (method.name.clone(), signature(&method.descriptor).0.concat());
                if stays && above.name != class.name
                    || method.name == "<clinit>"
                    || seen.contains(&params)
                {
                    continue;
                }
                // A bridge hides the erased method above it, if it leads to one of its own class.
                let is_bridged = |other: &Member| {
                    other.name == method.name
                        && !other.is(flags::SYNTHETIC)
                        && signature(&other.descriptor).0.len()
                            == signature(&method.descriptor).0.len()
                };
                if !method.is(flags::SYNTHETIC) {
                    found.push(self.method(&above, method));
                    seen.push(params);
                } else if above.methods.iter().any(is_bridged)
                    && !above.methods.iter().any(|other| {
                        is_bridged(other) && signature(&other.descriptor).0.concat() == params.1
                    })
                {
                    seen.push(params);
                }
            }
        }
        Ok(found)
    }

    fn method(&mut self, class: &Class, method: &Member) -> Method {
        let (params, result) = signature(&method.descriptor);
        let own = of_class(&class.name);
        let (kind, receiver, result) = match &*method.name {
            CONSTRUCTOR => (MethodKind::Constructor, None, &*own),
            _ if method.is(flags::STATIC) => (MethodKind::Static, None, result),
            _ => (MethodKind::Instance, Some(&*own), result),
        };
        Method {
            owner: self.type_of(&own),
            name: method.name.clone(),
            descriptor: method.descriptor.clone(),
            kind,
            is_public: method.is(flags::PUBLIC),
            params: receiver
                .into_iter()
                .chain(params)
                .map(|param| self.value_type(param))
                .collect(),
            result: self.value_type(result),
        }
    }

    pub(super) fn names_in(&self, class: &Class) -> Vec<String> {
        let ancestry = self.classes.ancestry(&class.name).unwrap_or_default();
        let fields = ancestry.iter().flat_map(|class| &class.fields).map(|field| &field.member);
        let members = fields
            .filter(|field| field.is(flags::STATIC))
            .chain(ancestry.iter().flat_map(|class| &class.methods));
        members
            .filter(|member| !member.is(flags::SYNTHETIC))
            .map(|member| member.name.clone())
            .collect()
    }
}
