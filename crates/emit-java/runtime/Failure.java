package heapwright;

/** Why a walk stopped. */
final class Failure extends RuntimeException {
  private static final long serialVersionUID = 1;

  /**
   * One of check, null, dangling, aliased, unowned, cycle and undefined; or else limit, which says
   * nothing about the structure.
   */
  final String kind;

  /** The check or the expression, with its place in the shape file. */
  final String where;

  Failure(String kind, String where, String message, Throwable cause) {
    super(message, cause, false, false);
    this.kind = kind;
    this.where = where;
  }

  static Failure of(String kind, String where, String what) {
    return new Failure(kind, where, where + " " + what, null);
  }

  static Failure ofCheck(String where, Throwable cause) {
    return new Failure("check", where, "check " + where + " is false", cause);
  }

  static Failure undefined(String where, String why) {
    return of("undefined", where, "is undefined: " + why);
  }

  static Failure limit(String what) {
    return new Failure("limit", "", "a contract meets " + what, null);
  }
}
