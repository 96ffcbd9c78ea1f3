/* Windows exception tables, for what they say about code: where functions are (.pdata), which
 * entries only continue another, and which funclets belong to which function.
 *
 * A handler's data has no tag for its format, and a stripped file does not name the handler. So
 * each known format is tried in turn, and is believed only if all its addresses make sense. */
#include "engine/format/pe/pe.h"
#include "engine/format/regions.h"

enum { MAX_ITEMS = 4096 };

typedef struct {
    Pe *pe;
    uint64_t parent;
    uint32_t budget;
} Owner;

/* 32-bit files hold whole addresses, and the others relative ones. */
static uint64_t address_of(const Pe *pe, uint32_t value) {
    return pe->machine == PE_MACHINE_X86 ? value : pe->image->base + value;
}

static Reader follow(const Pe *pe, uint32_t value) {
    return value ? image_reader(pe->image, address_of(pe, value)) : (Reader){0};
}

static bool is_executable(const Pe *pe, uint64_t address) {
    const Segment *segment = image_segment_at(pe->image, address);
    return segment && (segment->access & ACCESS_EXECUTE);
}

static bool spend(Owner *owner) {
    return owner->budget && owner->budget--;
}

static void add_handler(Owner *owner, uint32_t value) {
    uint64_t address = address_of(owner->pe, value);
    if (value <= 1 || !is_executable(owner->pe, address)) return;
    loader_add_hint(owner->pe->image, (CodeHint){address, owner->parent, .kind = HINT_HANDLER});
}

static void add_table(Owner *owner, TableKind kind, uint64_t address, uint32_t count) {
    loader_add_table(owner->pe->image, (ExceptionTable){owner->parent, address, kind, count});
}

/* The FuncInfo of __CxxFrameHandler3: destructors to run by state, and try blocks with catches. */
static bool read_function_info(Owner *owner, uint32_t place) {
    const Pe *pe = owner->pe;
    Reader info = follow(pe, place);
    if ((read_u32(&info) & 0x1ffffff0) != 0x19930520) return false;
    add_table(owner, TABLE_FUNCTION_INFO, address_of(pe, place), 0);
    uint32_t state_count = read_u32(&info);
    Reader states = follow(pe, read_u32(&info));
    uint32_t try_count = read_u32(&info);
    Reader tries = follow(pe, read_u32(&info));
    for (; state_count && reader_left(&states) && spend(owner); state_count--) {
        reader_skip(&states, 4);
        add_handler(owner, read_u32(&states));
    }
    for (; try_count && reader_left(&tries) && spend(owner); try_count--) {
        reader_skip(&tries, 12);
        uint32_t catch_count = read_u32(&tries);
        Reader catches = follow(pe, read_u32(&tries));
        for (; catch_count && reader_left(&catches) && spend(owner); catch_count--) {
            reader_skip(&catches, 12);
            add_handler(owner, read_u32(&catches));
            if (pe->word == 8) reader_skip(&catches, 4);
        }
    }
    return true;
}

static void read_compressed_catches(Owner *owner, Reader catches) {
    for (uint32_t count = regions_read_compressed(&catches);
         count && !catches.failed && spend(owner); count--) {
        const Image *image = owner->pe->image;
        Clause clause = regions_read_compressed_catch(image, &catches, owner->parent);
        add_handler(owner, (uint32_t)(clause.code - image->base));
        for (unsigned i = 0; i < COUNT_OF(clause.resumes) && clause.resumes[i]; i++)
            add_handler(owner, (uint32_t)(clause.resumes[i] - image->base));
    }
}

