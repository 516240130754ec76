//! Which constructors and methods of a bare class are called, and why the others are not.

use heapwright_heap::Types;
use heapwright_jvm::{Catalogue, Class, Member, flags};
use heapwright_native::Error::Invalid;
use heapwright_shape::ir::{Method, MethodKind};
use heapwright_shape::{Diagnostic, Program};

use super::signature::{Erased, Signature};
use crate::Map;
use crate::error::Error;

const NEW: &str = "new";

pub struct Selection {
    /// Each with the name of its op.
    pub signatures: Vec<(String, Signature)>,
    /// Each method that is left out, as a person would write it, and why.
    pub omissions: Vec<(String, String)>,
    /// All that can be called is static, and none of it makes an object of the class.
    pub is_static: bool,
}

/// What a client could call. In a class that is not public, or `by_name`, that is all but what is private.
pub fn visible(
    catalogue: &mut Catalogue,
    class: &Class,
    by_name: bool,
) -> Result<Vec<Method>, Error> {
    let is_abstract = class.is(flags::ABSTRACT | flags::INTERFACE);
    let is_visible = |member: &Member| {
        let is_near = (by_name || !class.is(flags::PUBLIC))
            && !member.is(flags::PRIVATE)
            && class
                .methods
                .iter()
                .any(|own| own.name == member.name && own.descriptor == member.descriptor);
        (is_near || member.is(flags::PUBLIC)) && !(is_abstract && member.name == "<init>")
    };
    let mut methods = catalogue
        .methods_where(class, &is_visible)
        .map_err(|why| Invalid(Diagnostic::unplaced(why)))?;
    let object = catalogue.type_of("Ljava/lang/Object;");
    methods.retain(|method| method.owner != object || method.kind == MethodKind::Constructor);
    // The order in a class file is not part of a library's interface.
    methods.sort_by_cached_key(|of| (of.params.len(), of.name.clone(), of.descriptor.clone()));
    methods.sort_by_key(|method| method.kind != MethodKind::Constructor);
    Ok(methods)
}

pub fn plain_name(method: &Method) -> &str {
    if method.kind == MethodKind::Constructor { NEW } else { &method.name }
}

/// An overload has the types of its parameters in its name: `remove_int`, `remove_Object`.
fn op_name(method: &Method, all: &[Method], types: &Types) -> String {
    let name = plain_name(method);
    let is_overloaded = all.iter().filter(|other| plain_name(other) == name).count() > 1;
    let params = method.declared_params().iter().filter(|_| is_overloaded).map(|&ty| {
        let name = &types[types.pointee(ty).unwrap_or(ty)].name;
        format!("_{}", name.rsplit('.').next().unwrap_or(name).replace("[]", "Array"))
    });
    name.to_owned() + &params.collect::<String>()
}

/// Whether `--call` with this name means a method, whose op is `op`.
fn is_named(method: &Method, op: &str, name: &str, types: &Types) -> bool {
    let is_class = method.kind == MethodKind::Constructor
        && (name == "<init>" || types[method.owner].name.rsplit('.').next() == Some(name));
    is_class || plain_name(method) == name || op == name
}

/// What a client could call: each with the name of its op, and which of `names` mean it.
pub fn called_methods(
    catalogue: &mut Catalogue,
    class: &Class,
    names: &[String],
) -> Result<Vec<(Method, String, Vec<usize>)>, Error> {
    let (methods, types) = (visible(catalogue, class, !names.is_empty())?, catalogue.types());
    let each = |method: &Method| {
        let op = op_name(method, &methods, types);
        let meant =
            (0..names.len()).filter(|&at| is_named(method, &op, &names[at], types)).collect();
        (method.clone(), op, meant)
    };
    Ok(methods.iter().map(each).collect())
}

