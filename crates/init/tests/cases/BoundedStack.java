public class BoundedStack {
  private final int[] values;
  private int top = -1;

  public BoundedStack(int capacity) {
    values = new int[capacity];
  }

  public void push(int value) {
    values[++top] = value;
  }

  public int pop() {
    return values[top--];
  }

  public boolean isEmpty() {
    return top < 0;
  }
}