/* The same for __CxxFrameHandler4. */
static void read_compressed_function_info(Owner *owner, uint32_t place) {
    enum { HAS_BBT = 4, HAS_STATES = 8, HAS_TRIES = 16, UNUSED = 128, ACTION_IS_FUNCLET = 3 };
    const Pe *pe = owner->pe;
    Reader info = follow(pe, place);
    uint8_t flags = read_u8(&info);
    if (flags & HAS_BBT) regions_read_compressed(&info);
    Reader states = follow(pe, flags & HAS_STATES ? read_u32(&info) : 0);
    Reader tries = follow(pe, flags & HAS_TRIES ? read_u32(&info) : 0);
    Reader state_by_address = follow(pe, read_u32(&info));
    if ((flags & UNUSED) || !reader_left(&state_by_address)) return;
    add_table(owner, TABLE_COMPRESSED_INFO, address_of(pe, place), 0);
    for (uint32_t count = regions_read_compressed(&states); count && !states.failed && spend(owner);
         count--) {
        unsigned action = regions_read_compressed(&states) & 3;
        uint32_t code = action ? read_u32(&states) : 0;
        if (action == ACTION_IS_FUNCLET) add_handler(owner, code);
        if (action && action != ACTION_IS_FUNCLET) regions_read_compressed(&states);
    }
    for (uint32_t count = regions_read_compressed(&tries); count && !tries.failed && spend(owner);
         count--) {
        for (unsigned i = 0; i < 3; i++) regions_read_compressed(&tries);
        read_compressed_catches(owner, follow(pe, read_u32(&tries)));
    }
}

/* The table of __C_specific_handler: guarded ranges, each with a filter or a finally block. */
static bool read_scopes(Owner *owner, Reader table) {
    uint32_t count = read_u32(&table);
    if (!count || count > MAX_ITEMS) return false;
    for (; count && spend(owner); count--) {
        uint32_t begin = read_u32(&table), end = read_u32(&table);
        if (begin > end || address_of(owner->pe, begin) < owner->parent) return false;
        if (!is_executable(owner->pe, address_of(owner->pe, end))) return false;
        uint32_t filter = read_u32(&table), target = read_u32(&table);
        /* A filter or a finally block has its own frame, and is called like any function. */
        loader_add_hint(owner->pe->image,
                        (CodeHint){address_of(owner->pe, filter), .kind = HINT_FUNCTION});
        add_handler(owner, target);
    }
    return true;
}

static void read_handler(Owner *owner, uint64_t address) {
    Pe *pe = owner->pe;
    Reader record = image_reader(pe->image, address);
    loader_add_hint(pe->image,
                    (CodeHint){address_of(pe, read_u32(&record)), .kind = HINT_FUNCTION});
    Reader ahead = record;
    uint32_t first = read_u32(&ahead);
    if (read_scopes(owner, record)) {
        add_table(owner, TABLE_SCOPES, address + 8, first);
        return;
    }
    if (read_function_info(owner, first)) return;
    /* GCC's table starts by omitting the base of its landing pads, and with a usual encoding. */
    if ((first & 0xffff) == 0xffff || (first & 0xffff) == 0x9bff) {
        loader_read_landing_pads(pe->image, address + 4, owner->parent, &owner->budget);
    } else if (address_of(pe, first) > owner->parent) {
        read_compressed_function_info(owner, first);
    }
}

static void read_x86_64_entry(Owner *owner, Reader *table) {
    enum { HAS_HANDLER = 3, IS_CHAINED = 4 };
    Pe *pe = owner->pe;
    uint32_t begin = read_u32(table), end = read_u32(table), unwind = read_u32(table);
    if (end <= begin) return;
    CodeHint hint = {address_of(pe, begin), .size = end - begin, .kind = HINT_UNWIND};
    Reader info = pe_reader(pe, unwind & ~1u);
    unsigned flags = IS_CHAINED;
    if (!(unwind & 1)) {
        flags = read_u8(&info) >> 3;
        unsigned prologue_size = read_u8(&info), code_count = read_u8(&info);
        reader_skip(&info, 1 + 2 * ((code_count + 1) & ~1u));
        if (code_count && !prologue_size) hint.kind = HINT_PART;
    }
    if (flags & IS_CHAINED) {
        hint.kind = HINT_PART;
        hint.parent = address_of(pe, read_u32(&info));
    } else if ((flags & HAS_HANDLER) && !info.failed) {
        owner->parent = hint.address;
        read_handler(owner, address_of(pe, unwind) + info.position);
    }
    loader_add_hint(pe->image, hint);
}

