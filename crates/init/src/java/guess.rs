//! What a class is: checked by a method of its own, a family of classes, a linked structure, an
//! array, or a wrapper of another.

use std::collections::HashMap;

use heapwright_heap::{Kind, TypeId, Types};
use heapwright_jvm::sketch::Step;
use heapwright_jvm::{self as jvm, flags};
use heapwright_shape::ir::MethodKind;

use super::evidence::Evidence;
use crate::code::{Code, Member, take, take_any};
use crate::document::block;
use crate::guess::{Body, Element, LENGTH, Structure};
use crate::names::{Names, among, is_plain, words};
use crate::predicate::{self, Predicate, Summary, stem};

/// The usual names of a method that checks an object, best first, in lower case.
const VALIDATORS: &str = "repok checkrep wellformed iswellformed invariant invariants \
    checkinvariant checkinvariants invariantholds isvalid validate isconsistent checkconsistency";

pub struct Guesser<'a> {
    pub code: &'a Code<'a>,
    pub evidence: &'a Evidence,
    pub names: Names,
    /// The predicates that are not in the document yet, each with the name of its class.
    pub written: Vec<(String, Predicate)>,
    /// None while it is being described.
    pub described: HashMap<TypeId, Option<Described>>,
    /// The classes that inputs hold, and that the file must therefore name.
    further: Vec<TypeId>,
}

/// What an op needs to know of a class.
#[derive(Clone)]
pub struct Described {
    pub ty: TypeId,
    pub predicate: Predicate,
    /// Why no op can run yet.
    pub is_unfinished: bool,
    /// The fields that are null in every input, though code counts on them.
    pub lacking: Vec<jvm::Member>,
    /// The class of the nodes that the predicate returns.
    pub node: Option<TypeId>,
    /// Whether it is its own first node.
    pub is_bare: bool,
    pub is_set: bool,
    /// The array that may be full, unless the code makes a larger one.
    pub array: Option<String>,
    /// Whether keys are plain numbers, so that an `int` need not be an index.
    pub has_plain_keys: bool,
}

impl Described {
    pub fn new(ty: TypeId, predicate: Predicate) -> Described {
        let (is_unfinished, lacking, node, is_bare, is_set, array) = Default::default();
        let has_plain_keys = true;
        Described {
            ty,
            predicate,
            is_unfinished,
            lacking,
            node,
            is_bare,
            is_set,
            array,
            has_plain_keys,
        }
    }
}

impl<'a> Guesser<'a> {
    pub fn new(code: &'a Code<'a>, evidence: &'a Evidence) -> Self {
        let (names, written, described, further) = Default::default();
        Guesser { code, evidence, names, written, described, further }
    }

