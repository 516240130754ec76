//! Predicates and ops as C functions over the runtime's walk, for `test` and for guards.
//!
//! Three analyses come first: `ranges`, `ownership` and `disjoint`. What is read of each value is
//! found by writing the code again until no new use turns up: see `needs`.

mod collections;
mod disjoint;
mod expr;
mod frames;
mod integers;
mod jumps;
mod needs;
mod op;
mod ownership;
mod place;
mod pred;
mod ranges;
mod slots;
mod stmt;
mod values;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::mem::take;

use heapwright_heap::TypeId;
use heapwright_shape::ir::{Expr, LocalId, Place, PredId, PureId, Ty};

pub(crate) use needs::Need;
pub use op::Contract;
pub(crate) use ranges::Range;
pub(crate) use slots::{Owner, Slot};
pub use stmt::label;

use crate::scope::{Names, Scope};
use crate::text::{Lines, bare, call, declare};
use crate::thunk::carrier;
use ranges::Ranges;
use slots::Entries;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    /// Inputs are small, so predicates recurse on the C stack. `assume` holds above the call.
    Test,
    /// Inputs are of any depth, so predicates keep a stack of their own. `assume` is ignored.
    Guard,
}

/// The program's things that the code mentions.
#[derive(Default)]
pub(crate) struct Mentions {
    pub types: BTreeSet<TypeId>,
    pub pure: BTreeSet<PureId>,
    pub constants: BTreeMap<String, i128>,
    /// The bits in every claim's address and width, or'ed together.
    pub claim_bits: u64,
}

/// The function that is being written.
pub(crate) struct Function {
    pub owner: Owner,
    pub names: Names,
    pub locals: HashMap<(Owner, LocalId), String>,
    /// The parameter through which the result goes.
    result: String,
    /// The variable that was last owned here, which is blamed for a failed check.
    pub subject: Option<String>,
    /// The variable that holds this call's entry among the earlier calls.
    call: Option<String>,
    /// A statement to run before returning.
    pub ending: Option<&'static str>,
    recursion: Option<jumps::Recursion>,
    /// Where the current statement stands.
    place: String,
    /// The next line holds an expression that can fail.
    fallible: bool,
}

/// C text, to follow the runtime. `declarations` comes first.
pub(crate) struct Code {
    pub declarations: String,
    pub entries: String,
    pub preds: String,
}

pub(crate) struct Emitter<'a> {
    pub scope: Scope<'a>,
    target: Target,
    ranges: Ranges<'a>,
    sure_reads: HashSet<*const Place>,
    disjoint_unions: HashSet<*const Expr>,
    needs: HashMap<Slot, Need>,
    /// A use has turned up that the code so far did not allow for.
    stale: bool,
    /// The program's constants that may be named, with their values.
    pub constants: BTreeMap<String, i128>,
    pub runtime: BTreeSet<&'static str>,
    pub mentions: Mentions,
    /// Record types and orders, in an order that C accepts.
    declarations: Lines,
    records: Vec<(Ty, String)>,
    orders: Vec<Ty>,
    called: Vec<PredId>,
    pub out: Lines,
    pub function: Function,
}

impl Function {
    fn new(scope: Scope, owner: Owner) -> Function {
        let (locals, result, subject, call, ending, recursion, place, fallible) =
            Default::default();
        let names = scope.names();
        Function { owner, names, locals, result, subject, call, ending, recursion, place, fallible }
    }
}

impl<'a> Emitter<'a> {
    /// For single values, outside any predicate.
    pub fn new(scope: Scope<'a>) -> Self {
        Emitter::for_entries(scope, Target::Test, &[], Range::ANY)
    }

