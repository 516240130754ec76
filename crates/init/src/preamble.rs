//! What goes around predicates that come from elsewhere: the sources above, and plain ops below.

use std::path::Path;

use heapwright_c::{CProgram, Compiler, Error, Function, Options, Outline};
use heapwright_shape::Spec;
use heapwright_shape::ir::Ty;

use crate::code::Code;
use crate::document::block;
use crate::names::{Names, is_plain};
use crate::role::Role;
use crate::sources::Sources;
use crate::{unplaced, unusable};

pub struct Preamble {
    sources: Sources,
    language: Language,
}

enum Language {
    C(Options),
    Java(heapwright_jvm::Options),
}

/// The predicate that ops are to keep, with its types by name.
struct Invariant<'a> {
    name: &'a str,
    root: &'a str,
    /// The pointers in the sequence that it returns, if it does.
    node: Option<&'a str>,
}

impl Preamble {
    /// `source` is a path or a `<header.h>`. Paths start from `folder`, which must exist.
    pub fn new(source: &str, folder: &Path, options: &Options) -> Result<Preamble, Error> {
        let sources = Sources::new(source, folder, options)?;
        let language = Language::C(Options { cflags: Vec::new(), ..options.clone() });
        Ok(Preamble { sources, language })
    }

    /// `subject` is a `.java` file or the name of a class.
    pub fn java(
        subject: &str,
        folder: &Path,
        options: &heapwright_jvm::Options,
    ) -> Result<Preamble, Error> {
        let sources = Sources::java(subject, folder, options)?;
        let options = heapwright_jvm::Options { classpath: Vec::new(), ..options.clone() };
        Ok(Preamble { sources, language: Language::Java(options) })
    }

    pub fn declarations(&self) -> &str {
        &self.sources.declarations
    }

    /// An op that keeps the predicate `name`, for each public function whose use is plain from its
    /// signature. It is an error if the predicates do not fit the source.
    pub fn ops(&self, predicates: &str, name: &str) -> Result<String, Error> {
        let path = self.sources.folder.join("learned.shape");
        let text = format!("{}{predicates}", self.declarations());
        let options = match &self.language {
            Language::C(options) => options,
            Language::Java(options) => return crate::java::ops(&path, &text, name, options),
        };
        let compiler = Compiler::find(options)?;
        let parsed = heapwright_shape::load_text(&path, &text).map_err(unusable)?;
        let build = parsed.build();
        let mut program =
            CProgram::open_with(compiler.clone(), &build, options).map_err(unplaced)?;
        let spec = parsed.check(&mut program).map_err(unusable)?;
        let Some(invariant) = Invariant::of(&spec, name) else { return Ok(String::new()) };
        let outline = Outline::read(compiler, &build, options).map_err(unplaced)?;
        let code = Code::new(&outline);
        let public =
            code.functions().filter(|function| !function.private && is_plain(&function.name));
        let defined = public.filter(|function| function.body.is_some() || code.is_interface);
        Ok(defined
            .filter_map(|function| invariant.op(&code, function))
            .map(|op| format!("\n{op}"))
            .collect())
    }
}

impl<'a> Invariant<'a> {
    fn of(spec: &'a Spec, name: &'a str) -> Option<Invariant<'a>> {
        let pred = spec.preds.iter().find(|pred| pred.name == name)?;
        let [root] = pred.body.roots.as_deref()? else { return None };
        let node = match &pred.result {
            Ty::Seq(element) => match **element {
                Ty::Ptr(node) => Some(&*spec.schema.types[node].name),
                _ => None,
            },
            _ => None,
        };
        Some(Invariant { name, root: &spec.schema.types[root.ty].name, node })
    }

    fn op(&self, code: &Code, function: &Function) -> Option<String> {
        let (types, pred) = (code.types, self.name);
        let (first, others) = function.params.split_first()?;
        let is_node =
            |ty| types.pointee(ty).is_some_and(|node| Some(&*types[node].name) == self.node);
        let role = Role::of(&function.name, self.root.trim_start_matches('*'));
        // Without a header, a function that changes the structure gives its new root.
        let gives_root = is_node(first.ty) && function.result == first.ty && !role.only_reads();
        let hands_out =
            role == Role::Remove && !gives_root && types.pointee(function.result).is_some();
        let is_unclear = matches!(role, Role::Create | Role::Destroy | Role::Copy | Role::Unknown);
        if types[first.ty].name != self.root || function.variadic || is_unclear || hands_out {
            return None;
        }
        let mut names = Names::without([pred, "result", "after", &function.name]);
        let root = names.variable(first.name.as_deref(), "root");
        let (mut params, mut args) = (vec![format!("{root}: {}", self.root)], vec![root.clone()]);
        let needs_node =
            others.is_empty() && matches!(role, Role::Remove | Role::Peek) && self.node.is_some();
        let mut lines = vec![if needs_node {
            format!("check len({pred}({root})) > 0;")
        } else {
            format!("{pred}({root});")
        }];
        let mut spares = Vec::new();
        for param in others {
            let name = names.variable(param.name.as_deref(), "x");
            if code.is_int(param.ty) {
                params.push(format!("{name}: int"));
            } else if is_node(param.ty) && role == Role::Insert && spares.is_empty() {
                params.push(format!("{name}: {}", types[param.ty].name));
                lines.push(format!("own {name};"));
                spares.push(format!("if !({name} in after) {{ own {name}; }}"));
            } else {
                return None;
            }
            args.push(name);
        }
        let (binding, kept) = if gives_root { ("let result = ", "result") } else { ("", &*root) };
        lines.push(format!("{binding}call {}({});", function.name, args.join(", ")));
        lines.push(format!(
            "{}{pred}({kept});",
            if spares.is_empty() { "" } else { "let after = " }
        ));
        Some(block(
            &format!("op {}({})", function.name, params.join(", ")),
            &[lines, spares].concat(),
        ))
    }
}
