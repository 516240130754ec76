//! The model of the C library, whose sources are in `runtime/`.

use heapwright_c::{Compiler, Error};

const HEADER: &str = include_str!("../runtime/library.h");
const SOURCES: [&str; 10] = [
    include_str!("../runtime/allocation.c"),
    include_str!("../runtime/bits.c"),
    include_str!("../runtime/ctype.c"),
    include_str!("../runtime/format.c"),
    include_str!("../runtime/math.c"),
    include_str!("../runtime/process.c"),
    include_str!("../runtime/random.c"),
    include_str!("../runtime/stdlib.c"),
    include_str!("../runtime/string.c"),
    include_str!("../runtime/threads.c"),
];

/// All of it as one unit of LLVM IR.
pub fn compile(compiler: &Compiler, triple: &str) -> Result<String, Error> {
    let sources = SOURCES.map(|source| source.replace("#include \"library.h\"", ""));
    let text = HEADER.to_owned() + &sources.concat();
    let flags = [format!("--target={triple}"), "-std=gnu11".into(), "-ffreestanding".into()];
    Ok(compiler.llvm_ir("library.c", &[(text, &flags)])?.concat())
}
