//! A damaged class file is refused, or runs as far as the machine can take it. Nothing panics.

use std::path::Path;
use std::sync::Arc;

use heapwright_bytecode::MachinePure;
use heapwright_heap::Instance;
use heapwright_jvm::JavaProgram;
use heapwright_shape::PureFunctions;

const SOURCE: &str = "class Sum {
    Sum next;
    static int run(int n) {
        int[] squares = new int[n];
        long total = 0;
        for (int i = 0; i < n; i++) total += squares[i] = i * i;
        try { return new Sum().next.hashCode(); } catch (NullPointerException expected) {}
        switch (n) { case 1: return -1; case 2: return -2; default: return (int) total; }
    }
}";

fn run(folder: &Path, declaration: &str) -> Option<(JavaProgram, Result<i128, String>)> {
    let text = format!("{declaration} pure run; pred p(n: int) {{ check run(n) > 0; }}");
    let parsed = heapwright_shape::load_text(&folder.join("sum.shape"), &text).unwrap();
    let mut java = JavaProgram::open(&parsed.build(), &Default::default()).ok()?;
    let mut spec = parsed.check(&mut java.catalogue).ok()?;
    spec.program = Some(Arc::new(heapwright_bytecode::program(&java, &spec)));
    let result = MachinePure(&spec).call(0, &Instance { args: vec![4], ..Instance::default() });
    Some((java, result))
}

/// `HEAPWRIGHT_FUZZ` sets the number of rounds.
#[test]
fn garbled_classes_are_survived() {
    let rounds = std::env::var("HEAPWRIGHT_FUZZ").map_or(150, |rounds| rounds.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("Sum.java"), SOURCE).unwrap();
    let (java, sound) = run(folder.path(), "source \"Sum.java\";").unwrap();
    assert_eq!(sound, Ok(14));
    let (whole, mut seed) = (java.catalogue.named()[0].bytes.clone(), 1u64);
    let mut random = |below: usize| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) as usize % below
    };
    let mut outcomes = [0; 3];
    for round in 0..rounds {
        // The constants come first, and the code last.
        let (mut bytes, start) = (whole.clone(), round % 2 * whole.len() / 2);
        bytes[start + random(whole.len() - start)] = random(256) as u8;
        std::fs::write(folder.path().join("Sum.class"), bytes).unwrap();
        let ran = run(folder.path(), "class \"Sum\"; classpath \".\";");
        outcomes[ran.map_or(0, |(_, result)| 1 + usize::from(result.is_ok()))] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 0), "{outcomes:?}");
}
