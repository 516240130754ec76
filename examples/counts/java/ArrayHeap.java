/** A max-heap in an array, whose unused slots are empty. */
public class ArrayHeap {
    private int count;
    private int[] items;

    boolean repOk() {
        if (count < 0 || count > items.length) {
            return false;
        }
        for (int i = 0; i < count; i++) {
            if (items[i] < 0 || i > 0 && items[i] > items[(i - 1) / 2]) {
                return false;
            }
        }
        return true;
    }
}