/* Whether ARM64's codes of a prologue go on with those of another, whose frame is there already.
 * Any before that are of registers that only this part of the function saves. */
static bool is_chained_scope(Reader codes) {
    enum { FIRST_OF_TWO_BYTES = 0xc0, ALLOC_L = 0xe0, ADD_FP = 0xe2, END = 0xe4, END_C = 0xe5 };
    enum { SAVE_ANY_REG = 0xe7 };
    for (uint8_t code; (code = read_u8(&codes)) != END && !codes.failed;) {
        if (code == END_C) return true;
        bool has_two_bytes = (code >= FIRST_OF_TWO_BYTES && code < ALLOC_L) || code == ADD_FP;
        reader_skip(&codes, code == ALLOC_L ? 3 : code == SAVE_ANY_REG ? 2 : has_two_bytes);
    }
    return false;
}

static void read_arm64_entry(Owner *owner, Reader *table) {
    enum { IS_FRAGMENT = 2 };
    Pe *pe = owner->pe;
    uint32_t begin = read_u32(table), unwind = read_u32(table);
    CodeHint hint = {address_of(pe, begin), .size = 4 * (unwind >> 2 & 0x7ff), .kind = HINT_UNWIND};
    if ((unwind & 3) == IS_FRAGMENT) hint.kind = HINT_PART;
    if (!(unwind & 3)) {
        Reader info = pe_reader(pe, unwind);
        uint32_t header = read_u32(&info), epilogues = header >> 22 & 31, code_words = header >> 27;
        if (!epilogues && !code_words) {
            epilogues = read_u16(&info);
            code_words = read_u16(&info) & 0xff;
        }
        hint.size = 4 * (header & 0x3ffff);
        if (!(header >> 21 & 1)) reader_skip(&info, 4 * epilogues);
        if (is_chained_scope((Reader){read_bytes(&info, 4 * code_words)})) hint.kind = HINT_PART;
        owner->parent = hint.address;
        if ((header >> 20 & 1) && !info.failed)
            read_handler(owner, address_of(pe, unwind) + info.position);
    }
    /* A fragment does not name its function, but nearly always follows it. */
    if (hint.kind == HINT_PART) hint.parent = hint.address - 4;
    loader_add_hint(pe->image, hint);
}

/* A stub that loads a FuncInfo into eax and jumps to the C++ handler, perhaps after checking the
 * stack's canary. */
static void read_x86_handler_stub(Owner *owner, uint32_t address) {
    enum { MOV_EAX = 0xb8, JMP = 0xe9, MOV_EDX = 0x8b, NOP = 0x90, LONGEST = 64 };
    Reader code = reader_at(image_bytes_at(owner->pe->image, address), 0, LONGEST), start = code;
    uint8_t first = read_u8(&start);
    bool checks_canary = first == NOP || (first == MOV_EDX && read_u16(&start) == 0x2454);
    if (first != MOV_EAX && !checks_canary) return;
    do {
        Reader ahead = code;
        if (read_u8(&ahead) != MOV_EAX) continue;
        uint32_t info = read_u32(&ahead);
        if (read_u8(&ahead) != JMP || !read_function_info(owner, info)) continue;
        add_handler(owner, address);
        return;
    } while (read_u8(&code), checks_canary && !code.failed);
}

