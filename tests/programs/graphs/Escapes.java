// One method for each capability of escape analysis. `probe` is a guard that no analysis can remove.
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Comparator;

public class Escapes {
    static final class Cell {
        int x;
        long wide;
        byte small;
        Cell next;

        Cell(int x) {
            this.x = x;
        }

        synchronized int bump(int by) {
            return x += probe(by);
        }
    }

    static int[] table = {3, 1, 4, 1, 5, 9, 2, 6};
    static Object escaped;

    static int probe(int n) {
        return table[n & 7];
    }

    // graph: 0 new, 0 load Escapes$Cell, 0 store
    static int staysVirtual(int n) {
        Cell cell = new Cell(n);
        cell.wide = n * 0x1_0000_0001L;
        cell.small = (byte) (n * 77);
        return probe(n) + cell.x + (int) (cell.wide >> 31) + cell.small;
    }

    // graph: 0 new
    static int constantLengthArray(int n) {
        long[] pair = {n, -n};
        short[] rest = new short[3];
        rest[2] = (short) (n << 7);
        return probe(n) + (int) (pair[0] * pair[1]) + rest[1] + rest[2] + pair.length;
    }

    // graph: 1 new, 0 entry new, 0 load Escapes$Cell
    static int escapesOnOnePath(int n) {
        Cell cell = new Cell(n);
        cell.x += probe(n);
        if (n % 16 == 0) {
            escaped = cell;
            return 0;
        }
        return cell.x;
    }

    // graph: 0 new, some phi
    static int fieldPhi(int n) {
        Cell cell = new Cell(n);
        if (n % 3 == 0) cell.x = probe(n);
        else cell.x = probe(n + 1) * 7;
        return probe(n + 2) + cell.x;
    }

    // graph: 0 new, some phi
    static int phiOfVirtualObjects(int n) {
        Cell cell;
        if (n % 3 == 0) cell = new Cell(probe(n));
        else cell = new Cell(probe(n + 1) * 7);
        return probe(n + 2) + cell.x;
    }

    // graph: some new
    static int phiThatSharesAnIdentity(int n) {
        Cell first = new Cell(n);
        Cell either = first;
        if (n % 3 == 0) either = new Cell(probe(n));
        either.x += probe(n + 1);
        return first.x * 31 + either.x;
    }

    // graph: 0 new
    static int replacedInNestedLoops(int n) {
        Cell sum = new Cell(0);
        for (int i = 0; i < (n & 3); i++) {
            for (int j = 0; j <= i; j++) sum = new Cell(sum.x * 3 + probe(i + j));
        }
        return sum.x;
    }

    // graph: 0 new
    static int swappedInALoop(int n) {
        Cell a = new Cell(1), b = new Cell(n);
        for (int i = 0; i < (n & 7); i++) {
            Cell old = a;
            a = b;
            b = old;
            a.x += probe(i) * b.x;
        }
        return a.x - b.x;
    }

    // graph: some new
    static int growsInALoop(int n) {
        Cell list = new Cell(n);
        for (int i = 0; i < (n & 3); i++) {
            Cell head = new Cell(probe(i));
            head.next = list;
            list = head;
        }
        int sum = 0;
        for (; list != null; list = list.next) sum = sum * 5 + list.x;
        return sum;
    }

    // graph: 0 new, 0 store Escapes
    static int constantConditionKillsItsBranch(int n) {
        Cell cell = new Cell(7);
        if (above(cell, 7)) escaped = cell;
        return probe(n) + cell.x;
    }

    static boolean above(Cell cell, int limit) {
        return cell.x > limit;
    }

    // graph: 0 new, 0 instance_of, 0 class_of
    static int identityAndTypeTestsFold(int n) {
        Object[] both = {new Cell(n), new Cell(n)};
        Object a = both[0], b = both[1];
        return probe(n) + (a == b ? 1 : 2) + (a == escaped ? 4 : 8) + (b instanceof Cell cell ? cell.x : -1);
    }

    // graph: 0 new, 0 exit monitor
    static int locksVanish(int n) {
        Cell cell = new Cell(n);
        synchronized (cell) {
            return cell.bump(n) + (probe(n + 1) > 0 ? 1 : 0);
        }
    }

    // graph: 1 new, 0 exit monitor_enter
    static int escapesWhileLocked(int n) {
        Cell cell = new Cell(n);
        synchronized (cell) {
            cell.x += probe(n);
            return Thread.holdsLock(cell) ? cell.x : -1;
        }
    }

    // graph: 0 box, 0 load java.lang
    static int boxesVanish(int n) {
        Integer sum = n;
        Double half = n * 0.5;
        for (int i = 0; i < (n & 3); i++) sum += probe(i);
        return probe(n) + sum + half.intValue();
    }

    // graph: 1 new
    static int variableIndexMaterializes(int n) {
        int[] values = {n, 2, 3, probe(n)};
        return values[n & 3];
    }

    // graph: 0 new, some virtual Escapes$Cell
    static int nestedCyclicAndSharedInStates(int n) {
        Cell first = new Cell(n), second = new Cell(-n), holder = new Cell(3);
        first.next = second;
        second.next = first;
        holder.next = second;
        int bonus = inner(holder, n);
        second.x += bonus;
        return first.next.x * 3 + holder.next.next.x + (first.next == holder.next ? 1 : 0);
    }

    static int inner(Cell cell, int n) {
        return cell.next.bump(n) + probe(n + 1);
    }

    // graph: 0 new, 0 virtual Escapes$Cell
    static int deadLocalsAreInNoState(int n) {
        Cell cell = new Cell(n);
        int x = cell.x;
        escaped = null;
        return probe(x);
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        for (int n = 0; n < 200; n++) escaped = above(new Cell(n), 100);
        // Through reflection, so that each method is compiled by itself and not only inlined here.
        Method[] shapes = Escapes.class.getDeclaredMethods();
        Arrays.sort(shapes, Comparator.comparing(Method::getName));
        for (Method shape : shapes) {
            if (!shape.toString().matches("static int .*\\(int\\)")) continue;
            int hash = 0;
            for (int n = 0; n < 4_000; n++) hash = hash * 31 + (int) shape.invoke(null, n);
            System.out.println(shape.getName() + " " + hash);
        }
    }
}
