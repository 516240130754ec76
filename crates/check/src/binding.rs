//! Gives each parameter of a predicate its value: from `--root`, or from the variables that fit.

use heapwright_dump::objects::Objects;
use heapwright_dump::{Argument, Dump, Home, Reader, Refusal, Variable};
use heapwright_heap::{Boxed, Kind, Root, TypeId, Types};
use heapwright_report::words::{counted, list};
use heapwright_shape::Diagnostic;
use heapwright_shape::ir::Pred;

/// How deeply a variable's members are searched, and how many of those may be pointers.
const MAX_NESTING: usize = 4;
const MAX_POINTERS: usize = 1;

/// Each set of arguments to check.
pub fn bind(
    reader: &mut Reader,
    dump: &Dump,
    pred: &Pred,
    texts: &[String],
) -> Result<Vec<Vec<Argument>>, Refusal> {
    let params = pred.body.roots.as_deref().ok_or_else(|| {
        Diagnostic::error(
            pred.span,
            format!("`{}` takes a collection or a record, which no root can give", pred.name),
        )
        .help("call it from a predicate that takes pointers and integers, and check that")
    })?;
    if texts.is_empty() {
        return search(reader, dump, pred, params);
    }
    if texts.len() != params.len() {
        let (wanted, given) = (counted(params.len(), "argument"), texts.len());
        let message = format!("`{}` takes {wanted}, but there are {given} of --root", pred.name);
        return Err(Diagnostic::unplaced(message).help(usage(reader.types(), params)).into());
    }
    let mut arguments = Vec::new();
    for (text, param) in texts.iter().zip(params) {
        let mut argument = reader.evaluate(dump, text)?;
        if let Some(objects) = dump.memory().objects() {
            let value = converted(reader.types(), objects, &argument, param.ty);
            argument.value = value.ok_or_else(|| misfit(reader.types(), &argument, pred, param))?;
        } else if !fits(reader.types(), &argument, param.ty) {
            return Err(misfit(reader.types(), &argument, pred, param).into());
        }
        arguments.push(argument);
    }
    Ok(vec![arguments])
}

fn usage(types: &Types, params: &[Root]) -> String {
    let each = params.iter().map(|param| format!("`{}: {}`", param.name, spelled(types, param.ty)));
    format!("give a --root for {}", list(&each.collect::<Vec<_>>()))
}

fn spelled(types: &Types, ty: TypeId) -> &str {
    if ty == Types::LONG_LONG { "int" } else { &types[ty].name }
}

/// A number may stand for an address, and a `void *` for any pointer.
fn fits(types: &Types, given: &Argument, wanted: TypeId) -> bool {
    match (types.pointee(given.root.ty), types.pointee(wanted)) {
        (Some(given), Some(wanted)) => {
            [given, wanted].contains(&Types::VOID)
                || types.holds(given, 0, wanted)
                || types[given].name == types[wanted].name
        }
        (None, Some(_)) => given.value == 0 || given.value >= 1 << 16,
        (given, None) => given.is_none(),
    }
}

/// The value that Java would pass for a parameter, boxed or unboxed if need be.
fn converted(
    types: &Types,
    objects: &dyn Objects,
    given: &Argument,
    wanted: TypeId,
) -> Option<i128> {
    match (types.pointee(given.root.ty), types.pointee(wanted)) {
        (Some(class), Some(wanted)) => (given.value == 0
            || objects.extends(types, class, wanted) != Some(false))
        .then_some(given.value),
        (Some(_), None) => Some(Boxed::number_of(objects.boxed(given.value as u64)?.word())?.1),
        (None, Some(wanted)) => {
            let kind =
                types.boxes(wanted).filter(|&kind| types.box_range(kind).contains(&given.value))?;
            Some(objects.word(&Boxed::Number(kind, given.value)).into())
        }
        (None, None) => Some(given.value),
    }
}

fn misfit(
    types: &Types,
    Argument { root, .. }: &Argument,
    pred: &Pred,
    param: &Root,
) -> Diagnostic {
    let (given, wanted) = (&types[root.ty].name, spelled(types, param.ty));
    let message = format!(
        "the root `{}` is a `{given}`, but `{}` takes `{}: {wanted}`",
        root.name, pred.name, param.name
    );
    let help = match root.name.strip_prefix('&') {
        _ if types.is_java() => {
            "without --root, every instance of the class in a dump is checked".into()
        }
        Some(value) if types.pointee(root.ty) == Some(param.ty) => {
            format!("did you mean `{value}`?")
        }
        _ if types.pointee(param.ty) == Some(root.ty) => format!("did you mean `&{}`?", root.name),
        _ => format!("if that is meant, cast it: `({}){}`", types[param.ty].spelling, root.name),
    };
    Diagnostic::unplaced(message).help(help)
}

