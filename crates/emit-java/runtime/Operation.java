package heapwright;

/** One run of an op. Its parts are called in order, and those that check throw a Failure. */
interface Operation {
  /** The statements above the call, and the call's arguments. */
  void before();

  /** Throws whatever the real code does, unless the op expects it. */
  void call();

  /** The statements below the call. */
  void after();

  /** What the call returned, with a number as a box of its own type. Null if the op ignores it. */
  Object result();

  /** Whether the call threw what the op expects. */
  boolean threw();
}
