//! Writing an op for a function: valid inputs above the call, and a valid structure below it.

mod inputs;
mod outcome;
mod suggestions;

use heapwright_c::{Function, Param};
use heapwright_heap::Types;

use crate::code::Code;
use crate::document::block;
use crate::evidence::Evidence;
use crate::guess::{Body, Form, Payload, Structure};
use crate::names::{Names, among, is_plain, says, words};
use crate::predicate::Predicate;
use crate::role::Role;
pub use suggestions::Contract;

pub struct Op {
    pub text: String,
    /// Why it is commented out.
    pub obstacle: Option<String>,
}

/// A parameter through which a function is given a whole structure.
#[derive(Clone)]
struct Handle {
    variable: String,
    /// Whether it points to the pointer, so that the function can replace that.
    indirect: bool,
    /// Whether the function frees what it points to.
    freed: bool,
}

impl Handle {
    fn pointer(&self) -> String {
        if self.indirect { format!("*{}", self.variable) } else { self.variable.clone() }
    }
}

/// An op while it is being written.
struct Writer<'a> {
    code: &'a Code<'a>,
    structure: &'a Structure<'a>,
    predicate: &'a Predicate,
    function: &'a Function,
    /// The function, and all that it calls.
    reach: Evidence<'a>,
    role: Role,
    names: Names,
    params: Vec<String>,
    args: Vec<String>,
    above: Vec<String>,
    below: Vec<String>,
    obstacle: Option<String>,
    /// The first is the one that the function is about.
    handles: Vec<Handle>,
    /// Variables: nodes that are in no structure, and nodes that are in the first.
    spares: Vec<String>,
    members: Vec<String>,
    /// Variables that point to data of the caller's.
    payloads: Vec<(String, Payload)>,
    /// Variables that point to room for a result, and whether that is a node.
    outputs: Vec<(String, bool)>,
    /// The key that the function is given, as an integer.
    key: Option<String>,
    /// Whether any argument picks an element.
    selects: bool,
}

/// None for a function that is about one node rather than the structure.
pub fn write<'a>(
    code: &'a Code<'a>,
    structure: &'a Structure<'a>,
    predicate: &'a Predicate,
    function: &'a Function,
    name: &str,
) -> Option<Op> {
    let reach = code.reached_from(function);
    let role = role(code, structure, function, &reach)?;
    let callbacks = function.params.iter().filter_map(|param| code.callback(param.ty));
    let taken = ["before", "after", "result", "x", &predicate.name, &function.name];
    let mut writer = Writer {
        code,
        structure,
        predicate,
        function,
        reach,
        role,
        names: Names::without(taken.into_iter().chain(callbacks.map(|f| &*f.name))),
        params: Vec::new(),
        args: Vec::new(),
        above: Vec::new(),
        below: Vec::new(),
        obstacle: None,
        handles: Vec::new(),
        spares: Vec::new(),
        members: Vec::new(),
        payloads: Vec::new(),
        outputs: Vec::new(),
        key: None,
        selects: false,
    };
    writer.obstacles();
    writer.inputs();
    writer.outcome();
    writer.suggestions();
    let Writer { params, args, above, below, obstacle, .. } = writer;
    let lines = around_call(above, &format!("{}({})", function.name, args.join(", ")), below);
    Some(Op { text: block(&format!("op {name}({})", params.join(", ")), &lines), obstacle })
}

/// The lines of an op. A name that nothing uses would only distract, so it is left out.
pub fn around_call(mut above: Vec<String>, call: &str, below: Vec<String>) -> Vec<String> {
    let binding =
        if below.iter().any(|line| line.contains("result")) { "let result = " } else { "" };
    above.push(format!("{binding}call {call};"));
    let mut lines = [above, below].concat();
    for variable in ["before", "after"] {
        if lines.iter().filter(|line| line.contains(variable)).count() == 1 {
            let binding = format!("let {variable} = ");
            lines.iter_mut().for_each(|line| *line = line.replace(&binding, ""));
        }
    }
    lines
}

/// What the name says, corrected by the signature and the body.
fn role(code: &Code, structure: &Structure, function: &Function, reach: &Evidence) -> Option<Role> {
    let is_handle = |ty| code.points_to(ty, structure.ty) || code.is_slot(ty, structure.ty);
    let handle = function.params.iter().find(|param| is_handle(param.ty));
    let takes_node = function.params.iter().any(|param| structure.is_node(code, param.ty));
    let is_alone = function.params.iter().filter(|p| !code.is_callback(p.ty)).count() == 1;
    let at_end = says(&function.name, "first last front back head tail min max top node");
    let body = Evidence::of(function);
    let repeats = ["while", "for", &function.name].iter().any(|token| reach.has(token));
    let frees_handle = handle.and_then(|p| p.name.as_ref()).is_some_and(|p| body.frees_variable(p));
    let is_queue = says(&structure.name, "queue fifo ring")
        || matches!(&structure.body, Body::Array(array) if array.first.is_some());
    let writes = handle.is_some_and(|param| !param.read_only);
    let role = match Role::of(&function.name, &structure.name) {
        _ if handle.is_none() && !takes_node => Role::Create,
        Role::Remove if is_alone && frees_handle && !structure.is_bare() => Role::Destroy,
        Role::Remove if is_alone && says(&function.name, "all") => Role::Clear,
        Role::Remove if is_alone && !at_end && says(&function.name, "delete del") => {
            match function.result == Types::VOID && structure.is_bare() && repeats {
                true => Role::Destroy,
                false => Role::Remove,
            }
        }
        Role::Destroy if !is_alone && takes_node && !structure.is_bare() => Role::Remove,
        Role::Create
            if structure.is_bare() && handle.is_some() && function.result != Types::VOID =>
        {
            Role::Insert
        }
        // A queue's `get` takes what it gets.
        Role::Query | Role::Unknown if is_queue && says(&function.name, "get read") && writes => {
            Role::Remove
        }
        Role::Query if is_alone && reach.frees() => Role::Clear,
        Role::Unknown if handle.is_some_and(|param| param.read_only) => Role::Query,
        role => role,
    };
    let is_balanced = structure.linked().is_some_and(|linked| match &linked.links.form {
        Form::Binary(binary) => binary.balance.is_some(),
        _ => false,
    });
    let on_one_node = match role {
        Role::Create => is_balanced || handle.is_some_and(|p| code.points_to(p.ty, structure.ty)),
        Role::Destroy => !repeats && function.body.is_some(),
        _ => false,
    };
    (!(structure.is_bare() && on_one_node)).then_some(role)
}

