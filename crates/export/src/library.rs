//! Picks from a target's file of functions those that an export uses.

use crate::names::words;

/// Paragraphs, each defining one function in terms of earlier ones. The first is a heading.
pub struct Library {
    pub text: &'static str,
    /// What follows a function's name where it is defined.
    pub after_name: &'static str,
}

impl Library {
    fn entries(&self) -> Vec<(&'static str, &'static str)> {
        let name = |paragraph: &'static str| {
            let line = paragraph.lines().find(|line| !line.starts_with(['/', ';']))?;
            let before = line.split(self.after_name).next()?;
            words(before.strip_suffix("<t>").unwrap_or(before)).last()
        };
        let paragraphs = self.text.split("\n\n").skip(1).map(str::trim_end);
        paragraphs.filter_map(|paragraph| Some((name(paragraph)?, paragraph))).collect()
    }

    pub fn names(&self) -> Vec<&'static str> {
        self.entries().into_iter().map(|(name, _)| name).collect()
    }

    /// The definitions of these functions, and of those that they use.
    pub fn definitions<'a>(&self, wanted: impl IntoIterator<Item = &'a str>) -> Vec<&'static str> {
        let mut wanted = Vec::from_iter(wanted);
        let mut chosen = Vec::new();
        for (name, paragraph) in self.entries().into_iter().rev() {
            if wanted.contains(&name) {
                wanted.extend(words(paragraph));
                chosen.push(paragraph);
            }
        }
        chosen.reverse();
        chosen
    }
}
