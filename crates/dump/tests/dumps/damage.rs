//! Files that are wrong, cut short or garbled get a message, and never a panic.

use heapwright_dump::Error;

use crate::stopped::Stopped;

#[test]
fn each_wrong_file_is_named_with_its_remedy() {
    let stopped = Stopped::plain();
    stopped.run(
        "gcc -g -O1 program.c -o other && strip program -o stripped && head -c 300000 core > short \
         && gzip -1 < short > core.gz && : > empty",
    );
    for (heap, exe, cause, remedy) in [
        ("core", "other", "wrong executable", "name that very build with --exe"),
        ("core", "stripped", "has no debug information", "build it with -g"),
        ("core", "program.c", "not a whole 64-bit ELF program", "name the program itself"),
        ("short", "program", "truncated", "ulimit -c"),
        ("program", "program", "not a core", "--exe"),
        ("core.gz", "program", "compressed", "unpack"),
        ("empty", "program", "it is empty", ""),
    ] {
        let Err(Error::Input(error)) = stopped.try_open(heap, exe, None) else {
            panic!("{heap} {exe}")
        };
        assert!(error.message.contains(cause), "{error:?}");
        assert!(error.help.unwrap_or_default().contains(remedy), "{heap} {exe}");
    }
}

/// `HEAPWRIGHT_FUZZ` sets the number of rounds.
#[test]
fn garbled_cores_and_programs_are_survived() {
    use std::os::unix::fs::FileExt;
    let rounds = std::env::var("HEAPWRIGHT_FUZZ").map_or(40, |rounds| rounds.parse().unwrap());
    let stopped = Stopped::by("gcc -g3 -O1 program.c -o program");
    let (mut seed, mut opened) = (1u64, 0);
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % below
    };
    for name in ["core", "program"] {
        let bytes = std::fs::read(stopped.path(name)).unwrap();
        let file = std::fs::File::options().write(true).open(stopped.path(name)).unwrap();
        // Most of a core is zeros that nothing reads.
        let words = bytes.chunks_exact(8).enumerate().filter(|(_, word)| *word != [0; 8]);
        let used: Vec<usize> = words.map(|(index, _)| index * 8).collect();
        for _ in 0..rounds {
            let near =
                |at: usize| if at.is_multiple_of(4) { 400.min(used.len()) } else { used.len() };
            let places: Vec<usize> = (1..12).map(|at| used[random(near(at))] + random(8)).collect();
            for &at in &places {
                file.write_all_at(&[[0, 255, random(256) as u8][random(3)]], at as u64).unwrap();
            }
            if let Ok(mut read) = stopped.try_open("core", "program", None) {
                let roots = read.reader.roots(&read.dump, &[]).unwrap();
                read.reader.cut(&read.dump, &roots);
                opened += usize::from(read.reader.evaluate(&read.dump, "t->width + WIDTH").is_ok());
            }
            places.iter().for_each(|&at| file.write_all_at(&bytes[at..=at], at as u64).unwrap());
        }
    }
    assert!(opened > 0, "the damage was too heavy to test anything");
}
