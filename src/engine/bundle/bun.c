/* What `bun build --compile` adds: names and contents, a table of modules, a footer that locates
 * the table, and a trailer. The footer and the table's rows have grown from version to version, and
 * nothing says which this is. So each layout is tried, and the one with most sound names wins. */
#include "engine/bundle/readers.h"

enum { SHORT_FOOTER = 24, LONG_FOOTER = 48, SHORTEST_ROW = 24, LONGEST_ROW = 96 };

typedef struct {
    Bytes graph, table;
    uint32_t entry, row_size, sound_names;
} Layout;

static Bytes read_span(Reader *row, Bytes graph) {
    uint32_t offset = read_u32(row);
    return bytes_slice(graph, offset, read_u32(row));
}

/* The length of the virtual folder that every name starts with; else 0. */
static size_t root_length(Bytes name) {
    const Bytes roots[] = {LITERAL("/$bunfs/root/"), LITERAL("B:/~BUN/root/"),
                           LITERAL("B:\\~BUN\\root\\"), LITERAL("compiled://root/")};
    for (size_t i = 0; i < COUNT_OF(roots); i++) {
        if (bundle_has_at(name, 0, roots[i])) return roots[i].size;
    }
    return 0;
}

static void try_footer(Bytes file, size_t at, Layout *best) {
    Reader footer = reader_at(file, at, SHORT_FOOTER);
    uint64_t size = read_u64(&footer);
    if (size > at) return;
    Layout layout = {bytes_slice(file, at - size, size)};
    layout.table = read_span(&footer, layout.graph);
    layout.entry = read_u32(&footer);
    for (layout.row_size = SHORTEST_ROW; layout.row_size <= LONGEST_ROW; layout.row_size += 4) {
        if (layout.table.size % layout.row_size) continue;
        layout.sound_names = 0;
        for (size_t row = 0; row < layout.table.size; row += layout.row_size) {
            Reader reader = reader_at(layout.table, row, layout.row_size);
            layout.sound_names += root_length(read_span(&reader, layout.graph)) > 0;
        }
        /* Of a row and its half, which find the same names, the row is right. */
        if (layout.sound_names && layout.sound_names >= best->sound_names) *best = layout;
    }
}

static Layout find_layout(const Image *image) {
    const Section *section = image_section_named(image, ".bun");
    if (!section) section = image_section_named(image, "__bun");
    Bytes holder =
        section ? bytes_slice(image->file, section->offset, section->file_size) : image->file;
    size_t trailer = bundle_find_last(holder, LITERAL("\n---- Bun! ----\n"));
    Layout best = {0};
    for (size_t size = SHORT_FOOTER; trailer != SIZE_MAX && size <= LONG_FOOTER; size += 8) {
        if (size <= trailer) try_footer(holder, trailer - size, &best);
    }
    return best;
}

void bun_list(Bundle *bundle) {
    if (!image_has_trait(bundle->image, "bun")) return;
    Layout layout = find_layout(bundle->image);
    if (!layout.sound_names) {
        bundle_note(bundle, "Bun's table of modules is damaged, or of an unknown version.");
        return;
    }
    for (size_t i = 0; i < layout.table.size / layout.row_size; i++) {
        Reader row = reader_at(layout.table, i * layout.row_size, layout.row_size);
        Bytes name = read_span(&row, layout.graph);
        BundleMember member = {bundle_name(bundle, bytes_slice(name, root_length(name), SIZE_MAX)),
                               "bun"};
        uint32_t offset = read_u32(&row);
        bundle_place(&member, layout.graph, offset, read_u32(&row));
        member.role = i == layout.entry                                     ? ROLE_ENTRY
                      : bundle_has_at(member.stored, 0, LITERAL("// @bun")) ? ROLE_LOGIC
                                                                            : ROLE_DATA;
        if (!bundle_add(bundle, member)) return;
    }
}
