//! Trying out a use of a function-like macro, which has no type until it is expanded.

use std::collections::BTreeMap;

use heapwright_heap::Types;
use heapwright_shape::MacroArg;

use crate::compiler::{Compiler, Job};
use crate::dwarf::{Catalog, NodeId};
use crate::preprocess::Inputs;
use crate::unit::Unit;
use crate::{elf, messages, probe};
use heapwright_toolchain::Error;

const RESULT: &str = "heapwright_result";

/// C text that uses a macro.
pub struct Trial {
    text: String,
    value: bool,
}

impl Trial {
    pub fn new(name: &str, args: &[MacroArg], value: bool, types: &Types) -> Trial {
        let (mut declared, mut words) = (BTreeMap::new(), Vec::new());
        for arg in args {
            words.push(match arg {
                MacroArg::Word(text) | MacroArg::Variable(text, _) => text.clone(),
                MacroArg::AddressOf(variable, _) => format!("&{variable}"),
            });
            if let MacroArg::Variable(variable, ty) | MacroArg::AddressOf(variable, ty) = arg {
                declared.insert(variable.as_str(), types[*ty].spelling.as_str());
            }
        }
        let (mut aliases, mut variables) = (String::new(), String::new());
        for (variable, spelling) in &declared {
            // A variable may hide a typedef: `node *node`. Aliases show in messages, so are rare.
            let mut names = spelling.split(|c: char| !c.is_alphanumeric() && c != '_');
            if names.any(|name| declared.contains_key(name)) {
                aliases += &format!("typedef {spelling} heapwright_for_{variable};\n");
                variables += &format!("heapwright_for_{variable} {variable};\n");
            } else {
                variables += &format!("{spelling} {variable};\n");
            }
        }
        let call = format!("{name}({})", words.join(", "));
        // The comma turns an array into a pointer, as any use of the value would.
        let statement =
            if value { format!("__typeof__(((void)0, {call})) *{RESULT}") } else { call };
        // A macro that calls what the unit does not declare belongs in another unit.
        let text = format!(
            "#pragma GCC diagnostic error \"-Wimplicit-function-declaration\"\n\
             {aliases}void heapwright_trial(void) {{\n{variables}{statement};\n}}\n"
        );
        Trial { text, value }
    }

    /// Compiles it after `unit`, and gives the type of its value if that is wanted.
    pub fn run(
        &self,
        compiler: &Compiler,
        unit: &Unit,
        inputs: &Inputs,
    ) -> Result<Option<(Catalog, NodeId)>, Error> {
        let mut flags = probe::flags(compiler, unit);
        flags.extend((!self.value).then(|| "-fsyntax-only".into()));
        let text = unit.text() + &self.text;
        let object =
            compiler.build(Job { name: probe::FILE, text: &text, flags: &flags }, inputs)?;
        if !self.value {
            return Ok(None);
        }
        let bytes = elf::read(&object)?;
        let catalog = Catalog::of_object(&elf::parse(&bytes, &object)?);
        let catalog = catalog.map_err(|cause| elf::unreadable(&object, cause))?;
        match catalog.pointed_to_by(RESULT) {
            Some(ty) => Ok(Some((catalog, ty))),
            None => Err(elf::unreadable(&object, "the macro's value is not described")),
        }
    }
}

/// The compiler's reasons for rejecting a trial, without places in text that the user never saw.
pub fn reasons(error: &Error) -> String {
    let mut causes = match error {
        Error::Compile { output, .. } => messages::causes(output),
        _ => Vec::new(),
    };
    causes.dedup();
    causes.truncate(3);
    if causes.is_empty() { error.to_string() } else { causes.join("\n") }
}
