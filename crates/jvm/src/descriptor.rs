//! Descriptors, as class files spell types: `I`, `[Ljava/lang/Object;`, `(IJ)V`.

/// Each primitive's letter, name and size in bytes.
pub const PRIMITIVES: [(&str, &str, u64); 8] = [
    ("Z", "boolean", 1),
    ("B", "byte", 1),
    ("C", "char", 2),
    ("S", "short", 2),
    ("I", "int", 4),
    ("J", "long", 8),
    ("F", "float", 4),
    ("D", "double", 8),
];

/// The descriptors of a method's parameters, and that of its result.
pub fn signature(method: &str) -> (Vec<&str>, &str) {
    let (mut rest, result) = method.trim_start_matches('(').split_once(')').unwrap_or(("", "V"));
    let mut params = Vec::new();
    while let Some(start) = rest.find(|letter| letter != '[') {
        let last = if rest[start..].starts_with('L') { rest.find(';') } else { Some(start) };
        let Some((param, others)) = last.and_then(|last| rest.split_at_checked(last + 1)) else {
            break;
        };
        params.push(param);
        rest = others;
    }
    (params, result)
}

/// The internal name of a class, unless this is an array or a primitive.
pub fn class_name(descriptor: &str) -> Option<&str> {
    descriptor.strip_prefix('L')?.strip_suffix(';')
}

/// The descriptor for an internal name, which for an array is one already.
pub fn of_class(name: &str) -> String {
    if name.starts_with('[') { name.into() } else { format!("L{name};") }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_signature_splits_at_each_type() {
        let (params, result) = super::signature("(I[[JLa/L;[La/B;Z)[I");
        assert_eq!((params, result), (vec!["I", "[[J", "La/L;", "[La/B;", "Z"], "[I"));
    }
}
