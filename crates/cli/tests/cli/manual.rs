//! What the README and the manual show a command printing is what it prints, and their links lead somewhere.

use std::fs;
use std::path::PathBuf;

use crate::project::Project;
use crate::sandbox::repository;

fn pages() -> Vec<(PathBuf, String)> {
    let manual =
        fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths =
        manual.chain(["README.md", "examples/README.md"].map(|name| repository().join(name)));
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// A line `...` stands for any lines. Addresses depend on the C library, so lines with one are skipped.
#[test]
fn console_blocks_show_real_output() {
    let project = Project::empty();
    project.run("cp -r \"$EXAMPLES\" examples").exits(0);
    let mut commands = 0;
    for (_, text) in pages() {
        let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
        for step in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
            let mut lines = step.lines();
            let ran = project.run(lines.next().unwrap());
            lines
                .filter(|line| *line != "..." && !line.contains("0x"))
                .fold(ran, |ran, line| ran.says(line));
            commands += 1;
        }
    }
    assert!(commands > 5);
}

#[test]
fn links_lead_to_files() {
    for (path, text) in pages() {
        let prose: String = text.split('`').step_by(2).collect();
        for link in prose.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap()) {
            let is_there =
                link.starts_with("https://") || path.parent().unwrap().join(link).exists();
            assert!(is_there, "{} links to {link}", path.display());
        }
    }
}
