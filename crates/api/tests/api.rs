//! The library's promises, against counts that are known.

use heapwright_api::{Bounds, ErrorKind, Shape};

fn list() -> Shape {
    Shape::load(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/list.shape")).unwrap()
}

#[test]
fn it_counts_generates_and_checks() {
    let shape = list();
    let sorted = shape.predicate("sorted").unwrap();
    assert_eq!(sorted.count(Bounds::size(8).values(8)).unwrap().to_u64(), Some(6435));
    let lists = sorted.instances(Bounds::size(3).values(3)).unwrap();
    assert_eq!(lists.len(), 10);
    for list in &lists {
        assert_eq!(sorted.check(&sorted.parse(&sorted.to_json(list)).unwrap()).unwrap(), [""; 0]);
    }
    let raised = sorted.to_json(&lists[0]).replacen("\"key\":0", "\"key\":9", 1);
    assert_eq!(sorted.check(&sorted.parse(&raised).unwrap()).unwrap(), ["in_order"]);
}

#[test]
fn bad_input_is_an_error_with_its_cause() {
    let (shape, missing) = (list(), Shape::load("none.shape").err().unwrap());
    assert!(missing.kind() == ErrorKind::BadInput && missing.to_string().contains("none.shape"));
    assert!(shape.predicate("sortd").err().unwrap().to_string().contains("sorted"));
    assert_eq!(
        shape.predicate("sorted").unwrap().parse("{").unwrap_err().kind(),
        ErrorKind::BadInput
    );
}
