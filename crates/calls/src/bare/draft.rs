//! The ops of a bare C file, as shape text and as roles.

use std::fmt::Write;
use std::path::Path;

use heapwright_shape::Spec;
use heapwright_shape::ir::Ty;

use super::signature::{Passing, Signature, Target};
use crate::roles::{Role, Roles, Supply};

/// How a function can be the first to be given a structure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Start {
    #[default]
    Never,
    /// It returns a new one.
    Makes,
    /// It fills a new object, of which it reads nothing first.
    Fills,
    /// It takes null for the empty structure, and returns the new root.
    Null,
    /// Nothing else starts one, so it is given one that is all zero.
    Zeroed,
}

/// What a parameter that points to some other object is given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guest {
    /// A new object, with these fields chosen.
    New(Vec<String>),
    Member,
}

pub struct Plan {
    pub signature: Signature,
    pub start: Start,
    pub guests: Vec<(usize, Guest)>,
}

pub struct Draft {
    /// What most functions take first, or else return.
    pub structure: Option<Target>,
    pub plans: Vec<Plan>,
    /// The variables that hold the structure, where no parameter does.
    pub globals: Vec<String>,
}

pub fn header(source: &Path) -> String {
    source_line(&Path::new(".").join(source.file_name().unwrap_or_default()))
}

pub fn source_line(source: &Path) -> String {
    format!("source \"{}\";\n", source.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\""))
}

impl Draft {
    pub fn new(signatures: Vec<Signature>) -> Draft {
        let firsts: Vec<&Target> =
            signatures.iter().filter_map(|of| Some(of.objects().next()?.1)).collect();
        let votes = |target: &&&Target| {
            (firsts.iter().filter(|other| other == target).count(), !target.is_node)
        };
        let structure = firsts.iter().rev().max_by_key(votes).map(|&target| target.clone());
        let plan = |signature| Plan { signature, start: Start::Never, guests: Vec::new() };
        Draft { structure, plans: signatures.into_iter().map(plan).collect(), globals: Vec::new() }
    }

    /// The parameters that are structures. Where nodes are structures too, only the first is.
    pub fn takes(&self, signature: &Signature) -> Vec<usize> {
        let same =
            signature.objects().filter(|(_, target)| Some(*target) == self.structure.as_ref());
        let most =
            if self.structure.as_ref().is_some_and(|of| of.is_node) { 1 } else { usize::MAX };
        same.map(|(index, _)| index).take(most).collect()
    }

    /// Whether a function's result is a structure, and not a node in the one that it was given.
    pub fn returns(&self, signature: &Signature) -> bool {
        self.structure.is_some() && signature.result == self.structure
    }

    pub fn note(&self) -> Option<String> {
        let structure = self.structure.as_ref().filter(|of| !of.indirect)?;
        let is_zeroed = self.plans.iter().any(|plan| plan.start == Start::Zeroed);
        is_zeroed.then(|| {
            format!(
                "no function makes a `{}`, so sequences start from one that is zeroed",
                structure.record
            )
        })
    }

    /// With `named`, parameters keep their names.
    pub fn text(&self, named: bool) -> String {
        let mut text: String = self.plans.iter().map(|plan| self.op(plan, named)).collect();
        for global in &self.globals {
            let _ = writeln!(text, "pred hw_{global}() {{ let hw_address = &{global}; }}");
        }
        text
    }

    fn op(&self, plan: &Plan, named: bool) -> String {
        let Plan { signature, start, guests } = plan;
        let (mut params, mut args, mut body) = (Vec::new(), Vec::new(), String::new());
        for (index, (name, passing)) in signature.params.iter().enumerate() {
            let name = name.clone().filter(|_| named).unwrap_or_else(|| format!("arg{index}"));
            let guest = guests.iter().find(|(at, _)| *at == index).map(|(_, guest)| guest);
            let is_made = matches!(start, Start::Fills | Start::Zeroed)
                && self.takes(signature).contains(&index);
            let (ty, statements) = match (passing, guest) {
                (Passing::Number | Passing::Payload, _) => ("int".into(), String::new()),
                (Passing::Truth, _) => ("bool".into(), String::new()),
                (Passing::Enum(values), _) => {
                    ("int".into(), format!("check {name} in {values:?};"))
                }
                (Passing::Text, _) => ("*char".into(), format!("string({name});")),
                (Passing::Out(ty), _) => (format!("*{ty}"), format!("own {name};")),
                (Passing::Object(target), Some(Guest::New(fields))) => {
                    let chosen = fields.iter().map(|field| format!(" check {name}.{field} >= 0;"));
                    (target.pointer(), format!("own {name};") + &chosen.collect::<String>())
                }
                (Passing::Object(target), _) if is_made => {
                    (target.pointer(), format!("own {name};"))
                }
                (Passing::Object(target), _) => (target.pointer(), String::new()),
            };
            params.push(format!("{name}: {ty}"));
            body += &statements;
            args.push(if *passing == Passing::Payload { format!("{name} as *void") } else { name });
        }
        let result = match (&self.structure, self.returns(signature)) {
            (Some(structure), true) if named && structure.is_node => "let top = ",
            (_, true) => "let made = ",
            _ => "",
        };
        let (name, params, args) = (&signature.name, params.join(", "), args.join(", "));
        format!("op {name}({params}) {{ {body} {result}call {name}({args}); }}\n")
    }

    /// `spec` is this draft, checked.
    pub fn roles(&self, spec: &Spec) -> Roles {
        let mut roles = Roles::default();
        for (plan, op) in self.plans.iter().zip(&spec.ops) {
            let target = |local: usize| {
                if let Ty::Ptr(ty) = op.body.locals[local].ty { Some(ty) } else { None }
            };
            let mut role = Role { params: vec![Supply::Chosen; op.body.params], ..Role::default() };
            (role.starts, role.zeroes) = (plan.start == Start::Makes, plan.start == Start::Zeroed);
            let (takes, result) =
                (self.takes(&plan.signature), op.call.result.map(|(local, _)| local));
            // A function that returns a root may have moved it, or may only have looked one up.
            role.may_only_look = result.is_some() && !takes.is_empty();
            let is_replaced =
                role.may_only_look && self.structure.as_ref().is_some_and(|of| of.is_node);
            for local in takes.iter().copied().chain(result) {
                let Some(class) = target(local).map(|ty| roles.class(ty)) else { continue };
                if let Some(supply) = role.params.get_mut(local) {
                    *supply = Supply::Structure { class, starts: plan.start != Start::Never };
                }
                role.gives
                    .extend((!is_replaced || Some(local) == result).then_some((local, class)));
            }
            role.may_only_look = is_replaced;
            for &(param, _) in plan.guests.iter().filter(|(_, guest)| *guest == Guest::Member) {
                role.params[param] = target(param).map_or(Supply::Chosen, Supply::Member);
            }
            roles.add(role);
        }
        roles
    }
}