/* The scope table of _except_handler3, or of _except_handler4, which has a header. */
static void read_x86_scopes(Owner *owner, uint64_t address) {
    Reader table = image_reader(owner->pe->image, address), header = table;
    int32_t canary = (int32_t)read_u32(&header);
    reader_skip(&header, 4);
    int32_t cookie = (int32_t)read_u32(&header), outermost = -1;
    reader_skip(&header, 4);
    if (canary < -1 && cookie < 0) table = header, outermost = -2;
    address += table.position;
    int32_t level = 0;
    for (; level < MAX_ITEMS && spend(owner); level++) {
        int32_t outer = (int32_t)read_u32(&table);
        uint32_t filter = read_u32(&table), handler = read_u32(&table);
        if (outer != outermost && (outer < 0 || outer >= level)) break;
        /* Nothing ends a table but the next one, whose code is another function's. */
        if (handler <= owner->parent || !is_executable(owner->pe, handler)) break;
        if (filter && (filter <= owner->parent || !is_executable(owner->pe, filter))) break;
        if (level && outermost == -1 && outer == -1) break;
        add_handler(owner, filter);
        add_handler(owner, handler);
    }
    if (level) add_table(owner, TABLE_SCOPES, address, (uint32_t)level);
}

enum { PUSH = 0x68, MOV_TO_EAX = 0xb8 };

/* `address` is that of an operand, which holds `target`. */
static void read_x86_frame(Owner *owner, uint64_t address, uint64_t target) {
    enum { MOV_TO_FRAME = 0x45c7 };
    Reader before = image_reader(owner->pe->image, address - 3);
    bool is_stored = read_u16(&before) == MOV_TO_FRAME; /* As clang does it. */
    uint8_t opcode = is_stored ? PUSH : read_u8(&before);
    owner->parent = address;
    if (opcode != PUSH && opcode != MOV_TO_EAX) return;
    if (is_executable(owner->pe, target)) {
        read_x86_handler_stub(owner, (uint32_t)target);
    } else if (opcode == PUSH) {
        read_x86_scopes(owner, target);
    }
}

/* Without relocations, the operand is known by what follows it: the handler's push, a read of the
 * thread's list, or the call of a helper that does both. */
static void search_x86_frames(Owner *owner, const Segment *segment) {
    enum { FS = 0x64, CALL = 0xe8, LENGTH = 5 };
    Bytes code = image_bytes_at(owner->pe->image, segment->address);
    for (size_t at = 0; at + LENGTH < code.size; at++) {
        if (code.data[at] != PUSH && code.data[at] != MOV_TO_EAX) continue;
        Reader rest = reader_at(code, at + 1, LENGTH);
        uint32_t target = read_u32(&rest);
        uint8_t next = read_u8(&rest);
        if (next == PUSH || next == FS || next == CALL)
            read_x86_frame(owner, segment->address + at + 1, target);
    }
}

/* 32-bit code has no table of functions. Each pushes or loads the address of its own tables, and
 * relocations show where. */
static void read_x86_frames(Owner *owner) {
    const Image *image = owner->pe->image;
    bool is_relocated = false;
    vec_each (pointer, &image->pointers) {
        if (pointer->import != NONE || !is_executable(owner->pe, pointer->address)) continue;
        is_relocated = true;
        read_x86_frame(owner, pointer->address, pointer->target);
    }
    vec_each (segment, &image->segments) {
        if (!is_relocated && segment->access & ACCESS_EXECUTE) search_x86_frames(owner, segment);
    }
}

void pe_read_exceptions(Pe *pe) {
    Owner owner = {pe, .budget = LOADER_MAX_ENTRIES};
    Reader table = pe_directory_reader(pe, PE_EXCEPTIONS);
    if (pe->machine == PE_MACHINE_X86) read_x86_frames(&owner);
    while (pe->machine == PE_MACHINE_X86_64 && reader_left(&table))
        read_x86_64_entry(&owner, &table);
    while (pe->machine == PE_MACHINE_ARM64 && reader_left(&table)) read_arm64_entry(&owner, &table);
}
