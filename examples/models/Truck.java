import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The classes of freight.use, with a validator. */
public class Truck {
    enum Goods { PLAIN, FOOD, POISON }

    abstract static class Cargo {
        int weight;
    }

    static class Parcel extends Cargo {
        Goods goods;
    }

    static class Crate extends Cargo {
        List<Cargo> contents = new ArrayList<>();
    }

    int payload;
    List<Cargo> load = new ArrayList<>();

    boolean isValid() {
        if (load.size() < 1 || load.size() > 3) {
            return false;
        }
        if (has(load, Goods.POISON)) {
            return false;
        }
        Set<Cargo> seen = new HashSet<>();
        if (!isPacked(load, seen)) {
            return false;
        }
        long total = 0;
        for (Cargo cargo : seen) {
            total += cargo.weight;
        }
        return total <= payload;
    }

    private static boolean isPacked(List<Cargo> items, Set<Cargo> seen) {
        for (Cargo cargo : items) {
            if (!seen.add(cargo) || cargo.weight <= 0) {
                return false;
            }
            if (cargo instanceof Crate crate) {
                if (crate.contents.size() < 1) {
                    return false;
                }
                if (has(crate.contents, Goods.FOOD) && has(crate.contents, Goods.POISON)) {
                    return false;
                }
                if (!isPacked(crate.contents, seen)) {
                    return false;
                }
            }
        }
        return true;
    }

    private static boolean has(List<Cargo> items, Goods goods) {
        for (Cargo cargo : items) {
            if (cargo instanceof Parcel parcel) {
                if (parcel.goods == goods) {
                    return true;
                }
            }
        }
        return false;
    }
}
