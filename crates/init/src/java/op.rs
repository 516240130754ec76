//! An op for each public method and constructor whose arguments can be made.

use heapwright_heap::{BoxKind, Kind, TypeId, Types};
use heapwright_jvm::flags;
use heapwright_jvm::sketch::{Sketch, Step};
use heapwright_shape::ir::{Method, MethodKind};

use super::evidence::{Evidence, Reach};
use super::guess::Described;
use crate::code::Code;
use crate::document::{Document, block};
use crate::names::{Names, is_plain, says, words};
use crate::op::Contract;
use crate::role::Role;

const INDEX: &str = "index idx pos position i k nth at offset rank";
const AMOUNT: &str = "capacity cap size len length count n";

pub fn write_all(
    code: &Code,
    evidence: &Evidence,
    class: &Described,
    names: &mut Names,
    document: &mut Document,
) {
    let types = code.types;
    let methods = evidence.methods.get(&class.ty).into_iter().flatten().filter_map(|method| {
        let is_inherited =
            types.class(method.owner).is_some_and(|of| of.superclass.is_none() || of.is_interface);
        let sketch = evidence.sketch(class.ty, &method.name, &method.descriptor);
        let can_return = sketch.is_none_or(|sketch| sketch.steps.contains(&Step::Return));
        let is_private = sketch.is_some_and(|sketch| sketch.method.is(flags::PRIVATE));
        let takes_one = method.params.iter().any(|&param| code.points_to(param, class.ty));
        let is_about_it = match method.kind {
            MethodKind::Constructor => types.class(class.ty).is_some_and(|of| !of.is_abstract),
            _ => takes_one || method.kind == MethodKind::Instance,
        };
        let is_own = !is_inherited || method.owner == class.ty;
        (is_own
            && can_return
            && !is_private
            && is_about_it
            && is_plain(method.name.trim_matches(['<', '>'])))
        .then_some((method, sketch))
    });
    let mut methods = Vec::from_iter(methods);
    // A class without public methods is used by its package.
    if methods.iter().any(|(method, _)| {
        method.is_public && method.kind != MethodKind::Constructor && !says(&method.name, "string")
    }) {
        methods.retain(|(method, _)| {
            method.is_public || method.kind == MethodKind::Constructor && method.params.is_empty()
        });
    }
    let (mut calls, mut skipped) = (Vec::new(), Vec::new());
    for (method, sketch) in methods {
        let reach = evidence.reach(class.ty, Vec::from_iter(sketch));
        let mut writer = Writer::new(code, class, method, sketch, reach);
        if writer.inputs().is_none() {
            skipped.push(method.signature(types));
            continue;
        }
        // An `int` cannot choose among overloads for numbers.
        let call = (method.name.clone(), writer.kinds.clone());
        if !calls.contains(&call) {
            calls.push(call);
            let name = if method.kind == MethodKind::Constructor {
                "new".into()
            } else {
                words(&method.name).join("_")
            };
            let obstacle = writer.obstacle();
            document.add_op(writer.finish(&names.fresh(&name)), obstacle);
        }
    }
    if !skipped.is_empty() {
        document
            .add_note(&format!("These have no op, for want of arguments: {}.", skipped.join(", ")));
    }
}

/// An op while it is being written.
struct Writer<'a> {
    code: &'a Code<'a>,
    class: &'a Described,
    method: &'a Method,
    sketch: Option<&'a Sketch>,
    reach: Reach<'a>,
    role: Role,
    names: Names,
    params: Vec<String>,
    args: Vec<String>,
    /// What overloading goes by, for each argument.
    kinds: Vec<Option<TypeId>>,
    above: Vec<String>,
    /// The variables that are whole structures. The first is the one that the method is about.
    handles: Vec<String>,
    keys: Vec<String>,
    indexes: Vec<String>,
}

impl<'a> Writer<'a> {
    fn new(
        code: &'a Code<'a>,
        class: &'a Described,
        method: &'a Method,
        sketch: Option<&'a Sketch>,
        reach: Reach<'a>,
    ) -> Self {
        let role = match Role::of(&method.name, "") {
            _ if method.kind == MethodKind::Constructor => Role::Create,
            Role::Remove if method.declared_params().is_empty() && says(&method.name, "all") => {
                Role::Clear
            }
            Role::Create | Role::Destroy => Role::Unknown,
            role => role,
        };
        let names = Names::without(["before", "after", "result", &class.predicate.name]);
        let (params, args, kinds, above, handles, keys, indexes) = Default::default();
        Writer {
            code,
            class,
            method,
            sketch,
            reach,
            role,
            names,
            params,
            args,
            kinds,
            above,
            handles,
            keys,
            indexes,
        }
    }

