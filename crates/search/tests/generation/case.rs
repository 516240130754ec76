//! A shape file checked against its C, with its `pure` functions written again in Rust.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use heapwright_c::{CProgram, Options};
use heapwright_eval::{Evaluator, Walk};
use heapwright_heap::{Budget, Instance, snapshot};
use heapwright_search::{Bounds, Error, Generator, Space, Strategy, Subject};
use heapwright_shape::ir::PureId;
use heapwright_shape::{PureFunctions, Spec, load_text};

pub struct Case {
    pub spec: Spec,
    pub text: String,
    pub path: PathBuf,
}

pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The shape files in a folder, in order of name.
pub fn shape_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.filter(|path| path.extension().is_some_and(|end| end == "shape")).collect();
    files.retain(|path| !heapwright_shape::load(path).is_ok_and(|file| file.build().is_java()));
    files.sort();
    files
}

impl Case {
    pub fn open(path: &Path) -> Case {
        Case::with_text(path, std::fs::read_to_string(path).unwrap())
    }

    pub fn with_text(path: &Path, text: String) -> Case {
        let parsed = load_text(path, &text).unwrap_or_else(|error| panic!("{error}"));
        let mut program = CProgram::open(&parsed.build(), &Options::default()).unwrap();
        let spec = parsed.check(&mut program).unwrap_or_else(|error| panic!("{error}"));
        Case { spec, text, path: path.into() }
    }

    /// The op of this name, or else the predicate.
    pub fn named(&self, name: &str) -> Trial<'_> {
        let op = self.spec.ops.iter().position(|op| op.name == name).map(Subject::Op);
        let pred = self.spec.preds.iter().position(|pred| pred.name == name).map(Subject::Pred);
        Trial { case: self, subject: op.or(pred).unwrap_or_else(|| panic!("no `{name}`")) }
    }
}

impl PureFunctions for Case {
    fn call(&self, function: PureId, input: &Instance) -> Result<i128, String> {
        let int_at = |arg: usize| {
            let (object, offset) = input.heap.locate(input.args[arg] as u64).ok_or("crashed")?;
            Ok::<_, String>(input.heap.bits(object, offset as u64 * 8, 32) as i32)
        };
        Ok(match &*self.spec.pure[function].name {
            "hash_key" => ((input.args[0] as u32).wrapping_mul(0x9e37_79b1) >> 16).into(),
            "compare_first" => int_at(0)?.cmp(&int_at(1)?) as i128,
            name => panic!("`{name}` has no mock"),
        })
    }
}

/// One predicate or op of a case.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub case: &'a Case,
    pub subject: Subject,
}

impl<'a> Trial<'a> {
    pub fn generator(&self, strategy: Strategy) -> Generator<'a> {
        Generator::new(&self.case.spec, self.subject, self.case, strategy).unwrap()
    }

    pub fn with_space<T>(
        &self,
        strategy: Strategy,
        bounds: Bounds,
        action: impl FnOnce(&mut Space) -> Result<T, Error>,
    ) -> Result<T, Error> {
        action(&mut self.generator(strategy).space(bounds, &Budget::default())?)
    }

    pub fn walk(&self, instance: &Instance) -> Walk {
        let evaluator = Evaluator { spec: &self.case.spec, pure: self.case };
        match self.subject {
            Subject::Pred(pred) => evaluator.pred(pred, instance),
            Subject::Op(op) => evaluator.before(&self.case.spec.ops[op], instance),
        }
    }

    pub fn canonical(&self, instance: &Instance) -> Instance {
        instance.canonical(self.case.spec.schema.symbols.len())
    }

    pub fn show(&self, instance: &Instance) -> String {
        let roots = self.subject.body(&self.case.spec).0.roots.as_ref().unwrap();
        let mut line = Vec::new();
        snapshot::Writer::new(&self.case.spec.schema, roots).line(instance, &[], &mut line);
        String::from_utf8(line).unwrap()
    }
}

impl std::fmt::Display for Trial<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = match self.subject {
            Subject::Pred(pred) => &self.case.spec.preds[pred].name,
            Subject::Op(op) => &self.case.spec.ops[op].name,
        };
        write!(f, "`{name}` of {}", self.case.path.file_name().unwrap().display())
    }
}

pub fn all(space: &mut Space) -> Result<Vec<Instance>, Error> {
    let mut instances = Vec::new();
    space.instances(|instance| {
        instances.push(instance.clone());
        ControlFlow::Continue(())
    })?;
    Ok(instances)
}
