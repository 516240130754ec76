//! Counts the lines and branches of Java, with JaCoCo. `Coverage.java` is the other side.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use heapwright_heap::Budget;
use heapwright_jvm::descriptor::{PRIMITIVES, class_name, signature};
use heapwright_jvm::{Class, Classes, JavaProgram};
use heapwright_report::words::nearby;
use heapwright_report::{FileCoverage, FunctionCoverage};

use super::Recipe;
use super::build::Counting;
use super::diagnosis::method_title;
use super::words::{Reader, Writer};
use crate::build::Harness;
use crate::error::Error;

/// It lists the jars of JaCoCo's core and of ASM, for where they are not in the usual place.
const VARIABLE: &str = "HEAPWRIGHT_JACOCO";
const USUAL_JARS: &str = "/usr/share/java/org.jacoco.core.jar:/usr/share/java/asm-all.jar";

/// The error says how to get them.
pub fn jacoco_jars() -> Result<Vec<PathBuf>, String> {
    let jars = Vec::from_iter(std::env::split_paths(
        &std::env::var_os(VARIABLE).unwrap_or(USUAL_JARS.into()),
    ));
    let help = || {
        format!(
            "JaCoCo was not found; install libjacoco-java, or list its jar and ASM's in {VARIABLE}"
        )
    };
    jars.iter().all(|jar| jar.is_file()).then_some(jars).ok_or_else(help)
}

pub struct Jacoco<'a> {
    pub program: &'a JavaProgram,
    counts: PathBuf,
}

impl<'a> Jacoco<'a> {
    /// Also gives the program that counts, which keeps its files in `folder`.
    pub fn build(
        recipe: Recipe<'a>,
        folder: &Path,
        budget: &Budget,
    ) -> Result<(Self, Harness), Error> {
        let classes = measured(recipe);
        if classes.is_empty() {
            return Err(Error::Internal("the JDK's own classes are not instrumented".into()));
        }
        let jars = jacoco_jars().map_err(Error::Internal)?;
        for class in &classes {
            let path = folder.join("plain").join(format!("{}.class", class.name));
            heapwright_report::write_file(&path, &class.bytes)?;
        }
        let probed = folder.join("probed");
        std::fs::create_dir(&probed).map_err(|cause| Error::Internal(cause.to_string()))?;
        let mut setup = Writer::default();
        setup.text(&folder.to_string_lossy());
        setup.texts(classes.iter().map(|class| &class.name));
        let methods = recipe.methods(recipe.ops.iter().copied());
        setup.texts(methods.iter().map(|method| method.name.clone() + &method.descriptor));
        let harness = recipe.harness(Some(Counting { probed, jars: &jars, setup }), budget)?;
        Ok((Jacoco { program: recipe.program, counts: folder.join("counts") }, harness))
    }

    /// For a JVM that did not start.
    pub fn refusal(output: &str) -> Error {
        Error::Internal(format!("JaCoCo fails ({})", output.lines().last().unwrap_or("no message")))
    }

    pub fn reset(&self) -> std::io::Result<()> {
        std::fs::write(&self.counts, "")
    }

    /// A line or a branch counts once, however often it ran.
    pub fn read(program: &JavaProgram, report: &[u64]) -> Option<BTreeMap<PathBuf, FileCoverage>> {
        let (mut files, mut report) = (BTreeMap::<PathBuf, FileCoverage>::new(), Reader(report));
        while !report.0.is_empty() {
            let class = program.classes.find(&report.text()?).ok()??;
            let title = title(&class, &report.text()?, &report.text()?);
            let (reachable, run, total) = (report.word()? != 0, report.word()?, report.word()?);
            let (file, mut first) =
                (files.entry(nearby(&program.source_of(&class))).or_default(), None);
            while let number @ 1.. = report.word()? as u32 {
                let (ran, taken, branches) = (report.word()?, report.word()?, report.word()?);
                first.get_or_insert(number);
                if reachable {
                    let line = file.lines.entry(number).or_default();
                    line.count |= ran;
                    line.branches.extend((0..branches).map(|branch| u64::from(branch < taken)));
                } else {
                    file.lines_out_of_reach.insert(number);
                }
            }
            let (calls, percent) = (run.min(1), (100 * run / total.max(1)) as u8);
            let counts = first.map(|line| FunctionCoverage { line, calls, percent, reachable });
            file.functions.extend(counts.map(|counts| (title, counts)));
        }
        Some(files)
    }
}

/// What the sources compile to, and the classes that are named or called, with those that they
/// extend and those nested in them. None is the JDK's.
fn measured(recipe: Recipe) -> Vec<Arc<Class>> {
    let (program, mut all) = (recipe.program, Vec::<Arc<Class>>::new());
    let compiled = program.compiled.iter().flat_map(|compiled| &compiled.classes);
    let named = program.catalogue.named().iter().cloned().chain(recipe.called_classes());
    let mut pending = Vec::from_iter(named.map(|class| class.name.clone()));
    pending.extend(compiled.map(|(name, _)| name.clone()));
    while let Some(name) = pending.pop() {
        if let Ok(Some(class)) = program.classes.find(&name)
            && class.module.is_none()
            && all.iter().all(|known| known.name != name)
        {
            let inner =
                class.mentions.iter().filter(|other| other.starts_with(&format!("{name}$")));
            pending.extend(inner.chain(&class.superclass).cloned());
            all.push(class);
        }
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

/// An overloaded method is given its parameters.
fn title(class: &Class, name: &str, descriptor: &str) -> String {
    let title = method_title(&class.binary_name(), name);
    let is_overload = |other: &&heapwright_jvm::Method| {
        other.name == name && !other.is(heapwright_jvm::flags::SYNTHETIC)
    };
    if class.methods.iter().filter(is_overload).count() < 2 {
        return title;
    }
    let spell = |param: &&str| {
        let element = param.trim_start_matches('[');
        let primitive = PRIMITIVES.iter().find(|(letter, ..)| *letter == element);
        let class = class_name(element).and_then(|name| name.rsplit(['/', '$']).next());
        let name = primitive.map(|&(_, name, _)| name).or(class).unwrap_or(element);
        name.to_owned() + &"[]".repeat(param.len() - element.len())
    };
    format!("{title}({})", Vec::from_iter(signature(descriptor).0.iter().map(spell)).join(" "))
}
