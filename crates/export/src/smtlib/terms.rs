//! Terms and sorts in SMT-LIB. A pointer to a type that is owned is a location; any other, a number.

use std::cell::{Cell, RefCell};

use heapwright_heap::{INF, TypeId, Types};
use heapwright_shape::Spec;
use heapwright_shape::ir::{Arith, Compare, Ty};

use crate::names::identifier;
use crate::term::{Function, Op, Term, element};

/// What SL-COMP lacks for the outermost operator of a term, given the types that are owned.
pub fn lacks(term: &Term, cells: &[TypeId]) -> Option<&'static str> {
    let is_location = |ty: &Ty| matches!(ty, Ty::Ptr(target) if cells.contains(target));
    match term.op {
        Op::Member(_) | Op::Element => Some("a pointer into the middle of an object"),
        Op::Container(_) => Some("`container_of`"),
        Op::Cast if is_location(&term.ty) || is_location(&term.args[0].ty) => {
            Some("a cast of a pointer to what is owned")
        }
        Op::Arith(Arith::Shl | Arith::Shr | Arith::BitAnd | Arith::BitOr | Arith::BitXor) => {
            Some("an operation on bits")
        }
        _ => None,
    }
}

/// The sort of a cell of this type.
pub fn cell_sort(types: &Types, ty: TypeId) -> String {
    let name = identifier(&types[ty].noun());
    let mut earlier = types.ids().take_while(|&other| other != ty);
    let is_taken = earlier.any(|other| identifier(&types[other].noun()) == name);
    let number = if is_taken { types.ids().position(|other| other == ty) } else { None };
    format!("{name}{}_t", number.map(|number| number.to_string()).unwrap_or_default())
}

pub fn form(head: &str, args: impl IntoIterator<Item = String>) -> String {
    let args: String = args.into_iter().map(|arg| format!(" {arg}")).collect();
    if args.is_empty() { head.into() } else { format!("({head}{args})") }
}

/// A sort of lists, and the functions on it that are used.
pub struct ListSort {
    pub name: String,
    pub element: String,
    pub functions: Vec<&'static str>,
}

/// Spells terms, and remembers what must be declared for them.
pub struct Speller<'a> {
    pub spec: &'a Spec,
    pub cells: &'a [TypeId],
    /// Each follows the sort of its elements.
    pub lists: RefCell<Vec<ListSort>>,
    pub functions: RefCell<Vec<&'static str>>,
    pub symbols: RefCell<Vec<usize>>,
    pub has_integers: Cell<bool>,
    pub is_nonlinear: Cell<bool>,
}

impl<'a> Speller<'a> {
    pub fn new(spec: &'a Spec, cells: &'a [TypeId]) -> Self {
        let (lists, functions, symbols, has_integers, is_nonlinear) = Default::default();
        Speller { spec, cells, lists, functions, symbols, has_integers, is_nonlinear }
    }

    pub fn sort(&self, ty: &Ty) -> String {
        match ty {
            Ty::Bool => "Bool".into(),
            Ty::Ptr(target) if self.cells.contains(target) => {
                format!("Ref{}", cell_sort(&self.spec.schema.types, *target))
            }
            Ty::Seq(element) | Ty::Set(element) => {
                let element = self.sort(element);
                let (name, mut lists) = (format!("{element}s"), self.lists.borrow_mut());
                if lists.iter().all(|list| list.name != name) {
                    lists.push(ListSort { name: name.clone(), element, functions: Vec::new() });
                }
                name
            }
            _ => {
                self.has_integers.set(true);
                "Int".into()
            }
        }
    }

    pub fn symbol(&self, symbol: usize) -> String {
        format!("&{}", identifier(&self.spec.schema.symbols[symbol].name))
    }

    fn list_function(&self, list: &Ty, function: &'static str) -> String {
        let sort = self.sort(list);
        let mut lists = self.lists.borrow_mut();
        lists
            .iter_mut()
            .filter(|list| list.name == sort)
            .for_each(|list| list.functions.push(function));
        format!("{sort}.{function}")
    }

    fn function(&self, name: &'static str) -> &'static str {
        self.functions.borrow_mut().push(name);
        name
    }

    fn prepend(&self, list: &Term, rest: String) -> String {
        let cons = format!("{}.cons", self.sort(&list.ty));
        list.args.iter().rfold(rest, |rest, item| form(&cons, [self.term(item), rest]))
    }

    fn number(&self, value: i128) -> String {
        self.has_integers.set(true);
        match value {
            ..0 => form("-", [self.number(-value)]),
            INF => self.function("infinity").into(),
            _ => value.to_string(),
        }
    }

    pub fn term(&self, term: &Term) -> String {
        let call = |head: &str| form(head, term.args.iter().map(|arg| self.term(arg)));
        let chain = |head| form(head, term.chain(&term.op).into_iter().map(|part| self.term(part)));
        match (&term.op, &term.args[..]) {
            (Op::Int(value) | Op::Constant(_, value), _) => self.number(*value),
            (Op::Bool(value), _) => value.to_string(),
            (Op::Var(name), _) => name.clone(),
            (Op::Null, _) => match self.sort(&term.ty).as_str() {
                "Int" => "0".into(),
                sort => format!("(as nil {sort})"),
            },
            (Op::Symbol(symbol), _) => {
                self.symbols.borrow_mut().push(*symbol);
                self.symbol(*symbol)
            }
            (Op::Cast, [value]) => self.term(value),
            (Op::Not, _) => call("not"),
            (Op::And, _) => chain("and"),
            (Op::Or, _) => chain("or"),
            (Op::If, _) => call("ite"),
            (Op::Arith(arith), [a, b]) => call(self.arith(*arith, a, b)),
            (Op::Compare(compare), _) => call(comparison(*compare)),
            (Op::List, _) => self.prepend(term, format!("{}.nil", self.sort(&term.ty))),
            (Op::Apply(Function::Abs), _) => call("abs"),
            (Op::Apply(Function::Append), [a, b]) if a.op == Op::List => {
                self.prepend(a, self.term(b))
            }
            (Op::Apply(function), [.., list]) => {
                if let (Function::Flatten, Some(inner)) = (function, element(&list.ty)) {
                    self.list_function(inner, Function::Append.name());
                }
                call(&self.list_function(&list.ty, function.name()))
            }
            _ => unreachable!("lowering leaves no {:?}", term.op),
        }
    }

    fn arith(&self, arith: Arith, a: &Term, b: &Term) -> &'static str {
        let is_product = arith == Arith::Mul && a.number().or(b.number()).is_none();
        if is_product || matches!(arith, Arith::Div | Arith::Rem) {
            self.is_nonlinear.set(true);
        }
        match arith {
            Arith::Add => "+",
            Arith::Sub => "-",
            Arith::Mul => "*",
            Arith::Div => self.function("quotient"),
            Arith::Rem => self.function("remainder"),
            Arith::Min => self.function("lesser"),
            Arith::Max => self.function("greater"),
            _ => unreachable!("operations on bits are refused"),
        }
    }
}

fn comparison(compare: Compare) -> &'static str {
    match compare {
        Compare::Eq => "=",
        Compare::Ne => "distinct",
        Compare::Lt => "<",
        Compare::Le => "<=",
        Compare::Gt => ">",
        Compare::Ge => ">=",
    }
}