    pub fn types(&self) -> &'a Types {
        self.code.types
    }

    pub fn name(&self, ty: TypeId) -> String {
        self.code.name(ty).unwrap_or_default()
    }

    pub fn declarations(&self) -> String {
        let named =
            self.further.iter().map(|&ty| format!("class \"{}\";\n", self.types()[ty].spelling));
        named.collect()
    }

    pub fn describe(&mut self, ty: TypeId) -> Described {
        if let Some(Some(known)) = self.described.get(&ty) {
            return known.clone();
        }
        self.described.insert(ty, None);
        let described = match self.validator(ty) {
            Some(method) => self.checked_by(ty, &method),
            None if self.is_family(ty) => self.family(ty),
            None => self.structure(ty),
        };
        self.written.push((self.name(ty), described.predicate.clone()));
        self.described.insert(ty, Some(described.clone()));
        described
    }

    /// A method of the class's own that checks it. One without a branch or a call checks nothing.
    fn validator(&self, ty: TypeId) -> Option<String> {
        let methods = self.evidence.methods.get(&ty)?.iter().filter(|method| {
            let sketch = self.evidence.sketch(ty, &method.name, &method.descriptor);
            let reach = self.evidence.reach(ty, Vec::from_iter(sketch));
            let branches =
                |step: &Step| matches!(step, Step::Test | Step::TestZero | Step::TestEqual);
            let is_abstract = sketch.is_none();
            method.kind == MethodKind::Instance
                && matches!(&*method.descriptor, "()Z" | "()V")
                && (is_abstract || reach.steps().any(branches))
        });
        let methods = Vec::from_iter(methods);
        let named = |word| methods.iter().find(|method| words(&method.name).concat() == word);
        VALIDATORS.split(' ').find_map(named).map(|method| method.name.clone())
    }

    fn checked_by(&mut self, ty: TypeId, method: &str) -> Described {
        let class = self.name(ty);
        let name = self.names.fresh(&format!("valid_{}", stem(&class)));
        let text = format!("// `{class}` checks itself.\npred {name}(s: *{class}) = {method};\n");
        let mut described =
            Described::new(ty, Predicate::plain(name, &format!("checked by `{method}`"), text));
        let is_array = |member: &&Member| self.code.java_array(member.ty).is_some();
        described.array = self.code.members(ty).iter().find(is_array).map(|of| of.path.clone());
        described
    }

    fn structure(&mut self, ty: TypeId) -> Described {
        let mut rest = self.code.members(ty);
        rest.retain(|member| !self.evidence.is_bookkeeping(ty, &member.path));
        let (mut settings, mut lacking) = (Vec::new(), Vec::new());
        let mut body = match self.linked(ty, &mut rest) {
            Some(linked) => Body::Linked(linked.into()),
            None => self
                .array(ty, &mut rest, &mut settings)
                .map_or(Body::Plain, |of| Body::Array(of.into())),
        };
        let mut doubt = match &body {
            Body::Linked(linked) => linked.links.doubt.clone(),
            Body::Array(array) => array.doubt.clone(),
            _ => None,
        };
        let (mut undescribed, mut inner) = (Vec::new(), None);
        for member in rest.clone() {
            if let Some((call, part)) = self.part(ty, &member) {
                lacking.extend(part.lacking.iter().cloned());
                if let Some(why) = self.misfit(ty, &member, &part) {
                    doubt.get_or_insert(why);
                }
                if matches!(body, Body::Plain) && part.predicate.result.length("").is_some() {
                    let count =
                        take(&mut rest, LENGTH, |ty| self.code.is_int(ty)).map(|of| of.path);
                    body = Body::Wrapper { call, inner: part.predicate.clone().into(), count };
                    inner = Some(part);
                } else {
                    settings.push(format!("{call};"));
                }
            } else if let Some(setting) = self.setting(ty, &member) {
                settings.push(setting);
            } else if self.types().pointee(member.ty).is_some() && !self.code.is_box(member.ty) {
                let field = self.evidence.field(ty, &member.path);
                lacking
                    .extend(Some(field).filter(|field| !self.evidence.everywhere().tests(field)));
                undescribed.push(member);
            }
        }
        let (name, callbacks, functions) = (self.name(ty), Vec::new(), Vec::new());
        let is_searched = self.evidence.everywhere().calls("compareTo")
            || self.has_method(ty, "insert add put find search contains");
        let structure = Structure {
            ty,
            name,
            body,
            callbacks,
            settings,
            undescribed,
            doubt,
            functions,
            is_searched,
        };
        let predicate = predicate::write(self.code, &structure, &mut self.names);
        let mut described = Described::new(ty, predicate);
        if let Some(part) = inner {
            described = Described { ty, predicate: described.predicate, array: None, ..part };
        } else {
            self.read_off(&structure, &mut described, &mut lacking);
        }
        Described { is_unfinished: structure.doubt.is_some(), lacking, ..described }
    }

    fn read_off(
        &self,
        structure: &Structure,
        described: &mut Described,
        lacking: &mut Vec<jvm::Member>,
    ) {
        let is_plain = |ty| self.types().pointee(ty).is_none();
        if let Some(element) = structure.element() {
            described.node = Some(element.ty);
            described.has_plain_keys = element.key.as_ref().is_none_or(|key| is_plain(key.ty));
            let fields =
                element.undescribed.iter().map(|of| self.evidence.field(element.ty, &of.path));
            lacking.extend(fields.filter(|field| !self.evidence.everywhere().tests(field)));
        }
        (described.is_bare, described.is_set) = (structure.is_bare(), structure.is_set());
        if let Body::Array(array) = &structure.body {
            described.array = Some(array.path.clone());
            described.has_plain_keys &= matches!(array.items, crate::guess::Items::Numbers);
        }
    }

    fn has_method(&self, ty: TypeId, list: &str) -> bool {
        let mut methods = self.evidence.methods.get(&ty).into_iter().flatten();
        methods.any(|method| words(&method.name).iter().any(|word| among(word, list)))
    }

    /// The call of a predicate for a field that holds a structure of its own, and what that is.
    pub fn part(&mut self, ty: TypeId, member: &Member) -> Option<(String, Described)> {
        let declared = self.types().pointee(member.ty)?;
        let made =
            self.evidence.made_for(ty, &member.path).and_then(|of| self.evidence.type_named(of));
        let class = Some(declared).filter(|&of| self.is_family(of)).or(made)?;
        let is_stateful = self.is_family(class) || !self.types().fields(class).is_empty();
        if !is_stateful
            || self.types().is_value(class)
            || matches!(self.described.get(&class), Some(None))
        {
            return None;
        }
        let (count, part) = (self.written.len(), self.describe(class));
        let is_foreign = !self.evidence.named.contains(&class);
        if is_foreign && part.predicate.result.length("").is_none() {
            // A lock or a random generator is no structure.
            self.written.truncate(count);
            self.described.remove(&class);
            return None;
        }
        if is_foreign && !self.further.contains(&class) {
            self.further.push(class);
        }
        let cast =
            if class == declared { String::new() } else { format!(" as *{}", self.name(class)) };
        Some((format!("{}(s.{}{cast})", part.predicate.name, member.path), part))
    }

    /// Why the inputs of a part will not do for the class that holds it.
    fn misfit(&self, ty: TypeId, member: &Member, part: &Described) -> Option<String> {
        if part.is_unfinished {
            return Some(format!("it needs `{}`", part.predicate.name));
        }
        let owner = self.evidence.class(ty)?.name.clone();
        let own = self.evidence.everywhere().0.into_iter().filter(|of| of.owner == owner);
        let field = self.evidence.field(ty, &member.path);
        let users = own.filter(|sketch| sketch.reads(&field).next().is_some());
        let mut casts =
            users.flat_map(|sketch| sketch.steps.windows(2)).filter_map(|pair| match pair {
                [Step::Call(call), Step::Cast(class)] if call.name != "clone" => {
                    self.evidence.type_named(class)
                }
                _ => None,
            });
        let is_item = |&class: &TypeId| {
            let is_open = self
                .types()
                .class(class)
                .is_some_and(|of| of.is_interface || of.binary_name == "java.lang.Integer");
            !is_open && class != ty && !self.types().extends(part.ty, class)
        };
        let item = casts.find(is_item).filter(|_| !part.has_plain_keys)?;
        Some(format!(
            "`{}` holds each `{}` as if it were an `Integer`",
            member.path,
            self.name(item)
        ))
    }

    /// A statement that gives a field what a constructor would.
    fn setting(&self, ty: TypeId, member: &Member) -> Option<String> {
        let (field, path) = (self.evidence.field(ty, &member.path), &member.path);
        let stored = self.evidence.construction(ty).stored(&field);
        let is_fixed = self
            .evidence
            .everywhere()
            .0
            .iter()
            .all(|sketch| sketch.is_constructor() || sketch.writes(&field).next().is_none());
        Some(match (&self.types()[member.ty].kind, stored.first()?) {
            (_, Step::Null | Step::Number(0)) => return None,
            (Kind::Float, _) => {
                format!("assume s.{path} == 1; // only whole numbers are generated")
            }
            (Kind::Bool, Step::Number(_)) if is_fixed => format!("assume s.{path};"),
            (Kind::Int { .. }, Step::Number(number)) if is_fixed => {
                format!("assume s.{path} == {number};")
            }
            (Kind::Int { .. }, _) if is_fixed => format!("assume s.{path} in {{1, 2, 4}};"),
            (Kind::Pointer(_), Step::GetStatic(constant)) if is_plain(&constant.name) => {
                let owner = self.evidence.type_named(&constant.class)?;
                let class = self.evidence.class(owner)?;
                class
                    .fields
                    .iter()
                    .find(|of| constant.is(&of.member) && of.member.is(flags::FINAL))?;
                format!("assume s.{path} == {}.{};", self.name(owner), constant.name)
            }
            _ => return None,
        })
    }

    /// `rest` are the fields of a node that play no part in the structure.
    pub fn element(&self, ty: TypeId, mut rest: Vec<Member>) -> Element {
        let code = self.code;
        let is_value = |ty| code.is_int(ty) || code.is_box(ty);
        let key = take(&mut rest, crate::guess::KEY, is_value)
            .or_else(|| take_any(&mut rest, |member| code.is_box(member.ty)))
            .or_else(|| {
                take_any(&mut rest, |of| is_value(of.ty) && !of.says("flag hash size level"))
            });
        let boxed = key.iter().filter(|key| code.is_box(key.ty));
        let payloads = boxed.map(|key| (key.clone(), crate::guess::Payload::Word)).collect();
        rest.retain(|of| self.types().pointee(of.ty).is_some() && !code.is_box(of.ty));
        Element { ty, name: self.name(ty), link: None, key, payloads, undescribed: rest }
    }
}

impl Predicate {
    /// One without a result.
    pub(super) fn plain(name: String, kind: &str, text: String) -> Predicate {
        let (result, returns) = (Summary::default(), String::new());
        Predicate { name, kind: kind.into(), result, returns, uses_lists: false, text }
    }

    pub(super) fn with_body(name: String, kind: &str, class: &str, lines: &[String]) -> Predicate {
        let text = format!("// `{class}` looks like {kind}.\n");
        let text = text + &block(&format!("pred {name}(s: *{class})"), lines);
        Predicate::plain(name, kind, text)
    }
}
