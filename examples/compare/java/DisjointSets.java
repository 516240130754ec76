/** Disjoint sets of the numbers below a count, with union by rank and path compression. */
public final class DisjointSets {
  private final int[] parents;
  private final int[] ranks;

  public DisjointSets(int count) {
    parents = new int[count];
    ranks = new int[count];
    for (int x = 0; x < count; x++) {
      parents[x] = x;
    }
  }

  public int find(int x) {
    if (parents[x] != x) {
      parents[x] = find(parents[x]);
    }
    return parents[x];
  }

  public void unite(int x, int y) {
    int a = find(x);
    int b = find(y);
    if (ranks[a] < ranks[b]) {
      parents[a] = b;
    } else if (a != b) {
      parents[b] = a;
      ranks[a] += ranks[a] == ranks[b] ? 1 : 0;
    }
  }
}
