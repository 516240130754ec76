//! A reproducer in Java, for where it will be built: with paths from its own folder, and its command.

use std::path::{Path, PathBuf};

use heapwright_emit::shell_word;
use heapwright_emit_java::Reproducer;
use heapwright_emit_java::text::upper_camel;
use heapwright_jvm::JavaProgram;
use heapwright_toolchain::process::locate;

use super::Recipe;
use super::build::behaviour;
use crate::reproducer::{Case, relative, with_env};

const BOM: &[u8] = b"\xef\xbb\xbf";

pub fn text(recipe: Recipe, case: &Case, path: &Path, folder: &Path) -> String {
    let Recipe { program, spec, .. } = recipe;
    let (package, class) = (package(program), upper_camel(&spec.ops[case.op].name) + "Reproducer");
    let main = qualified(program, &class);
    let reproducer = Reproducer {
        spec,
        classes: &*program.classes,
        package: &package,
        class: &class,
        op: case.op,
        input: case.input,
        seconds: case.seconds(),
        story: &case.story,
    };
    reproducer.text(|opens| command(program, opens, &main, path, folder))
}

/// That of the sources, in which their classes can be named. A jar's may be sealed.
pub fn package(program: &JavaProgram) -> String {
    let compiled = Vec::from_iter(program.compiled.iter().flat_map(|compiled| &compiled.classes));
    let mut named = program.catalogue.named().iter();
    let own = named.find(|class| compiled.iter().any(|(name, _)| *name == class.name));
    own.map_or(String::new(), |class| class.package().replace('/', "."))
}

/// The full name of a class in that package.
pub fn qualified(program: &JavaProgram, class: &str) -> String {
    format!("{}.{class}", package(program)).trim_start_matches('.').into()
}

/// Compiles the file at `path` with the user's sources as they then are, and runs its class `main`.
pub fn command(
    program: &JavaProgram,
    opens: &[String],
    main: &str,
    path: &Path,
    folder: &Path,
) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let near = |path: &Path| relative(path, folder).display().to_string();
    let (built, compiled) = (format!("{stem}.classes"), program.compiled.as_ref());
    let is_given = |path: &&Path| compiled.is_none_or(|compiled| compiled.folder != **path);
    let paths =
        [built.clone()].into_iter().chain(program.classes.paths().filter(is_given).map(near));
    let classpath = ["-cp".into(), Vec::from_iter(paths).join(":")];
    let (mut steps, mut javac) =
        (Vec::new(), vec![tool(program, "javac"), "-d".into(), built.clone()]);
    javac.extend(classpath.clone());
    let texts =
        Vec::from_iter(program.sources.iter().map(|of| std::fs::read(of).unwrap_or_default()));
    let is_utf8 = texts.iter().all(|text| std::str::from_utf8(text).is_ok());
    javac.extend(["-encoding", if is_utf8 { "UTF-8" } else { "ISO-8859-1" }].map(String::from));
    // Other sources that those need are found beside them.
    let is_beside = |(_, from): &(String, Option<PathBuf>)| {
        from.as_ref().is_some_and(|from| !program.sources.contains(from))
    };
    if let Some(compiled) = compiled.filter(|compiled| compiled.classes.iter().any(is_beside)) {
        let roots = Vec::from_iter(compiled.roots.iter().map(|root| near(root)));
        javac.extend(["-sourcepath".into(), roots.join(":")]);
    }
    javac.push(format!("{stem}.java"));
    for (index, (source, text)) in program.sources.iter().zip(&texts).enumerate() {
        let mut source = near(source);
        // javac refuses a byte order mark.
        if text.starts_with(BOM) {
            let copy = format!("{built}/{index}/{}", source.rsplit('/').next().unwrap_or_default());
            let [from, to] = [&source, &copy].map(|path| shell_word(path));
            steps.push(format!("mkdir -p {built}/{index} && tail -c +4 {from} >{to}"));
            source = copy;
        }
        javac.push(source);
    }
    let java =
        [&[tool(program, "java")][..], &behaviour(program), opens, &classpath, &[main.into()]];
    let line =
        |words: &[String]| Vec::from_iter(words.iter().map(|word| shell_word(word))).join(" ");
    steps.extend([line(&javac), with_env(&program.env, line(&java.concat()))]);
    steps.join(" && ")
}

/// By its bare name, if that finds the one that ran the test.
fn tool(program: &JavaProgram, name: &str) -> String {
    let own = program.classes.jdk.home.join("bin").join(name);
    let is_usual =
        locate(name).and_then(|path| path.canonicalize().ok()) == own.canonicalize().ok();
    if is_usual { name.into() } else { own.display().to_string() }
}
