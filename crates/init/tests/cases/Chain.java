public class Chain {
  Chain next;
  int rank;

  public boolean repOk() {
    return next == null || rank < next.rank && next.repOk();
  }

  public void dropSecond() {
    next = next == null ? null : next.next;
  }
}
