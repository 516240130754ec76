//! The finder, against published counts and against trying every diagram.

mod counts;
mod exhaustive;
mod goals;

use std::ops::ControlFlow;

use heapwright_finder::{Finder, Goal};
use heapwright_ocl::{Diagram, Model};

fn model(text: &str) -> Model {
    heapwright_ocl::load_text("m.use".as_ref(), &format!("model M\n{text}")).unwrap_or_else(
        |rejected| panic!("{}", rejected.diagnostics[0].render(&rejected.sources, false)),
    )
}

fn instances(finder: &Finder, goal: &Goal, size: u32) -> Vec<Diagram> {
    let mut all = Vec::new();
    let mut keep = |diagram| {
        all.push(diagram);
        ControlFlow::Continue(())
    };
    finder.instances(goal, size, &mut keep).unwrap();
    all
}
