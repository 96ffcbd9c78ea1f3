package vitrine;

import java.util.List;

/** The part of a list that a call's `offset` and `limit` select. */
record Window(long first, long end) {
    static Window of(Fields arguments) {
        long first = Math.min(arguments.number("offset"), Integer.MAX_VALUE);
        long limit = Math.min(arguments.number("limit"), Integer.MAX_VALUE);
        return new Window(first, limit == 0 ? Long.MAX_VALUE : first + limit);
    }

    boolean holds(long index) {
        return index >= first && index < end;
    }

    /** Writes `total`, and `next_offset` if there is more. The list is there even if empty. */
    void put(Fields result, String list, long total) {
        result.list(list);
        result.putNumber("total", total);
        if (end < total) result.putNumber("next_offset", end);
    }

    /** The same, and gives the items that belong in the list. */
    <T> List<T> select(Fields result, String list, List<T> all) {
        put(result, list, all.size());
        return all.subList((int)Math.min(first, all.size()), (int)Math.min(end, all.size()));
    }
}