fn search(
    reader: &mut Reader,
    dump: &Dump,
    pred: &Pred,
    params: &[Root],
) -> Result<Vec<Vec<Argument>>, Refusal> {
    let variables = reader.variables(dump);
    let mut named = |param: &Root| {
        let variable = variables.iter().find(|v| v.name == param.name && v.is_innermost())?;
        let argument = reader.value_of(dump, variable).ok()?;
        // One pointer is looked for everywhere, so that every structure of its kind is checked.
        let is_enough = variable.home == Home::Root
            || (params.len() > 1 && fits(reader.types(), &argument, param.ty));
        is_enough.then_some(argument)
    };
    let by_name: Vec<Option<Argument>> = params.iter().map(&mut named).collect();
    let mut arguments = Vec::new();
    for (param, named) in params.iter().zip(by_name) {
        let mut found = match named {
            Some(argument) => vec![argument],
            None => by_type(reader, dump, &variables, param.ty)?,
        };
        if params.len() == 1 && !found.is_empty() {
            return Ok(found.into_iter().map(|argument| vec![argument]).collect());
        } else if found.len() != 1 {
            let names: Vec<_> = found.iter().map(|one| format!("`{}`", one.root.name)).collect();
            let which = if names.is_empty() {
                "no variable fits".into()
            } else {
                format!("{} all fit", list(&names))
            };
            let message = format!(
                "in {}, {which} the parameter `{}` of `{}`",
                dump.name, param.name, pred.name
            );
            return Err(Diagnostic::unplaced(message).help(usage(reader.types(), params)).into());
        }
        arguments.append(&mut found);
    }
    Ok(vec![arguments])
}

/// The distinct values of type `wanted`. Locals may not be initialised yet, so they come after
/// globals and parameters; and what lies behind another pointer comes after both.
fn by_type(
    reader: &mut Reader,
    dump: &Dump,
    variables: &[Variable],
    wanted: TypeId,
) -> Result<Vec<Argument>, Refusal> {
    let mut places = Vec::new();
    for variable in variables {
        let is_local = matches!(variable.home, Home::Frame { is_parameter, .. } if !(is_parameter && variable.is_innermost()));
        for (steps, pointers) in members(reader.types(), variable.ty, wanted, 0, 0) {
            places.push(((pointers, is_local), variable, steps));
        }
    }
    places.sort_by_key(|place| place.0);
    let (mut null, mut refusal) = (None, None);
    for tier in places.chunk_by(|a, b| a.0 == b.0) {
        let mut found: Vec<Argument> = Vec::new();
        for (_, variable, steps) in tier {
            match reader.member_of(dump, variable, steps) {
                Ok(argument) if argument.value == 0 => null = null.or(Some(argument)),
                Ok(argument) if found.iter().all(|known| known.value != argument.value) => {
                    found.push(argument)
                }
                Ok(_) => {}
                Err(why) => refusal = refusal.or(Some(why)),
            }
        }
        if !found.is_empty() {
            return Ok(found);
        }
    }
    refusal.map_or(Ok(null.into_iter().collect()), Err)
}

/// The names that lead from a `ty` to a `wanted` or to its target, and how many pointers lie between.
fn members(
    types: &Types,
    ty: TypeId,
    wanted: TypeId,
    depth: usize,
    pointers: usize,
) -> Vec<(Vec<String>, usize)> {
    let target =
        types.pointee(wanted).filter(|&target| matches!(types[target].kind, Kind::Record { .. }));
    let is_subclass =
        types.pointee(ty).zip(target).is_some_and(|(sub, sup)| types.extends(sub, sup));
    if types.pointee(wanted).is_some() && (ty == wanted || Some(ty) == target || is_subclass) {
        return vec![(Vec::new(), pointers)];
    }
    let (record, pointers) =
        types.pointee(ty).map_or((ty, pointers), |record| (record, pointers + 1));
    if depth == MAX_NESTING
        || pointers > MAX_POINTERS
        || matches!(types[record].kind, Kind::Record { union: true, .. })
    {
        return Vec::new();
    }
    let within = |field: &heapwright_heap::Field| {
        let mut found = members(types, field.ty, wanted, depth + 1, pointers);
        found.iter_mut().for_each(|(steps, _)| steps.insert(0, field.name.clone()));
        found
    };
    types.fields(record).iter().flat_map(within).collect()
}
