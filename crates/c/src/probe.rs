//! Asking the compiler about the names that a shape file uses.
//!
//! Compilers describe only what is used, so each name is mentioned on a line after the unit's text.
//! A line that the compiler rejects is dropped. The answers are in the object file.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};

use crate::compiler::{Compiler, Job};
use crate::dwarf::{Catalog, NodeId, POINTER_TO};
use crate::preprocess::Inputs;
use crate::scan::{Role, Scan};
use crate::unit::Unit;
use crate::{elf, messages};
use heapwright_toolchain::Error;

/// What our text around the user's sources goes by in the compiler's messages.
pub const FILE: &str = "heapwright-probe.c";

/// What one unit makes of a name.
#[derive(Clone, Debug)]
pub enum Answer {
    Constant(i128),
    /// A variable or a function.
    Object(Symbol),
    /// An object-like macro that stands for a type.
    Type(NodeId),
    FunctionMacro,
    /// An object-like macro with this body, which is none of the above.
    OtherMacro(String),
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub ty: NodeId,
    pub defined: bool,
    pub is_static: bool,
    pub thread_local: bool,
    /// The first eight bytes of its initial value, if it is constant.
    pub bits: Option<u64>,
    /// The file and line of a function's definition.
    pub origin: Option<(String, u64)>,
}

pub struct Probe {
    pub scan: Scan,
    pub inputs: Inputs,
    pub catalog: Catalog,
    pub answers: BTreeMap<String, Answer>,
    /// The symbols that no other unit may define.
    pub exported: BTreeSet<String>,
}

/// The unit's flags, and those that make the compiler describe every type and report every error
/// at the line that caused it.
pub fn flags(compiler: &Compiler, unit: &Unit) -> Vec<String> {
    let own: &[&str] = match compiler.is_clang() {
        true => &["-fstandalone-debug", "-ferror-limit=0", "-fno-spell-checking"],
        false => &["-ftrack-macro-expansion=0"],
    };
    let ours = ["-g", "-O0", "-fno-eliminate-unused-debug-types"].iter().chain(own);
    unit.flags.iter().cloned().chain(ours.map(|flag| flag.to_string())).collect()
}

pub fn run(compiler: &Compiler, unit: &Unit, names: &BTreeSet<String>) -> Result<Probe, Error> {
    let (text, mut flags) = (unit.text(), flags(compiler, unit));
    flags.push("-w".into());
    let job = Job { name: FILE, text: &text, flags: &flags };
    let preprocessed = compiler.preprocess(job, true).or_else(|error| {
        // The headers for a foreign target are usually missing, which would hide the cause.
        if let Ok(empty) = compiler.preprocess(Job { text: "", ..job }, true) {
            check_target(&Scan::of(&empty.text))?;
        }
        Err(error)
    })?;
    let (scan, inputs) = (Scan::of(&preprocessed.text), preprocessed.inputs);
    check_target(&scan)?;
    let packs = scan.packs || flags.iter().any(|flag| flag.starts_with("-fpack-struct"));
    let alignments = scan.records.iter().filter(|_| packs).enumerate().map(|(index, record)| {
        format!("const unsigned long heapwright_align_{index} = __alignof__({record});")
    });
    let mut lines: Vec<String> = alignments.chain(questions(&scan, names)).collect();
    let first = text.lines().count() + 1;
    let object = loop {
        // The last line takes the blame for anything that an earlier one leaves open.
        let asked = format!("{text}{}\ntypedef int heapwright_end;\n", lines.join("\n"));
        let error = match compiler.build(Job { text: &asked, ..job }, &inputs) {
            Ok(object) => break object,
            Err(error) => error,
        };
        let Error::Compile { output, .. } = &error else { return Err(error) };
        let question =
            |(file, line): (&str, usize)| line.checked_sub(first).filter(|_| file == FILE);
        let rejected: HashSet<usize> = messages::errors(output).filter_map(question).collect();
        let before = lines.len();
        let mut numbers = 0..;
        lines.retain(|_| numbers.next().is_some_and(|number| !rejected.contains(&number)));
        if lines.len() == before || messages::errors(output).next().and_then(question).is_none() {
            // The fault is the user's, and is best shown without our questions and flags.
            let flags = [&unit.flags[..], &["-w".into(), "-O0".into()]].concat();
            return Err(compiler
                .build(Job { flags: &flags, ..job }, &inputs)
                .err()
                .unwrap_or(error));
        }
    };
    let bytes = elf::read(&object)?;
    let file = elf::parse(&bytes, &object)?;
    let mut catalog = Catalog::of_object(&file).map_err(|cause| elf::unreadable(&object, cause))?;
    let symbols = Symbols::of(&file);
    for (index, record) in scan.records.iter().enumerate() {
        if let Some(align) = symbols.word(&format!("heapwright_align_{index}"), 0) {
            catalog.set_alignment(record, align);
        }
    }
    let answer = |name: &String| Some((name.clone(), answer(name, &scan, &catalog, &symbols)?));
    let answers = names.iter().filter_map(answer).collect();
    Ok(Probe { exported: symbols.exported(), scan, inputs, catalog, answers })
}

fn check_target(scan: &Scan) -> Result<(), Error> {
    let target = if scan.object_macro("__SIZEOF_POINTER__").is_some_and(|size| size != "8") {
        "32-bit targets"
    } else if scan.object_macro("__BYTE_ORDER__") == Some("__ORDER_BIG_ENDIAN__") {
        "big-endian targets"
    } else if ["__APPLE__", "_WIN32"].iter().any(|name| scan.macros.contains_key(*name)) {
        "targets that do not use ELF"
    } else {
        return Ok(());
    };
    Err(Error::setup(None, format!("{target} are not supported"))
        .help("build for 64-bit little-endian Linux: see to the compiler, and flags such as -m32"))
}

