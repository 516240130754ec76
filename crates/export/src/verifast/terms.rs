//! Terms and types as VeriFast's annotations spell them.

use std::cell::RefCell;
use std::collections::BTreeSet;

use heapwright_heap::{BoxKind, INF, Kind, TypeId, Types};
use heapwright_shape::Spec;
use heapwright_shape::ir::{Arith, Compare, Ty};

use super::java;
use crate::names::identifier;
use crate::term::{Function, Member, Op, Term};

/// How tightly an expression binds, from loose to tight.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Or,
    And,
    Comparison,
    Sum,
    Product,
    Prefix,
    Primary,
}

pub struct Speller<'a> {
    spec: &'a Spec,
    /// The functions that have been called.
    pub functions: RefCell<Vec<&'static str>>,
    containers: RefCell<Vec<Member>>,
    boxes: RefCell<BTreeSet<BoxKind>>,
}

/// What VeriFast calls a struct in the predicates that it declares for it.
pub fn tag(types: &Types, record: TypeId) -> String {
    let spelling = &types[record].spelling;
    identifier(spelling.strip_prefix("struct ").unwrap_or(spelling))
}

impl<'a> Speller<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let (functions, containers, boxes) = Default::default();
        Speller { spec, functions, containers, boxes }
    }

    fn types(&self) -> &Types {
        &self.spec.schema.types
    }

    fn is_java(&self) -> bool {
        self.types().is_java()
    }

    pub fn ty(&self, ty: &Ty) -> String {
        match ty {
            Ty::Bool if self.is_java() => "boolean".into(),
            &Ty::Ptr(class) if self.is_java() => java::class_name(self.types(), class).into(),
            Ty::Bool => "bool".into(),
            Ty::Ptr(target) => {
                let spelling = &self.types()[*target].spelling;
                let spelling = if spelling.contains("__typeof__") { "void" } else { spelling };
                format!("{} *", spelling.replace("_Bool", "bool")).replace("* *", "**")
            }
            // `>>` would be one token.
            Ty::Seq(element) | Ty::Set(element) => {
                format!("list<{}>", self.ty(element)).replace(">>", "> >")
            }
            _ => "int".into(),
        }
    }

    pub fn declaration(&self, variable: &Term) -> String {
        format!("{} {}", self.ty(&variable.ty), self.term(variable)).replace("* ", "*")
    }

    pub fn term(&self, term: &Term) -> String {
        self.spell(term).0
    }

    pub fn condition(&self, term: &Term) -> String {
        self.at(Level::Or, term)
    }

    /// Where an assertion is expected, a bare call would be read as a predicate.
    pub fn assertion(&self, term: &Term) -> String {
        match term.op {
            Op::Apply(_) | Op::If | Op::Is(_) | Op::Unboxed(_) => {
                format!("{} == true", self.term(term))
            }
            Op::Or => format!("({})", self.term(term)),
            _ => self.term(term),
        }
    }

    /// With the output on the left, as the check for preciseness wants it.
    pub fn equation(&self, output: &Term, value: &Term) -> String {
        format!("{} == {}", self.term(output), self.at(Level::Sum, value))
    }

    /// What is at an address. VeriFast takes `(&p->a)->b` as a place, but `p->a.b` as a value.
    pub fn lvalue(&self, address: &Term) -> String {
        match (&address.op, &address.args[..]) {
            (&Op::Symbol(symbol), _) => {
                let symbol = &self.spec.schema.symbols[symbol];
                // Anyone may read a `static final` field, and nobody owns it whole.
                let share = if self.types().class(symbol.ty).is_some() { "[_]" } else { "" };
                format!("{share}{}", symbol.title(self.types()))
            }
            (Op::Member(member), [object]) if self.is_java() => {
                format!("{}.{}", self.at(Level::Primary, object), member.name)
            }
            (Op::Member(member), [record]) if matches!(record.op, Op::Symbol(_)) => {
                format!("{}.{}", self.lvalue(record), member.name)
            }
            (Op::Member(member), [record]) => {
                format!("{}->{}", self.at(Level::Primary, record), member.name)
            }
            _ => format!("*{}", self.at(Level::Prefix, address)),
        }
    }

    /// What may stand before `[`, given the address of an array or of its first element.
    pub fn array(&self, first: &Term) -> String {
        self.at(Level::Primary, first)
    }

    fn is_array(&self, address: &Term) -> bool {
        matches!(address.ty, Ty::Ptr(ty) if matches!(self.types()[ty].kind, Kind::Array { .. }))
    }

    /// That a link really lies in the struct that `container_of` gives for it.
    pub fn containment(&self, pointer: &Term) -> Option<String> {
        let Op::Container(member) = &pointer.op else { return None };
        Some(format!(
            "&{}->{} == {}",
            self.term(pointer),
            member.name,
            self.at(Level::Sum, &pointer.args[0])
        ))
    }

    fn container_name(&self, member: &Member) -> String {
        format!("{}_of_{}", tag(self.types(), member.record), member.name)
    }

    /// A fixpoint for each `container_of` that has been spelt.
    pub fn containers(&self) -> Vec<String> {
        let define = |member: &Member| {
            let (outer, inner) = (self.ty(&Ty::Ptr(member.record)), self.ty(&Ty::Ptr(member.ty)));
            let (name, field) = (self.container_name(member), &member.name);
            let parent = format!("field_ptr_parent((pointer)p, (uintptr_t)&(({outer})0)->{field})");
            let body = format!("return p == 0 ? ({outer})0 :\n        ({outer}){parent};");
            format!("fixpoint {outer}{name}({inner}p) {{\n    {body}\n}}")
        };
        self.containers.borrow().iter().map(define).collect()
    }

    /// A fixpoint for each kind of box that has been read, and that VeriFast does not know.
    pub fn boxes(&self) -> Vec<String> {
        let boxes = self.boxes.take().into_iter().map(|kind| java::contents(self.types(), kind));
        let unknown = boxes.filter(|(_, is_known)| !is_known);
        unknown.map(|(name, _)| format!("fixpoint int {name}(Object value);")).collect()
    }

    fn at(&self, least: Level, term: &Term) -> String {
        let (text, level) = self.spell(term);
        if level < least { format!("({text})") } else { text }
    }

    /// Where the type of an expression is taken from this term, a bare 0 would be an integer.
    fn typed(&self, term: &Term) -> String {
        if term.op == Op::Null && !self.is_java() {
            format!("({})0", self.ty(&term.ty))
        } else {
            self.term(term)
        }
    }

    fn call(&self, function: &'static str, args: &[Term]) -> (String, Level) {
        self.functions.borrow_mut().push(function);
        let args = Vec::from_iter(args.iter().map(|arg| self.typed(arg)));
        (format!("{function}({})", args.join(", ")), Level::Primary)
    }

    fn prepend(&self, items: &[Term], rest: String) -> (String, Level) {
        let list =
            items.iter().rfold(rest, |rest, item| format!("cons({}, {rest})", self.typed(item)));
        (list, Level::Primary)
    }

    fn spell(&self, term: &Term) -> (String, Level) {
        let primary = |text: String| (text, Level::Primary);
        let prefix = |text: String| (text, Level::Prefix);
        match (&term.op, &term.args[..]) {
            (Op::Int(INF), _) => self.call("infinity", &[]),
            (Op::Int(_), _) if term.is_infinity() => {
                prefix(format!("-{}", self.call("infinity", &[]).0))
            }
            (Op::Int(value), _) => prefix(value.to_string()),
            (Op::Constant(name, _) | Op::Var(name), _) => primary(name.clone()),
            (Op::Bool(value), _) => primary(value.to_string()),
            (Op::Null, _) => primary(if self.is_java() { "null" } else { "0" }.into()),
            (Op::Cast, [value]) if self.is_java() => prefix(format!("^{}", self.term(value))),
            // The class would take in all that follows it.
            (&Op::Is(class), [value]) => {
                let (value, class) = (self.at(Level::Primary, value), self.ty(&Ty::Ptr(class)));
                primary(format!("({value} instanceof {class})"))
            }
            (Op::ArrayLength, [array]) => {
                primary(format!("{}.length", self.at(Level::Primary, array)))
            }
            (&Op::Unboxed(kind), [value]) => {
                self.boxes.borrow_mut().insert(kind);
                primary(format!("{}({})", java::contents(self.types(), kind).0, self.term(value)))
            }
            (Op::Symbol(symbol), _)
                if matches!(
                    self.types()[self.spec.schema.symbols[*symbol].ty].kind,
                    Kind::Function(_)
                ) =>
            {
                primary(self.lvalue(term))
            }
            (Op::Symbol(_) | Op::Member(_), _) if self.is_array(term) => primary(self.lvalue(term)),
            (Op::Symbol(_) | Op::Member(_), _) => prefix(format!("&{}", self.lvalue(term))),
            (Op::Element, [first, index]) if index.number() == Some(0) => {
                primary(self.array(first))
            }
            (Op::Element, [first, index]) => {
                (format!("{} + {}", self.array(first), self.at(Level::Product, index)), Level::Sum)
            }
            (Op::Container(member), [link]) => {
                if !self.containers.borrow().contains(member) {
                    self.containers.borrow_mut().push(member.clone());
                }
                primary(format!("{}({})", self.container_name(member), self.term(link)))
            }
            (Op::Cast, [value]) => {
                let ty = if term.ty == Ty::Int { "intptr_t".into() } else { self.ty(&term.ty) };
                prefix(format!("({ty}){}", self.at(Level::Prefix, value)))
            }
            (Op::Not, [value]) => prefix(format!("!{}", self.at(Level::Primary, value))),
            (Op::And, _) => (self.chain(term, " && "), Level::And),
            (Op::Or, _) => (self.chain(term, " || "), Level::Or),
            // Unless it is closed, the last branch takes in every `&*&` that follows.
            (Op::If, [test, a, b]) => {
                primary(format!("({} ? {} : {})", self.term(test), self.typed(a), self.term(b)))
            }
            (Op::Arith(arith), [a, b]) => self.arith(*arith, a, b),
            (Op::Compare(compare), [a, b]) => {
                let (a, b) = (self.at(Level::Sum, a), self.at(Level::Sum, b));
                (format!("{a} {} {b}", comparison(*compare)), Level::Comparison)
            }
            (Op::List, items) => self.prepend(items, "nil".into()),
            (Op::Apply(Function::Append), [a, b]) if a.op == Op::List => {
                self.prepend(&a.args, self.term(b))
            }
            (Op::Apply(function), args) => self.call(function.name(), args),
            _ => unreachable!("lowering leaves no {:?}", term.op),
        }
    }

    fn chain(&self, term: &Term, operator: &str) -> String {
        let operands = term.chain(&term.op).into_iter();
        Vec::from_iter(operands.map(|operand| self.at(Level::Comparison, operand))).join(operator)
    }

    fn arith(&self, arith: Arith, a: &Term, b: &Term) -> (String, Level) {
        let infix = |operator, left, right| {
            format!("{} {operator} {}", self.at(left, a), self.at(right, b))
        };
        let sum = |operator| (infix(operator, Level::Sum, Level::Product), Level::Sum);
        let product = |operator| (infix(operator, Level::Product, Level::Prefix), Level::Product);
        let bits = |operator| {
            (format!("({})", infix(operator, Level::Prefix, Level::Prefix)), Level::Primary)
        };
        match arith {
            Arith::Sub if a.number() == Some(0) => {
                (format!("-{}", self.at(Level::Primary, b)), Level::Prefix)
            }
            Arith::Add => sum("+"),
            Arith::Sub => sum("-"),
            Arith::Mul => product("*"),
            Arith::Div => product("/"),
            Arith::Rem => product("%"),
            Arith::Shl => bits("<<"),
            Arith::Shr => bits(">>"),
            Arith::BitAnd => bits("&"),
            Arith::BitOr => bits("|"),
            Arith::BitXor => bits("^"),
            Arith::Min => self.call("lesser", &[a.clone(), b.clone()]),
            Arith::Max => self.call("greater", &[a.clone(), b.clone()]),
        }
    }
}

fn comparison(compare: Compare) -> &'static str {
    match compare {
        Compare::Eq => "==",
        Compare::Ne => "!=",
        Compare::Lt => "<",
        Compare::Le => "<=",
        Compare::Gt => ">",
        Compare::Ge => ">=",
    }
}
