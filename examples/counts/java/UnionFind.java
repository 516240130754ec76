/** Disjoint sets: a parent outranks its child, and each set has an element of rank 0. */
public class UnionFind {
    private int count;
    private int[] parents;
    private int[] ranks;

    boolean repOk() {
        int roots = 0;
        int lowest = 0;
        for (int i = 0; i < count; i++) {
            int parent = parents[i];
            if (parent < 0 || parent >= count || parent != i && ranks[i] >= ranks[parent]) {
                return false;
            }
            roots += parent == i ? 1 : 0;
            lowest += ranks[i] == 0 ? 1 : 0;
        }
        return roots <= lowest;
    }
}
