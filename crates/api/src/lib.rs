#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

mod error;
mod predicate;

use std::path::Path;

pub use error::{Error, ErrorKind};
use heapwright_shape::Spec;
use heapwright_subject::Code;
pub use predicate::{Bounds, Count, Instance, Predicate};

/// Shape files and heaps recurse, within stated limits, and a caller's stack may be small.
const STACK_BYTES: usize = 1 << 28;

fn with_room<T: Send>(work: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| {
            Error::new(ErrorKind::Internal, format!("cannot start a thread: {cause}"))
        })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// How to build the code that a shape file names, as the options of the same names say it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The C compiler. By default it is `$CC`, or `cc`.
    pub cc: Option<String>,
    /// Compiler flags, one word each, after those of the shape file.
    pub cflags: Vec<String>,
    /// Java's folders and jars, after those of the shape file.
    pub classpath: Vec<String>,
}

/// A shape file that has been checked against its C or Java code.
pub struct Shape {
    code: Code,
    spec: Spec,
}

impl Shape {
    /// Reads the file, and has the compiler say what its types are.
    pub fn load(path: impl AsRef<Path>) -> Result<Shape, Error> {
        Shape::load_with(path, &Options::default())
    }

    /// As [`load`](Self::load), with options.
    pub fn load_with(path: impl AsRef<Path>, options: &Options) -> Result<Shape, Error> {
        let (path, Options { cc, cflags, classpath }) = (path.as_ref(), options.clone());
        with_room(|| {
            let parsed = heapwright_shape::load(path)
                .map_err(|rejected| Error::of(heapwright_subject::Error::Rejected(rejected)))?;
            let opened = match parsed.build().is_java() {
                true => Code::open_java(
                    parsed,
                    &heapwright_jvm::Options { classpath, ..Default::default() },
                ),
                false => Code::open_c(
                    parsed,
                    &[],
                    &heapwright_c::Options { cc, cflags, ..Default::default() },
                ),
            };
            opened.map(|(code, spec)| Shape { code, spec }).map_err(Error::of)
        })
    }

    /// The names of the predicates that can have instances of their own.
    pub fn predicates(&self) -> impl Iterator<Item = &str> {
        self.spec.preds.iter().filter(|pred| pred.body.roots.is_some()).map(|pred| &*pred.name)
    }

    /// One of those.
    pub fn predicate(&self, name: &str) -> Result<Predicate<'_>, Error> {
        let id =
            self.spec.preds.iter().position(|pred| pred.name == name && pred.body.roots.is_some());
        let known = || Vec::from_iter(self.predicates()).join(", ");
        let unknown = || {
            Error::new(
                ErrorKind::BadInput,
                format!("there is no predicate `{name}`; there are: {}", known()),
            )
        };
        Ok(Predicate { shape: self, id: id.ok_or_else(unknown)? })
    }
}