    fn declare(&mut self, name: Option<&str>, fallback: &str, ty: &str) -> String {
        let variable = self.names.variable(name, fallback);
        self.params.push(format!("{variable}: {ty}"));
        variable
    }

    fn bind(&self, variable: &str, object: &str) -> String {
        let binding = self.length(variable).map(|_| format!("let {variable} = "));
        format!("{}{}({object});", binding.unwrap_or_default(), self.class.predicate.name)
    }

    fn length(&self, variable: &str) -> Option<String> {
        self.class.predicate.result.length(variable)
    }

    fn throws(&self, words: &str) -> bool {
        self.reach.made().any(|class| says(class, "exception") && says(class, words))
    }

    fn handle(&mut self, name: Option<&str>) -> String {
        let variable = self.declare(
            name,
            "s",
            &format!("*{}", self.code.name(self.class.ty).unwrap_or_default()),
        );
        self.above.push(match self.handles.is_empty() {
            true => self.bind("before", &variable),
            false => format!("{}({variable});", self.class.predicate.name),
        });
        self.handles.push(variable.clone());
        variable
    }

    /// None if an argument cannot be made.
    fn inputs(&mut self) -> Option<()> {
        if self.method.kind == MethodKind::Instance {
            let receiver = self.handle(None);
            if self.class.is_bare {
                self.above.push(format!("check {receiver} != null;"));
            }
        }
        for (position, &ty) in self.method.declared_params().iter().enumerate() {
            let name = self.sketch.and_then(|sketch| sketch.params.get(position)?.as_deref());
            let arg = self.argument(ty, name)?;
            self.args.push(arg);
            self.kinds
                .push(Some(ty).filter(|&ty| !self.code.is_number(ty) || self.code.is_box(ty)));
        }
        self.preconditions();
        Some(())
    }

    fn argument(&mut self, ty: TypeId, name: Option<&str>) -> Option<String> {
        let types = self.code.types;
        let Some(class) = types.pointee(ty) else {
            return Some(if ty == Types::BOOL {
                self.declare(name, "flag", "bool")
            } else {
                self.number(ty, name)
            });
        };
        let spelt = self.code.name(class)?;
        match types.boxes(class) {
            Some(BoxKind::Boolean) => {
                Some(format!("{} as *{spelt}", self.declare(name, "flag", "bool")))
            }
            Some(BoxKind::Enum(_)) => Some(self.declare(name, "kind", &format!("*{spelt}"))),
            Some(_) => {
                let key =
                    self.declare(name, if self.keys.is_empty() { "key" } else { "value" }, "int");
                if let Some(earlier) =
                    self.keys.last().filter(|_| says(&self.method.name, "sub range between"))
                {
                    self.above.push(format!("check {earlier} <= {key};"));
                }
                self.keys.push(key.clone());
                Some(format!("{key} as *{spelt}"))
            }
            None if class == self.class.ty
                && (self.handles.is_empty() || self.role.only_reads())
                && self.role != Role::Create =>
            {
                Some(self.handle(name))
            }
            None if Some(class) == self.class.node
                && matches!(self.role, Role::Remove | Role::Query) =>
            {
                let nodes = self.class.predicate.result.nodes("before")?;
                let node = self.declare(name, "n", &format!("*{spelt}"));
                self.above.push(format!("check member: {node} in {nodes}; // tries each in turn"));
                self.indexes.push(node.clone());
                Some(node)
            }
            None => None,
        }
    }

