//! Prints the sorted lists of two nodes, and what is wrong with each once its first key is raised.

use std::error::Error;
use std::io::Write;

use heapwright_api::{Bounds, Shape};

fn main() -> Result<(), Box<dyn Error>> {
    let shape = Shape::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/list.shape"))?;
    let (sorted, mut out) = (shape.predicate("sorted")?, std::io::stdout());
    for list in sorted.instances(Bounds::size(2).values(2))? {
        let raised = sorted.parse(&sorted.to_json(&list).replacen("\"key\":0", "\"key\":9", 1));
        writeln!(out, "{}", sorted.to_json(&list))?;
        if let Ok(raised) = raised {
            writeln!(out, "  raised, it violates {:?}", sorted.check(&raised)?)?;
        }
    }
    Ok(())
}
