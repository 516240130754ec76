//! The machine computes what a native run does.

use crate::subject::{Subject, cases};

#[test]
fn on_the_language_and_its_library() {
    for case in cases("agree") {
        Subject::noting(&case).agrees_with("gcc");
    }
}
