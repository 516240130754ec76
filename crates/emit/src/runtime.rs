//! The C that generated code stands on, joined into one text without `#include`s of its own files.

const FILES: [(&str, &str); 15] = [
    ("base.h", include_str!("../runtime/base.h")),
    ("integers.h", include_str!("../runtime/integers.h")),
    ("places.h", include_str!("../runtime/places.h")),
    ("sets.h", include_str!("../runtime/sets.h")),
    ("walk.h", include_str!("../runtime/walk.h")),
    ("lists.h", include_str!("../runtime/lists.h")),
    ("calls.h", include_str!("../runtime/calls.h")),
    ("footprint.h", include_str!("../runtime/footprint.h")),
    ("reach.h", include_str!("../runtime/reach.h")),
    ("text.h", include_str!("../runtime/text.h")),
    ("system.h", include_str!("../runtime/system.h")),
    ("blocks.h", include_str!("../runtime/blocks.h")),
    ("leaks.h", include_str!("../runtime/leaks.h")),
    ("hooks.h", include_str!("../runtime/hooks.h")),
    ("replay.h", include_str!("../runtime/replay.h")),
];

/// Joins runtime files.
pub struct Amalgam<'a> {
    /// Further files, by name. They take the place of any with the same name.
    more: &'a [(&'a str, &'a str)],
    /// Keep what is marked `#ifdef HW_HARNESS`.
    harness: bool,
    done: Vec<&'a str>,
    pub text: String,
}

impl<'a> Amalgam<'a> {
    pub fn standalone() -> Self {
        Amalgam { more: &[], harness: false, done: Vec::new(), text: String::new() }
    }

    pub fn with(more: &'a [(&'a str, &'a str)]) -> Self {
        Amalgam { more, ..Amalgam::standalone() }
    }

    pub fn for_harness(more: &'a [(&'a str, &'a str)]) -> Self {
        Amalgam { more, harness: true, ..Amalgam::standalone() }
    }

    /// Appends a file, and first those that it includes, unless they are there already.
    pub fn add(&mut self, name: &str) -> &mut Self {
        let file = self.more.iter().chain(&FILES).find(|(known, _)| *known == name);
        let Some(&(name, source)) = file.filter(|(name, _)| !self.done.contains(name)) else {
            return self;
        };
        self.done.push(name);
        let (mut own, mut conditional) = (String::from("\n"), false);
        for line in source.lines().filter(|&line| line != "#pragma once") {
            if let Some(included) = line.strip_prefix("#include \"") {
                self.add(included.trim_end_matches('"'));
            } else if line.starts_with("#define _GNU_SOURCE") {
                self.text.insert_str(0, &format!("{line}\n"));
            } else if line == "#ifdef HW_HARNESS" || conditional && line == "#endif" {
                conditional = !conditional;
            } else if self.harness || !conditional {
                own += line;
                own.push('\n');
            }
        }
        self.text += &own;
        self
    }
}
