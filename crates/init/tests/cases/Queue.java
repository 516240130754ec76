import java.util.ArrayDeque;
import java.util.Deque;

public class Queue<E> {
  private final Deque<E> waiting = new ArrayDeque<>();

  public void enqueue(E item) {
    waiting.addLast(item);
  }

  public E dequeue() {
    return waiting.removeFirst();
  }
}
