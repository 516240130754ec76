//! What the bytecode says that types cannot: what a constructor sets up, which fields may be null,
//! and what a method may throw. It only steers guesses.

use std::collections::HashMap;
use std::sync::Arc;

use heapwright_heap::{TypeId, Types};
use heapwright_jvm::descriptor::of_class;
use heapwright_jvm::sketch::{Mention, Sketch, Step};
use heapwright_jvm::{Catalogue, Class, Classes, Constant, Member, flags, is_bookkeeping};
use heapwright_shape::Program;
use heapwright_shape::ir::Method;

/// How many times over a class may keep its contents in an object of another.
const MAX_DELEGATIONS: usize = 3;

pub struct Evidence {
    pub types: Types,
    pub spellings: HashMap<TypeId, String>,
    pub named: Vec<TypeId>,
    /// What each named class declares or inherits from a class.
    pub methods: HashMap<TypeId, Vec<Method>>,
    classes: Arc<dyn Classes>,
    code: Vec<Sketch>,
}

/// Some methods, with all that they call.
pub struct Reach<'a>(pub Vec<&'a Sketch>);

impl Evidence {
    pub fn gather(catalogue: &mut Catalogue) -> Evidence {
        let (mut named, mut methods) = (Vec::new(), HashMap::new());
        for class in catalogue.named().to_vec() {
            let ty = catalogue.type_of(&of_class(&class.name));
            let is_usable = |method: &Member| !method.name.starts_with("lambda$");
            methods.insert(ty, catalogue.methods_where(&class, &is_usable).unwrap_or_default());
            named.push(ty);
        }
        let classes = catalogue.classes().clone();
        let (types, spellings, code) = Default::default();
        let mut evidence = Evidence { types, spellings, named, methods, classes, code };
        let mut known = evidence.named.clone();
        for _ in 0..=MAX_DELEGATIONS {
            (evidence.types, evidence.code) =
                (catalogue.types().clone(), catalogue.sketches(&known));
            for ty in known.clone() {
                for field in evidence.types.fields(ty) {
                    let made = evidence.made_for(ty, &field.name).map(of_class);
                    let made = made.map(|descriptor| catalogue.type_of(&descriptor));
                    let declared = evidence.types.pointee(field.ty);
                    let held = declared.and_then(|array| evidence.types.element(array));
                    let held = held.and_then(|item| evidence.types.pointee(item)).or(declared);
                    let held = held.filter(|&of| evidence.is_beside(of, ty));
                    known.extend(Vec::from_iter(
                        made.into_iter().chain(held).filter(|of| !known.contains(of)),
                    ));
                }
            }
        }
        for ty in catalogue.types().ids() {
            if catalogue.types().class(ty).is_some() {
                evidence.spellings.insert(ty, super::spelling(catalogue, ty));
            }
        }
        Evidence { types: catalogue.types().clone(), ..evidence }
    }

    fn is_beside(&self, a: TypeId, b: TypeId) -> bool {
        self.class(a).zip(self.class(b)).is_some_and(|(a, b)| a.package() == b.package())
    }

    pub fn class(&self, ty: TypeId) -> Option<Arc<Class>> {
        let name = self.types.class(ty)?.binary_name.replace('.', "/");
        self.classes.find(&name).ok()?
    }

    pub fn type_named(&self, internal: &str) -> Option<TypeId> {
        self.types.class_named(&internal.replace('/', "."))
    }

    fn lineage(&self, ty: TypeId) -> Vec<Arc<Class>> {
        let lineage = self.class(ty).and_then(|class| self.classes.lineage(&class.name).ok());
        lineage.unwrap_or_default()
    }

    pub fn field(&self, ty: TypeId, name: &str) -> Member {
        let lineage = self.lineage(ty);
        let mut fields = lineage.iter().flat_map(|class| class.instance_fields());
        fields.find(|field| field.name == name).cloned().unwrap_or_default()
    }

    /// The names of the constants that code in a class sees without a prefix.
    pub fn constants(&self, ty: TypeId) -> Vec<(String, String, Option<Constant>)> {
        let outer = self.class(ty).and_then(|class| self.type_named(&class.nesting()?.outer));
        let scopes = [ty].into_iter().chain(outer).chain(self.named.iter().copied());
        let mut all = Vec::new();
        for scope in scopes {
            let fields = self.class(scope).map(|class| class.fields.clone()).unwrap_or_default();
            let constants = fields.into_iter().filter(|field| field.member.is(flags::STATIC));
            let owner = &self.spellings[&scope];
            all.extend(constants.map(|of| (owner.clone(), of.member.name, of.constant)));
        }
        all
    }