impl Writer<'_> {
    /// Keeps the first reason.
    fn refuse(&mut self, reason: impl Into<String>) {
        self.obstacle.get_or_insert(reason.into());
    }

    fn obstacles(&mut self) {
        let (code, function) = (self.code, self.function);
        if !is_plain(&function.name) {
            self.refuse("a shape file cannot spell this name, so call a wrapper named in ASCII");
        }
        if self.structure.doubt.is_some() {
            self.refuse(format!("finish `{}` first", self.predicate.name));
        }
        if function.body.is_none() && !code.is_interface {
            self.refuse("it is only declared, so add the `source` that defines it");
        }
        let is_tree =
            self.structure.linked().is_some_and(|l| matches!(l.links.form, Form::Binary(_)));
        let steps = "fixup fix repair rebalance sift heapify";
        let tree_steps = "color colour rotate rotation transplant swap";
        let is_inner = |name: &str| name.starts_with("__");
        let inner =
            is_inner(&function.name) && !self.structure.functions.iter().all(|f| is_inner(&f.name));
        if inner || says(&function.name, steps) || is_tree && says(&function.name, tree_steps) {
            self.refuse(
                "it looks like one step of a change, so it need not keep the structure valid",
            );
        }
        let has_word = |list| words(&function.name).iter().any(|word| among(word, list));
        let moves_many = has_word("splice bulk cut fake")
            || has_word("range") && !self.role.only_reads()
            || has_word("move replace") && self.takes_two_structures();
        if moves_many && self.structure.linked().is_some() {
            self.refuse("say which nodes it is given, and which structure holds them afterwards");
        }
        if let Some(global) = self.undescribed_global() {
            self.refuse(format!("it uses the global `{global}`, which is not described yet"));
        }
        if function.variadic {
            self.refuse("it needs its further arguments");
        }
        for member in &self.structure.undescribed {
            let (name, path) = (member.name(), &member.path);
            let holds_memory =
                !code.is_callback(member.ty) && !code.points_to(member.ty, Types::VOID);
            if self.reach.relies_on(name) && code.is_callback(member.ty) {
                self.refuse(format!("it calls `{path}`, so first `assume` which function that is"));
            } else if function.body.is_none() && !code.is_callback(member.ty) {
                self.refuse(format!("it may use `{path}`, which is not described yet"));
            } else if self.reach.relies_on(name)
                || holds_memory && self.reach.stores_other_than_null(name)
            {
                self.refuse(format!("it uses `{path}`, which is not described yet"));
            }
        }
    }

    fn suggestions(&mut self) {
        let (code, result) = (self.code, self.function.result);
        let contract = Contract {
            summary: self.predicate.result,
            role: self.role,
            name: &self.function.name,
            is_set: self.structure.is_set(),
            key: self.key.as_deref(),
            spare: self.spares.first().map(String::as_str),
            member: self.members.first().filter(|_| self.members.len() == 1).map(String::as_str),
            selects: self.selects,
            gives_number: code.is_int(result) && self.outputs.is_empty(),
            gives_bool: result == Types::BOOL,
            truth: match code.types.pointee(result) {
                Some(_) => (!self.gives_root()).then_some("(result != null)"),
                None if result == Types::BOOL => Some("result"),
                None => code.is_int(result).then_some("(result != 0)"),
            },
        };
        if self.handles.len() == 1 && self.predicate.result.length("").is_some() {
            self.below.extend(contract.suggestions());
        }
    }

    fn takes_two_structures(&self) -> bool {
        let is_whole = |param: &&Param| self.code.points_to(param.ty, self.structure.ty);
        let is_header = self.structure.linked().is_some_and(|l| l.links.ty != self.structure.ty);
        (is_header || self.role == Role::Create)
            && self.function.params.iter().filter(is_whole).count() > 1
    }

    /// A global through which the function reaches nodes that no predicate owns.
    fn undescribed_global(&self) -> Option<&str> {
        let is_param = |name: &str| {
            self.function.params.iter().any(|param| param.name.as_deref() == Some(name))
        };
        let mut globals = self.code.globals.iter();
        let used = globals.find(|(name, ty)| {
            self.structure.is_node(self.code, *ty) && self.reach.has(name) && !is_param(name)
        });
        used.map(|(name, _)| name.as_str())
    }

    /// Runs the structure's predicate.
    fn valid(&self, pointer: &str) -> String {
        format!("{}({pointer})", self.predicate.name)
    }

    /// A statement that runs the predicate, and names its result if it has one.
    fn bind(&self, variable: &str, pointer: &str) -> String {
        match self.predicate.result.length(variable) {
            Some(_) => format!("let {variable} = {};", self.valid(pointer)),
            None => format!("{};", self.valid(pointer)),
        }
    }
}