/// With no `names` it takes all that it can. Where those named make no structure, it adds a
/// constructor: the one without parameters, or else every one.
pub fn select(
    methods: &[Method],
    names: &[String],
    erased: Erased,
    types: &Types,
) -> Result<Selection, Error> {
    let class_name = &types[erased.class].name;
    let ops = Vec::from_iter(methods.iter().map(|method| op_name(method, methods, types)));
    let is_called = |at: usize, name: &str| is_named(&methods[at], &ops[at], name, types);
    let mut signatures = Vec::from_iter(methods.iter().map(|of| Signature::of(of, erased, types)));
    let is_static = methods.iter().all(|method| method.kind != MethodKind::Instance)
        && !signatures.iter().flatten().any(Signature::takes);
    for (signature, method) in signatures.iter_mut().zip(methods) {
        let is_main = method.name == "main" && method.descriptor == "([Ljava/lang/String;)V";
        if is_main && names.is_empty() {
            *signature = Err("it runs a whole program".into());
        } else if !is_static
            && signature.as_ref().is_ok_and(|of| !of.makes && !of.takes())
            && names.is_empty()
        {
            *signature = Err(format!("no `{class_name}` is taken or made"));
        }
    }
    let mut wanted = vec![names.is_empty(); methods.len()];
    for name in names {
        let found = Vec::from_iter((0..methods.len()).filter(|&at| is_called(at, name)));
        let Some(&first) = found.first() else {
            let message = format!("`{class_name}` has no method `{name}` that a client could call");
            let known = methods.iter().map(plain_name).chain(ops.iter().map(String::as_str));
            return Err(Invalid(Diagnostic::unplaced(message).suggest(name, known)).into());
        };
        if let Err(why) = &signatures[first]
            && found.iter().all(|&at| signatures[at].is_err())
        {
            return Err(Error::usage(format!("`{name}` cannot be called: {why}"), HELP));
        }
        found.into_iter().for_each(|at| wanted[at] = true);
    }
    let starts = |at: &usize| signatures[*at].as_ref().is_ok_and(Signature::starts);
    let mut starters = Vec::from_iter((0..methods.len()).filter(starts));
    if is_static {
        starters.into_iter().for_each(|at| wanted[at] = false);
    } else if starters.is_empty() {
        return Err(no_start(class_name, methods, &signatures, types));
    } else if !starters.iter().any(|&at| wanted[at]) {
        starters.truncate(if methods[starters[0]].params.is_empty() { 1 } else { usize::MAX });
        starters.into_iter().for_each(|at| wanted[at] = true);
    }
    let mut selection = Selection { signatures: Vec::new(), omissions: Vec::new(), is_static };
    for (at, (name, signature)) in ops.into_iter().zip(signatures).enumerate() {
        match signature {
            _ if !wanted[at] => {}
            Ok(signature) => selection.signatures.push((name, signature)),
            Err(why) => selection.omissions.push((methods[at].signature(types), why)),
        }
    }
    if selection.signatures.is_empty() {
        return Err(Error::usage(format!("`{class_name}` has no method that can be called"), HELP));
    }
    Ok(selection)
}

const HELP: &str = "`heapwright init` writes a shape file, whose ops can pass anything";

fn no_start(
    class: &str,
    methods: &[Method],
    signatures: &[Result<Signature, String>],
    types: &Types,
) -> Error {
    let mut all = methods.iter().zip(signatures);
    let why = all.find_map(|(method, signature)| {
        let why = signature.as_ref().err().filter(|_| method.kind == MethodKind::Constructor)?;
        Some(format!(": for `{}`, {why}", method.signature(types)))
    });
    let message = format!("no constructor or static method can make a first `{class}`");
    Error::usage(message + &why.unwrap_or_default(), HELP)
}

impl Selection {
    /// One note for each reason. Those that name a type are one reason.
    pub fn notes(&self) -> Vec<String> {
        let mut by_reason: Map<&str, Vec<String>> = Map::default();
        for (method, why) in &self.omissions {
            let reason =
                if why.starts_with("nothing says") { "nothing says what to pass" } else { why };
            by_reason.entry(reason).or_default().push(format!("`{method}`"));
        }
        let note = |(why, methods): (&str, Vec<String>)| {
            format!("left out, since {why}: {}", methods.join(", "))
        };
        by_reason.into_iter().map(note).collect()
    }
}

/// The one that says how many elements there are, by Java's convention.
pub fn measure(methods: &[Method]) -> Option<&Method> {
    let is_size = |of: &&Method| {
        of.kind == MethodKind::Instance && of.name == "size" && of.descriptor == "()I"
    };
    methods.iter().find(is_size)
}