    pub fn everywhere(&self) -> Reach<'_> {
        Reach(self.code.iter().collect())
    }

    pub fn is_bookkeeping(&self, ty: TypeId, name: &str) -> bool {
        is_bookkeeping(&self.field(ty, name), &self.code)
    }

    /// The code that runs for a method of an object of exactly this class.
    pub fn sketch(&self, ty: TypeId, name: &str, descriptor: &str) -> Option<&Sketch> {
        let is_it =
            |sketch: &&Sketch| sketch.method.name == name && sketch.method.descriptor == descriptor;
        let own =
            |class: &Arc<Class>| self.code.iter().filter(is_it).find(|of| of.owner == class.name);
        self.lineage(ty).iter().find_map(own)
    }

    /// `ty` is the class of the receiver, which settles calls of its own methods.
    pub fn reach<'a>(&'a self, ty: TypeId, starts: Vec<&'a Sketch>) -> Reach<'a> {
        let (mut reached, mut next) = (starts, 0);
        while let Some(caller) = reached.get(next) {
            for step in &caller.steps {
                let Step::Call(Mention { class, name, descriptor }) = step else { continue };
                let Some(named) = self.type_named(class) else { continue };
                let is_own = |class: &Arc<Class>| self.type_named(&class.name) == Some(named);
                let is_virtual = name != "<init>" && self.lineage(ty).iter().any(is_own);
                let receivers = [is_virtual.then_some(ty), Some(named)].into_iter().flatten();
                for callee in receivers.filter_map(|of| self.sketch(of, name, descriptor)) {
                    if !reached.iter().any(|known| std::ptr::eq(*known, callee)) {
                        reached.push(callee);
                    }
                }
            }
            next += 1;
        }
        Reach(reached)
    }

    /// What its simplest constructor runs.
    pub fn construction(&self, ty: TypeId) -> Reach<'_> {
        let name = self.class(ty).map(|class| class.name.clone()).unwrap_or_default();
        let own = self.code.iter().filter(|sketch| sketch.is_constructor() && sketch.owner == name);
        let simplest = own.min_by_key(|of| {
            (!of.method.is(flags::PUBLIC), of.params.len(), of.method.descriptor.len())
        });
        self.reach(ty, Vec::from_iter(simplest))
    }

    /// The class of the new object that construction puts in a field, at once or by a parameter.
    pub fn made_for(&self, ty: TypeId, name: &str) -> Option<&str> {
        let (field, reach) = (self.field(ty, name), self.construction(ty));
        let declared = heapwright_jvm::descriptor::class_name(&field.descriptor)?;
        let fits = |class: &&str| {
            self.classes.ancestry(class).is_ok_and(|all| all.iter().any(|of| of.name == declared))
        };
        let mut writes = reach.0.iter().flat_map(|sketch| sketch.writes(&field));
        writes.find_map(|before| match before.last()? {
            Step::Call(call) if call.name == "<init>" => {
                reach.made().find(|&class| class == call.class)
            }
            Step::Load(_) if declared != "java/lang/Object" => reach.made().find(fits),
            _ => None,
        })
    }
}

impl<'a> Reach<'a> {
    pub fn steps(&self) -> impl Iterator<Item = &'a Step> + use<'a> {
        self.0.clone().into_iter().flat_map(|sketch| &sketch.steps)
    }

    /// Whether the steps from somewhere on pass a test.
    pub fn has(&self, test: impl Fn(&[Step]) -> bool) -> bool {
        self.0.iter().flat_map(|sketch| sketch.tails()).any(test)
    }

    /// The classes that it makes, with repeats.
    pub fn made(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.steps()
            .filter_map(|step| if let Step::New(class) = step { Some(&**class) } else { None })
    }

    pub fn calls(&self, name: &str) -> bool {
        self.steps().any(|step| matches!(step, Step::Call(call) if call.name == name))
    }

    pub fn reads(&self, field: &Member) -> bool {
        self.0.iter().any(|sketch| sketch.reads(field).next().is_some())
    }

    pub fn tests(&self, field: &Member) -> bool {
        self.0.iter().any(|sketch| sketch.tests(field))
    }

    /// The last step of each value that is put in a field.
    pub fn stored(&self, field: &Member) -> Vec<Step> {
        let writes = self.0.iter().flat_map(|sketch| sketch.writes(field));
        writes.filter_map(|before| before.last().cloned()).collect()
    }

    pub fn sets(&self, field: &Member) -> bool {
        self.stored(field).iter().any(|step| !matches!(step, Step::Null | Step::Number(0)))
    }

    /// Whether `x.field = x` occurs, which closes a ring.
    pub fn links_to_itself(&self, field: &Member) -> bool {
        self.0.iter().flat_map(|sketch| sketch.writes(field)).any(|before| {
            // In `x.a = x.b = x` the holder of `a` comes earlier.
            let width = if matches!(before.last(), Some(Step::Get(_))) { 2 } else { 1 };
            let mut operands = before.rchunks(width);
            let value = operands.next().filter(|value| matches!(value[0], Step::Load(_)));
            value.is_some() && operands.next() == value
        })
    }
}
