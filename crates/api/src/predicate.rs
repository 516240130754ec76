//! What can be asked of one predicate.

use std::fmt;
use std::ops::ControlFlow;

use heapwright_eval::{Evaluator, Inquiry};
use heapwright_heap::{Budget, Root, snapshot};
use heapwright_search::{Generator, MAX_SIZE, Space, Strategy, Subject};

use crate::{Error, ErrorKind, Shape, with_room};

/// Which instances are meant.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    size: u32,
    values: Option<u32>,
}

/// A number of instances. It prints in decimal, and may outgrow any integer type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Count(num_bigint::BigUint);

/// A heap with the predicate's arguments. It has a meaning only for the predicate that gave it.
#[derive(Clone, Debug)]
pub struct Instance {
    heap: heapwright_heap::Instance,
    /// The address of that predicate.
    owner: usize,
}

/// A predicate of a [`Shape`].
#[derive(Clone, Copy)]
pub struct Predicate<'a> {
    pub(crate) shape: &'a Shape,
    pub(crate) id: usize,
}

impl Bounds {
    /// Those of exactly this size.
    pub fn size(size: u32) -> Bounds {
        Bounds { size, values: None }
    }

    /// Integers that nothing else decides run from 0 to one less than this. By default they run up to the size.
    #[must_use]
    pub fn values(self, values: u32) -> Bounds {
        Bounds { values: Some(values), ..self }
    }
}

impl Count {
    /// The number, if it fits.
    pub fn to_u64(&self) -> Option<u64> {
        (&self.0).try_into().ok()
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Predicate<'_> {
    fn roots(&self) -> &[Root] {
        self.shape.spec.preds[self.id].body.roots.as_deref().unwrap_or_default()
    }

    fn wrap(&self, heap: heapwright_heap::Instance) -> Instance {
        Instance { heap, owner: std::ptr::from_ref(&self.shape.spec.preds[self.id]).addr() }
    }

    #[track_caller]
    fn unwrap<'i>(&self, instance: &'i Instance) -> &'i heapwright_heap::Instance {
        assert_eq!(
            instance.owner,
            self.wrap(Default::default()).owner,
            "the instance is of another predicate"
        );
        &instance.heap
    }

    fn search<T: Send>(
        &self,
        bounds: Bounds,
        work: impl FnOnce(Space) -> Result<T, heapwright_search::Error> + Send,
    ) -> Result<T, Error> {
        if bounds.size > MAX_SIZE {
            return Err(Error::new(
                ErrorKind::BadInput,
                format!("a size may be at most {MAX_SIZE}"),
            ));
        }
        let (Shape { code, spec }, budget) = (self.shape, &Budget::default());
        with_room(|| {
            let pure = code.pure(spec, 1, budget).map_err(Error::of)?;
            let generator = Generator::new(spec, Subject::Pred(self.id), &*pure, Strategy::Fastest);
            let bounds = heapwright_search::Bounds::new(bounds.size, bounds.values);
            generator
                .and_then(|mut generator| work(generator.space(bounds, budget)?))
                .map_err(|error| Error::of_search(error, &spec.sources))
        })
    }

    /// How many instances there are. For most predicates none has to be built.
    pub fn count(&self, bounds: Bounds) -> Result<Count, Error> {
        self.search(bounds, |space| space.count()).map(Count)
    }

    /// Gives `each` every instance, in the same order each time, until it breaks.
    pub fn generate(
        &self,
        bounds: Bounds,
        mut each: impl FnMut(Instance) -> ControlFlow<()> + Send,
    ) -> Result<(), Error> {
        self.search(bounds, |mut space| {
            space.instances(|instance| each(self.wrap(instance.clone())))
        })
    }

    /// All of them at once.
    pub fn instances(&self, bounds: Bounds) -> Result<Vec<Instance>, Error> {
        let mut all = Vec::new();
        self.generate(bounds, |instance| {
            all.push(instance);
            ControlFlow::Continue(())
        })?;
        Ok(all)
    }

    /// What the instance violates: the name of each check that is false, and then the kind of any other failure.
    /// It is empty if the instance is valid.
    ///
    /// # Panics
    ///
    /// If the instance is of another predicate.
    pub fn check(&self, instance: &Instance) -> Result<Vec<String>, Error> {
        let (Shape { code, spec }, instance) = (self.shape, self.unwrap(instance));
        with_room(|| {
            let pure = code.pure(spec, 1, &Budget::default()).map_err(Error::of)?;
            let judgement =
                Evaluator { spec, pure: &*pure }.judge(self.id, instance, Inquiry::Verdict);
            let mut seen = std::collections::BTreeSet::new();
            let names = judgement
                .violations
                .iter()
                .map(|violation| violation.name())
                .filter(|name| seen.insert(*name));
            judgement.undecided.map_or(Ok(names.map(String::from).collect()), |(what, _)| {
                Err(Error::not_modelled(&what))
            })
        })
    }

    /// A snapshot on one line, as `heapwright generate` prints it.
    ///
    /// # Panics
    ///
    /// If the instance is of another predicate.
    pub fn to_json(&self, instance: &Instance) -> String {
        let mut line = Vec::new();
        snapshot::Writer::new(&self.shape.spec.schema, self.roots()).line(
            self.unwrap(instance),
            &[],
            &mut line,
        );
        String::from_utf8_lossy(line.trim_ascii_end()).into()
    }

    /// Reads a snapshot, whether the predicate accepts it or not.
    pub fn parse(&self, json: &str) -> Result<Instance, Error> {
        let read = snapshot::read(&self.shape.spec.schema, self.roots(), json);
        read.map(|instance| self.wrap(instance)).map_err(|why| Error::new(ErrorKind::BadInput, why))
    }
}
