import java.util.NoSuchElementException;

/** A map of integers in a red-black tree with parent links, with each mirror case written out. */
public final class RedBlackMap {
  private static final class Entry {
    int key;
    int value;
    boolean red = true;
    Entry parent;
    Entry left;
    Entry right;

    Entry(int key, int value, Entry parent) {
      this.key = key;
      this.value = value;
      this.parent = parent;
    }
  }

  private Entry root;
  private int size;

  public int size() {
    return size;
  }

  public int getOrDefault(int key, int otherwise) {
    Entry e = find(key);
    return e == null ? otherwise : e.value;
  }

  public int firstKey() {
    if (root == null) {
      throw new NoSuchElementException();
    }
    return leftmost(root).key;
  }

  public void put(int key, int value) {
    Entry parent = null;
    for (Entry at = root; at != null; at = key < at.key ? at.left : at.right) {
      if (at.key == key) {
        at.value = value;
        return;
      }
      parent = at;
    }
    Entry e = new Entry(key, value, parent);
    if (parent == null) {
      root = e;
    } else if (key < parent.key) {
      parent.left = e;
    } else {
      parent.right = e;
    }
    size++;
    separateReds(e);
  }

  public boolean remove(int key) {
    Entry e = find(key);
    if (e == null) {
      return false;
    } else if (e.left != null && e.right != null) {
      Entry next = leftmost(e.right);
      e.key = next.key;
      e.value = next.value;
      e = next;
    }
    Entry child = e.left != null ? e.left : e.right;
    if (child != null) {
      child.red = false;
    } else {
      makeUpBlack(e);
    }
    replace(e, child);
    size--;
    return true;
  }

  private Entry find(int key) {
    Entry e = root;
    while (e != null && e.key != key) {
      e = key < e.key ? e.left : e.right;
    }
    return e;
  }

  private static Entry leftmost(Entry top) {
    Entry e = top;
    while (e.left != null) {
      e = e.left;
    }
    return e;
  }

  private void separateReds(Entry added) {
    Entry e = added;
    while (isRed(e.parent)) {
      Entry above = e.parent.parent;
      above.red = true;
      if (isRed(above.left) && isRed(above.right)) {
        above.left.red = false;
        above.right.red = false;
        e = above;
        continue;
      } else if (e.parent == above.left) {
        if (e == e.parent.right) {
          rotateLeft(e.parent);
        }
        rotateRight(above);
      } else {
        if (e == e.parent.left) {
          rotateRight(e.parent);
        }
        rotateLeft(above);
      }
      above.parent.red = false;
      break;
    }
    root.red = false;
  }

  /** Rebalances the tree for the loss of a leaf that is still in it. */
  private void makeUpBlack(Entry leaf) {
    Entry e = leaf;
    while (e != root && !e.red) {
      e = e == e.parent.left ? borrowFromRight(e.parent) : borrowFromLeft(e.parent);
    }
    e.red = false;
  }

  /** Gives the entry that is now short of a black, or the root if none is. */
  private Entry borrowFromRight(Entry parent) {
    if (parent.right.red) {
      parent.right.red = false;
      parent.red = true;
      rotateLeft(parent);
    }
    if (!isRed(parent.right.right)) {
      if (!isRed(parent.right.left)) {
        parent.right.red = true;
        return parent;
      }
      rotateRight(parent.right);
    }
    parent.right.red = parent.red;
    parent.right.right.red = false;
    parent.red = false;
    rotateLeft(parent);
    return root;
  }

  private Entry borrowFromLeft(Entry parent) {
    if (parent.left.red) {
      parent.left.red = false;
      parent.red = true;
      rotateRight(parent);
    }
    if (!isRed(parent.left.left)) {
      if (!isRed(parent.left.right)) {
        parent.left.red = true;
        return parent;
      }
      rotateLeft(parent.left);
    }
    parent.left.red = parent.red;
    parent.left.left.red = false;
    parent.red = false;
    rotateRight(parent);
    return root;
  }

  private static boolean isRed(Entry e) {
    return e != null && e.red;
  }

  private void rotateLeft(Entry e) {
    Entry top = e.right;
    replace(e, top);
    e.right = top.left;
    if (e.right != null) {
      e.right.parent = e;
    }
    top.left = e;
    e.parent = top;
  }

  private void rotateRight(Entry e) {
    Entry top = e.left;
    replace(e, top);
    e.left = top.right;
    if (e.left != null) {
      e.left.parent = e;
    }
    top.right = e;
    e.parent = top;
  }

  private void replace(Entry old, Entry e) {
    if (old.parent == null) {
      root = e;
    } else if (old == old.parent.left) {
      old.parent.left = e;
    } else {
      old.parent.right = e;
    }
    if (e != null) {
      e.parent = old.parent;
    }
  }
}