    fn number(&mut self, ty: TypeId, name: Option<&str>) -> String {
        let is_named = |words| name.is_some_and(|name| says(name, words));
        let is_amount = is_named(AMOUNT) || says(&self.method.name, "capacity size");
        let is_index = !is_amount && (is_named(INDEX) || !self.class.has_plain_keys);
        let length = self.length("before").filter(|_| is_index && self.role != Role::Create);
        let variable = self.declare(name, if length.is_some() { "index" } else { "value" }, "int");
        if self.role == Role::Create
            && (is_amount || self.class.array.is_some() || !self.class.has_plain_keys)
            || self.code.types[ty].kind == Kind::Float
        {
            self.above.push(format!("check {variable} in {{1, 2, 4}};"));
        } else if let Some(length) = length {
            let grows = self.role == Role::Insert && !says(&self.method.name, "set put");
            let from = self.indexes.last().map_or("0", String::as_str);
            self.above.push(format!(
                "check {variable} in {from}..{}{length};",
                if grows { "=" } else { "" }
            ));
            self.indexes.push(variable.clone());
        } else if !is_amount {
            self.keys.push(variable.clone());
        }
        variable
    }

    fn preconditions(&mut self) {
        let Some(receiver) = self.handles.first() else { return };
        let at_end =
            matches!(self.role, Role::Remove | Role::Peek) || says(&self.method.name, "element");
        let gives_null = self.reach.steps().any(|step| *step == Step::Null)
            && says(&self.method.name, "poll peek");
        let may_be_empty = gives_null && !self.throws("element empty state");
        if let Some(length) = self.length("before")
            && self.args.is_empty()
            && (at_end && !may_be_empty || self.throws("element empty"))
        {
            self.above
                .push(format!("check {length} > 0; // or say what it `throws` if there is none"));
        }
        let grows =
            self.reach.steps().any(|step| *step == Step::NewArray) || self.reach.calls("copyOf");
        if let Some((array, length)) = self.class.array.as_ref().zip(self.length("before"))
            && self.role == Role::Insert
            && !grows
            && !says(&self.method.name, "set")
        {
            self.above.push(format!(
                "check {length} < {receiver}.{array}.length; // leave this out if it may be full"
            ));
        }
    }

    fn obstacle(&self) -> Option<String> {
        if self.class.is_unfinished {
            return Some(format!("finish `{}` first", self.class.predicate.name));
        }
        let mut lacking = self.class.lacking.iter().filter(|_| self.role != Role::Create);
        let field = lacking.find(|field| self.reach.reads(field))?;
        Some(format!("it uses `{}`, which is not described yet", field.name))
    }

    fn finish(self, name: &str) -> String {
        let (code, class, method) = (self.code, self.class, self.method);
        let (owner, args) = (code.name(class.ty).unwrap_or_default(), self.args.join(", "));
        let callee = match method.kind {
            MethodKind::Constructor => format!("new {owner}"),
            MethodKind::Static => format!("{owner}.{}", method.name),
            MethodKind::Instance => format!("{}.{}", self.handles[0], method.name),
        };
        let is_whole = class.is_bare || class.predicate.result.length("").is_none();
        let gives_root = is_whole
            && code.types.pointee(method.result) == Some(class.ty)
            && !self.role.only_reads();
        let subject = self.handles.first().filter(|_| !gives_root).map_or("result", String::as_str);
        let mut below = vec![self.bind("after", subject)];
        let contract = Contract {
            summary: class.predicate.result,
            role: self.role,
            name: &method.name,
            is_set: class.is_set,
            key: self.keys.first().filter(|_| self.indexes.is_empty()).map(String::as_str),
            spare: None,
            member: None,
            selects: !self.args.is_empty(),
            gives_number: code.is_int(method.result),
            truth: match method.result {
                Types::BOOL => Some("result"),
                result => {
                    (code.is_box(result) && !self.args.is_empty()).then_some("(result != null)")
                }
            },
            gives_bool: method.result == Types::BOOL,
        };
        if let Some((before, after)) = self.length("before").zip(self.length("after")) {
            below.extend(match self.role {
                Role::Create if !self.keys.is_empty() || class.is_bare => None,
                Role::Create if class.array.is_some() && !self.args.is_empty() => None,
                Role::Create | Role::Clear => Some(format!("check empty: {after} == 0;")),
                Role::Insert => Some(format!("check none_lost: {after} >= {before};")),
                Role::Remove => Some(format!("check none_added: {after} <= {before};")),
                role => {
                    role.only_reads().then(|| format!("check same_length: {after} == {before};"))
                }
            });
            below.extend(contract.suggestions().into_iter().filter(|_| self.role != Role::Create));
        }
        let lines = crate::op::around_call(self.above, &format!("{callee}({args})"), below);
        block(&format!("op {name}({})", self.params.join(", ")), &lines)
    }
}
