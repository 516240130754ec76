//! The ops of a bare class, as shape text and as roles.
//!
//! The text names each method and each type by a number, so no overload is ever in doubt, and no
//! name of Java's can be a word of the shape language.

use std::fmt::Write;

use heapwright_heap::{TypeId, Types};
use heapwright_jvm::Catalogue;
use heapwright_shape::ir::{Method, MethodKind};
use heapwright_shape::{Entity, MacroArg, Program, Spec, Static};

use super::signature::{Passing, Plain, Signature};
use crate::roles::{Role, Roles, Supply};

/// Each element of an array that is passed multiplies the calls by K.
const MAX_LENGTH: usize = 2;

pub struct Draft {
    pub class: TypeId,
    /// Each with the name of its op.
    pub signatures: Vec<(String, Signature)>,
    /// The static fields that hold the structure, where no object does.
    pub statics: Vec<String>,
}

impl Draft {
    /// `stem` is what a structure is called.
    pub fn text(&self, stem: &str) -> String {
        let mut text = String::new();
        for (index, (_, signature)) in self.signatures.iter().enumerate() {
            text += &self.op(index, signature, stem);
        }
        for index in 0..self.statics.len() {
            let _ = writeln!(text, "pred p{index}() {{ let value = s{index}; }}");
        }
        text
    }

    fn op(&self, index: usize, signature: &Signature, stem: &str) -> String {
        let (mut params, mut args, mut body) = (Vec::new(), Vec::new(), String::new());
        let has_receiver = signature.method.kind == MethodKind::Instance;
        for (at, &passing) in signature.params.iter().enumerate() {
            let name = match at + usize::from(!has_receiver) {
                0 => stem.into(),
                number => format!("arg{number}"),
            };
            let ty = match passing {
                Passing::Structure => format!("*T{}", self.class.index()),
                Passing::Plain(Plain::Truth) => "bool".into(),
                Passing::Plain(Plain::Constant(count))
                | Passing::Boxed(_, Plain::Constant(count)) => {
                    let _ = write!(body, "check {name} in 0..{count}; ");
                    "int".into()
                }
                Passing::Plain(_) | Passing::Boxed(..) => "int".into(),
                Passing::Array(ty, element) => {
                    let need =
                        if element == Plain::Truth { "in {false, true}" } else { "as int >= 0" };
                    let _ = write!(
                        body,
                        "check {name}.length in 0..={MAX_LENGTH}; own {name}; \
                         for i{at} in 0..{name}.length {{ check {name}[i{at}] {need}; }} "
                    );
                    format!("*T{}", ty.index())
                }
            };
            params.push(format!("{name}: {ty}"));
            args.push(match passing {
                Passing::Plain(Plain::Letter) => format!("97 + {name}"),
                Passing::Boxed(ty, _) => format!("{name} as *T{}", ty.index()),
                _ => name,
            });
        }
        let result = match (signature.makes, has_receiver) {
            (false, _) => String::new(),
            (true, false) => format!("let {stem} = "),
            (true, true) => "let made = ".into(),
        };
        let (params, args) = (params.join(", "), args.join(", "));
        format!("op o{index}({params}) {{ {body}{result}call m{index}({args}); }}\n")
    }

    /// Gives the ops of this draft, once checked, their real names.
    pub fn name(&self, spec: &mut Spec) {
        for (op, (name, Signature { method, .. })) in spec.ops.iter_mut().zip(&self.signatures) {
            op.name.clone_from(name);
            op.call.callee = match method.kind {
                MethodKind::Constructor => spec.schema.types[method.owner].name.clone(),
                _ => method.name.clone(),
            };
        }
    }

    /// The caller keeps whatever it passes, and a structure that it is given.
    pub fn roles(&self, spec: &Spec) -> Roles {
        let mut roles = Roles::default();
        let class = roles.class(self.class);
        for ((_, signature), op) in self.signatures.iter().zip(&spec.ops) {
            let supply = |passing: &Passing| match passing {
                Passing::Structure => Supply::Structure { class, starts: false },
                _ => Supply::Chosen,
            };
            let params = signature.params.iter().map(supply).collect();
            let mut role = Role { params, starts: signature.starts(), ..Role::default() };
            role.gives =
                role.takes().chain(op.call.result.map(|(local, _)| (local, class))).collect();
            roles.add(role);
        }
        roles
    }
}

/// Answers the checker about the numbered names of a draft.
pub struct Numbered<'a> {
    pub draft: &'a Draft,
    pub catalogue: &'a mut Catalogue,
}

fn number(name: &str, letter: char) -> Option<usize> {
    name.strip_prefix(letter)?.parse().ok()
}

impl Program for Numbered<'_> {
    fn types(&self) -> &Types {
        self.catalogue.types()
    }

    fn types_mut(&mut self) -> &mut Types {
        self.catalogue.types_mut()
    }

    fn type_named(&mut self, name: &str) -> Result<Option<TypeId>, String> {
        Ok(number(name, 'T').map(TypeId::from_index))
    }

    fn entity(&self, _: &str) -> Result<Option<Entity>, String> {
        Ok(None)
    }

    fn expand(
        &mut self,
        name: &str,
        args: &[MacroArg],
        value: bool,
    ) -> Result<(usize, TypeId), String> {
        self.catalogue.expand(name, args, value)
    }

    fn type_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn value_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn static_field(&mut self, _: Option<TypeId>, name: &str) -> Result<Option<Static>, String> {
        let field = number(name, 's').and_then(|index| self.draft.statics.get(index));
        field.map_or(Ok(None), |field| self.catalogue.static_field(Some(self.draft.class), field))
    }

    fn methods(&mut self, _: Option<TypeId>, name: &str) -> Result<Vec<Method>, String> {
        let found = number(name, 'm').and_then(|index| self.draft.signatures.get(index));
        Ok(Vec::from_iter(found.map(|(_, signature)| signature.method.clone())))
    }
}
