package heapwright;

/** The ops and the pure functions of a shape file, by their numbers. `Checker` is generated. */
abstract class Subject {
  abstract Operation operation(int op, Input input);

  abstract Object pure(int function, Input input);
}