/// Whether `name` is an object-like macro for something other than itself.
fn expands(scan: &Scan, name: &str) -> bool {
    scan.object_macro(name).is_some_and(|body| body != name)
}

fn questions(scan: &Scan, names: &BTreeSet<String>) -> Vec<String> {
    let names = names.iter().map(|name| name.rsplit(' ').next().unwrap_or(name));
    // Only questions about macros are likely to fail, so they go where they can spoil no others.
    let (mut lines, mut risky) = (Vec::new(), Vec::new());
    for name in names.map(|name| scan.unalias(name)).collect::<BTreeSet<_>>() {
        let type_of = format!("__typeof__({name}) *{POINTER_TO}{name};");
        if expands(scan, name) {
            if scan.is_contained(name) && scan.object_macro(name) != Some("") {
                risky.extend([type_of, value_of(name)]);
            }
            continue;
        }
        if let Some(keyword) = scan.tags.get(name) {
            lines.push(format!("{keyword} {name} *heapwright_tag_{name};"));
        }
        match scan.roles.get(name) {
            Some(Role::Typedef) => lines.push(type_of),
            Some(Role::Enumerator) => lines.push(value_of(name)),
            // Inside a function, the address of a thread-local variable can be taken too.
            Some(Role::Object) => lines.push(format!(
                "{type_of} void *heapwright_use_{name}(void) {{ return (void *)&{name}; }}"
            )),
            None => {}
        }
    }
    [lines, risky].concat()
}

/// Three words: whether `name` is an integer constant, its bits, and whether it is negative.
fn value_of(name: &str) -> String {
    // The classes 1 to 4 are integers, characters, enums and booleans.
    let integer = format!("(__builtin_classify_type({name}) - 1u < 4)");
    let value = format!("__builtin_choose_expr({integer}, ({name}), 0)");
    let known = format!("__builtin_constant_p({value})");
    format!(
        "const unsigned long heapwright_value_{name}[] = {{ \
         {known} ? {integer} && sizeof({value}) <= 8 : 0, \
         {known} ? {value} : 0, {known} ? {value} < 0 : 0 }};"
    )
}

fn answer(name: &str, scan: &Scan, catalog: &Catalog, symbols: &Symbols) -> Option<Answer> {
    let name = scan.unalias(name);
    let value = |index| symbols.word(&format!("heapwright_value_{name}"), index);
    if value(0) == Some(1) {
        let bits = value(1)?;
        return Some(Answer::Constant(if value(2)? == 1 {
            (bits as i64).into()
        } else {
            bits.into()
        }));
    }
    let ty = catalog.pointed_to_by(&format!("{POINTER_TO}{name}"));
    if expands(scan, name) {
        return Some(match ty.filter(|_| value(0).is_none()) {
            Some(ty) => Answer::Type(ty),
            None => Answer::OtherMacro(scan.object_macro(name)?.into()),
        });
    }
    let Some(ty) = ty else {
        return scan.macros.contains_key(name).then_some(Answer::FunctionMacro);
    };
    if catalog.typedefs.contains_key(name) {
        let is_macro = scan.macros.contains_key(name) && scan.object_macro(name).is_none();
        return Some(if is_macro { Answer::FunctionMacro } else { Answer::Type(ty) });
    }
    let symbol = symbols.by_name.get(name);
    let defined = symbol.is_some_and(|symbol| !symbol.is_undefined());
    // A definition knows its parameters even where it is not a prototype.
    let function = catalog.functions.get(name).filter(|_| defined);
    Some(Answer::Object(Symbol {
        ty: function.map_or(ty, |function| function.ty),
        defined,
        is_static: symbol.is_some_and(|symbol| symbol.is_local()),
        thread_local: symbol.is_some_and(|symbol| symbol.kind() == SymbolKind::Tls),
        bits: symbols.word(name, 0).filter(|_| catalog.is_constant(ty)),
        origin: function.map(|function| function.origin.clone()),
    }))
}

struct Symbols<'a> {
    file: &'a object::File<'a>,
    by_name: BTreeMap<&'a str, object::Symbol<'a, 'a>>,
}

impl<'a> Symbols<'a> {
    fn of(file: &'a object::File<'a>) -> Self {
        let named = file.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol)));
        Symbols { file, by_name: named.collect() }
    }

    /// Eight bytes of a variable's initial value. Those past its end may be anything.
    fn word(&self, name: &str, index: usize) -> Option<u64> {
        let symbol = self.by_name.get(name)?;
        let data = self.file.section_by_index(symbol.section_index()?).ok()?.data().ok()?;
        // A section of zeros has no data.
        let bytes = data.iter().skip(symbol.address() as usize + 8 * index).take(8);
        Some(bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }

    fn exported(&self) -> BTreeSet<String> {
        let strong = |symbol: &object::Symbol| {
            symbol.is_global() && !symbol.is_weak() && symbol.section_index().is_some()
        };
        // Instrumentation has symbols of its own, which the linker merges.
        let users = |name: &str| !name.starts_with("heapwright_") && !name.starts_with("__");
        let exported = self.by_name.iter().filter(|(name, symbol)| users(name) && strong(symbol));
        exported.map(|(name, _)| name.to_string()).collect()
    }
}
