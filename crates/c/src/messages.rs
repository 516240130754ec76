//! Reading what gcc and clang print, and trimming it to what concerns the user.

use heapwright_toolchain::Error;

/// The file and line of a message such as `list.c:3:7: error: …`.
fn error_location(line: &str) -> Option<(&str, usize)> {
    let (place, _) = line.split_once(": error: ").or_else(|| line.split_once(": fatal error: "))?;
    let (rest, last) = place.rsplit_once(':')?;
    let last = last.parse().ok()?;
    let with_column = rest.rsplit_once(':').and_then(|(file, n)| Some((file, n.parse().ok()?)));
    Some(with_column.unwrap_or((rest, last)))
}

/// The file and line of each error, in order.
pub fn errors(output: &str) -> impl Iterator<Item = (&str, usize)> {
    output.lines().filter_map(error_location)
}

/// What each error says, without its place.
pub fn causes(output: &str) -> Vec<&str> {
    let lines = output.lines().filter(|line| error_location(line).is_some());
    lines.filter_map(|line| Some(line.split_once("error: ")?.1)).collect()
}

/// The error for text called `name`. It blames the file in which the compiler first stumbled.
pub fn rejected(name: &str, output: String) -> Error {
    let file = errors(&output).next().map_or(name, |(file, _)| file);
    let file = file.rsplit('/').next().unwrap_or(file);
    Error::Compile { summary: format!("{file} does not compile"), output }
}

/// Drops the lines that say that the user's file was included from our file `name`.
pub fn without_scaffolding(error: Error, name: &str) -> Error {
    let Error::Compile { summary, output } = error else { return error };
    let mut kept = String::new();
    for line in output.lines() {
        let from = line.trim_start().trim_start_matches("In file included ").strip_prefix("from ");
        if from.and_then(|from| from.strip_prefix(name)).is_some_and(|rest| rest.starts_with(':')) {
            // gcc lists the outermost file last, after a comma.
            if kept.ends_with(",\n") {
                kept.replace_range(kept.len() - 2.., ":\n");
            }
        } else {
            kept.extend([line, "\n"]);
        }
    }
    Error::Compile { summary, output: kept }
}
