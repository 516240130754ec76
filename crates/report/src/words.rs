//! Numbers, times and lists as people read them.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// `1,234,567`; past 27 digits, `1.23e45`.
pub fn number(count: impl Display) -> String {
    let digits = count.to_string();
    if digits.len() > 27 {
        return format!("{}.{}e{}", &digits[..1], &digits[1..3], digits.len() - 1);
    }
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// `1 case`, `2,000 cases`.
pub fn counted(count: impl Display, noun: &str) -> String {
    let count = number(count);
    match () {
        _ if count == "1" => format!("1 {noun}"),
        _ if noun.ends_with("ch") || noun.ends_with('s') => format!("{count} {noun}es"),
        _ => format!("{count} {noun}s"),
    }
}

/// A length of time to one or two digits.
pub fn duration(seconds: f64) -> String {
    const YEAR: f64 = 365.0 * 86400.0;
    let units = [(YEAR, "year"), (86400.0, "day"), (3600.0, "hour"), (60.0, "minute")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| seconds >= 2.0 * length).unwrap_or((1.0, "second"));
    if seconds > 1e6 * YEAR {
        return "more than a million years".into();
    }
    format!("about {}", counted((seconds / length).round().max(1.0) as u64, unit))
}

/// `a`, `a and b`, `a, b and c`.
pub fn list<S: AsRef<str>>(items: &[S]) -> String {
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// `size 0`, `sizes 0, 2 and 5 to 9`. The sizes ascend.
pub fn sizes(sizes: &[u32]) -> String {
    let runs = sizes.chunk_by(|a, b| a + 1 == *b).flat_map(|run| match run {
        [first, _, .., last] => vec![format!("{first} to {last}")],
        _ => run.iter().map(u32::to_string).collect(),
    });
    format!("size{} {}", if sizes.len() == 1 { "" } else { "s" }, list(&runs.collect::<Vec<_>>()))
}

/// A path without detours, and from the current folder if it lies below that.
pub fn nearby(path: &Path) -> PathBuf {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let here = std::env::current_dir().ok().filter(|here| here.parent().is_some());
    here.and_then(|here| Some(path.strip_prefix(here).ok()?.into())).unwrap_or(path)
}

/// What a proof has taken for granted, a clause to a line.
pub fn assuming(assumed: &[String]) -> String {
    format!("assuming that\n  {}", assumed.join("\n  "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_times_and_sizes_read_well() {
        assert_eq!(number(1234567), "1,234,567");
        assert_eq!(number(u128::MAX), "3.40e38");
        assert_eq!(counted(1, "case"), "1 case");
        assert_eq!(counted(0, "branch"), "0 branches");
        assert_eq!(duration(100.0), "about 100 seconds");
        assert_eq!(duration(3.0 * 86400.0), "about 3 days");
        assert_eq!(duration(f64::INFINITY), "more than a million years");
        assert_eq!(sizes(&[0]), "size 0");
        assert_eq!(sizes(&[0, 1, 3, 5, 6, 7]), "sizes 0, 1, 3 and 5 to 7");
    }
}