    /// `given` is the range of the integers that the entries are passed.
    pub fn for_entries(scope: Scope<'a>, target: Target, owners: &[Owner], given: Range) -> Self {
        let entries = Entries { spec: scope.spec, owners };
        Emitter {
            scope,
            target,
            ranges: Ranges::new(entries, given),
            sure_reads: ownership::sure_reads(entries),
            disjoint_unions: disjoint::disjoint_unions(scope.spec, &entries.reachable()),
            needs: HashMap::new(),
            stale: false,
            constants: BTreeMap::new(),
            runtime: BTreeSet::new(),
            mentions: Mentions::default(),
            declarations: Lines::default(),
            records: Vec::new(),
            orders: Vec::new(),
            called: Vec::new(),
            out: Lines::default(),
            function: Function::new(scope, Owner::Op(0)),
        }
    }

    /// Writes the entries, and the predicates that they call.
    pub fn write(&mut self, mut entries: impl FnMut(&mut Self)) -> Code {
        loop {
            self.runtime = BTreeSet::from(["footprint.h"]);
            (self.mentions, self.records, self.orders, self.called) = Default::default();
            entries(self);
            let (entries, mut heads) = (take(&mut self.out).text, Vec::new());
            while let Some(&pred) = self.called.get(heads.len()) {
                heads.push(self.pred(pred));
            }
            self.declarations.line("");
            heads.iter().for_each(|head| self.declarations.line(format!("{head};")));
            let (declarations, preds) =
                (take(&mut self.declarations).text, take(&mut self.out).text);
            if !take(&mut self.stale) {
                return Code { declarations, entries, preds };
            }
        }
    }

    /// Starts a function that holds the code of these.
    pub fn begin(&mut self, owners: &[Owner]) {
        self.function = Function::new(self.scope, owners.first().copied().unwrap_or(Owner::Op(0)));
        for &owner in owners {
            for (id, local) in owner.body(self.scope.spec).locals.iter().enumerate() {
                let stem = self.stem(&local.name, &Slot::Local(owner, id));
                self.function.locals.insert((owner, id), self.function.names.fresh(&stem));
            }
        }
    }

    pub fn truth(&self, value: bool) -> &'static str {
        match self.target {
            Target::Test => ["0", "1"][usize::from(value)],
            Target::Guard => ["false", "true"][usize::from(value)],
        }
    }

    /// A call of a runtime function that fails the walk where it has no result.
    fn fallible<S: AsRef<str>>(&mut self, name: &str, args: impl IntoIterator<Item = S>) -> String {
        self.function.fallible = true;
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned());
        call(name, ["hw".to_owned()].into_iter().chain(args))
    }

    /// Tells a guard where it is, since an expression that fails cannot.
    fn locate(&mut self) {
        if take(&mut self.function.fallible) && self.target == Target::Guard {
            let place = crate::text::literal(&self.function.place);
            self.out.line(format!("hw->where = {place};"));
        }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.locate();
        self.out.line(line);
    }

    fn open(&mut self, head: impl AsRef<str>) {
        self.locate();
        self.out.open(head);
    }

    pub fn give_up_if(&mut self, condition: &str) {
        self.line(format!("if ({})", bare(condition)));
        self.line(format!("    return {};", self.truth(false)));
    }

    fn define(&mut self, c_type: &str, name: &str, value: &str) {
        self.line(format!("{} = {};", declare(c_type, name), bare(value)));
        self.note_variable(c_type, name);
    }

    fn temporary(&mut self, c_type: &str, stem: &str, value: &str) -> String {
        let name = self.function.names.fresh(stem);
        self.define(c_type, &name, value);
        name
    }

    /// A value of the real code's type `ty`, as the language reads it.
    pub fn received(&self, ty: TypeId, value: &str) -> String {
        match carrier(self.scope.types(), ty) {
            "double" => call("hw_whole", ["hw", value]),
            "void *" => value.into(),
            "unsigned long long" if self.scope.types()[ty].size == 8 => {
                format!("(hw_int){value}")
            }
            _ => format!("(int64_t){value}"),
        }
    }
}

/// A value of the language, as an argument of a thunk.
pub fn carried(carrier: &str, value: &str) -> String {
    if carrier == "double" { call("hw_float", [value]) } else { value.into() }
}
