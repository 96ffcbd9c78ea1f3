package vitrine;

import java.util.List;

/** What an annotation is about; see src/front/store/annotations.h. */
record Key(String kind, long address, String part) {
    /** In the order in which one may need another. */
    private static final List<String> KINDS =
        List.of("declaration", "function", "type", "name", "comment");

    static Key of(Fields annotation) {
        return new Key(annotation.text("kind"), annotation.address("addr"),
                       annotation.text("part"));
    }

    boolean is(String wanted) {
        return kind.equals(wanted);
    }

    boolean isVariable() {
        return !part.isEmpty() && !is("declaration");
    }

    /** Variables come last, since prototypes decide which there are. */
    int rank() {
        return KINDS.indexOf(kind) + (isVariable() ? KINDS.size() : 0);
    }

    Fields put(Fields item, String image) {
        if (!is("declaration")) item.put("image", image).put("addr", Fields.hex(address));
        return item.put("kind", kind).put("part", part);
    }
}
