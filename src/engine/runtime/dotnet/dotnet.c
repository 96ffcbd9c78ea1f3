/* Puts an assembly's contents into the image, so that every tool treats them as it treats native
 * ones. A member of another assembly, or a P/Invoke, is an import whose slot is its row. */
#include "engine/runtime/dotnet/cil.h"
#include "engine/runtime/kinship.h"
#include "engine/runtime/metadata.h"

extern const char managed_apis[];

enum { DEEPEST_NESTING = 16, LONGEST_OWNER = 600 };

typedef struct {
    Metadata *metadata;
    Image *image;
    Assembly *assembly;
    Map enclosing; /* From a nested type's token. */
    Map type_index;
} Module;

static void define(Module *module, uint32_t token, Entity entity) {
    Table *table = &module->assembly->tables[token >> 24];
    if (!token_row(token) || token_row(token) > table->count) return;
    if (!table->entities) table->entities = arena_new(&module->image->arena, Entity, table->count);
    table->entities[token_row(token) - 1] = entity;
}

/* One that has no code or data of its own is at its row. */
static void define_at_row(Module *module, uint32_t token, const char *name) {
    uint64_t address = assembly_row_address(module->assembly, token);
    define(module, token, (Entity){address, name});
    metadata_name_data(module->metadata, address, module->assembly->tables[token >> 24].row_size,
                       name);
}

static uint32_t enclosing_type(const Module *module, uint32_t token) {
    uint32_t outer = token >> 24 == TABLE_TYPE_DEF
                         ? map_get(&module->enclosing, token)
                         : assembly_cell(module->assembly, token, TYPE_SCOPE);
    return outer >> 24 == token >> 24 ? outer : 0;
}

static const char *type_name(Module *module, uint32_t token) {
    Arena *arena = &module->image->arena;
    const char *name = assembly_name(module->assembly, token, TYPE_NAME);
    for (unsigned depth = 0; depth < DEEPEST_NESTING && enclosing_type(module, token); depth++) {
        token = enclosing_type(module, token);
        name = arena_format(arena, "%.200s/%.*s", assembly_name(module->assembly, token, TYPE_NAME),
                            LONGEST_OWNER, name);
    }
    const char *space = assembly_name(module->assembly, token, TYPE_NAMESPACE);
    return *space ? arena_format(arena, "%.200s.%s", space, name) : name;
}

static const char *printed_type(Module *module, uint32_t token) {
    Text name = {&module->image->arena};
    signature_add_type(module->assembly, token, &name);
    return text_string(&name);
}

static const char *member_name(Module *module, const char *owner, uint32_t token, unsigned column) {
    return arena_format(&module->image->arena, "%.*s::%s", LONGEST_OWNER, owner,
                        assembly_name(module->assembly, token, column));
}

static void read_method(Module *module, RuntimeType *type, uint32_t token) {
    Image *image = module->image;
    const char *name = member_name(module, type->name, token, METHOD_NAME);
    CilBody body = cil_body(module->assembly, token);
    uint32_t place = assembly_cell(module->assembly, token, METHOD_BODY);
    bool is_native = !body.code && assembly_cell(module->assembly, token, METHOD_KIND) & 1;
    if (is_native && metadata_name_function(module->metadata, image->base + place, name)) {
        define(module, token, (Entity){image->base + place, name});
        return;
    }
    if (!body.size) {
        if (place && !is_native)
            metadata_note_unread_code(module->metadata, "Some .NET methods are damaged or "
                                                        "encrypted, and have no listing.");
        define_at_row(module, token, name);
        return;
    }
    define(module, token, (Entity){body.code, name});
    vec_push(&image->arena, &image->methods, {body.code, body.size, token});
    vec_push(&image->arena, &type->methods, body.code);
    /* In a mixed assembly it lies among the machine code. */
    vec_push(&module->metadata->scratch, &module->metadata->hints,
             {body.code, .size = body.size, .kind = HINT_DATA});
    vec_push(&module->metadata->scratch, &module->metadata->symbols,
             {body.code, body.size, name, SYMBOL_FUNCTION, .is_derived = true});
}

static void read_type(Module *module, uint32_t token) {
    enum { IS_INTERFACE = 0x20 };
    const Assembly *assembly = module->assembly;
    Metadata *metadata = module->metadata;
    Arena *arena = &module->image->arena;
    Entity entity = assembly_entity(assembly, token);
    uint32_t base = assembly_cell(assembly, token, TYPE_BASE);
    const char *base_name = token_row(base) ? printed_type(module, base) : "";
    const char *kind = assembly_cell(assembly, token, 0) & IS_INTERFACE ? "interface"
                       : text_equal(base_name, "System.Enum")           ? "enum"
                       : text_equal(base_name, "System.ValueType")      ? "struct"
                                                                        : "class";
    map_put(&metadata->scratch, &module->type_index, token, module->image->types.count);
    RuntimeType *type =
        metadata_add_type(metadata, (RuntimeType){entity.address, entity.name, kind, "dotnet"});
    if (*base_name && *kind == 'c' && !text_equal(base_name, "System.Object"))
        vec_push(arena, &type->bases, base_name);
    uint32_t end = assembly_list_end(assembly, token, TYPE_FIELDS);
    for (uint32_t field = assembly_cell(assembly, token, TYPE_FIELDS);
         field < end && metadata_may_go_on(metadata); field++) {
        define_at_row(module, field, member_name(module, entity.name, field, MEMBER_NAME));
        vec_push(arena, &type->fields, assembly_name(assembly, field, MEMBER_NAME));
    }
    end = assembly_list_end(assembly, token, TYPE_METHODS);
    for (uint32_t method = assembly_cell(assembly, token, TYPE_METHODS);
         method < end && metadata_may_go_on(metadata); method++)
        read_method(module, type, method);
}

static void read_types(Module *module) {
    const Assembly *assembly = module->assembly;
    Image *image = module->image;
    assembly_each (row, module->assembly, TABLE_NESTING)
        map_put(&module->metadata->scratch, &module->enclosing, assembly_cell(assembly, row, 0),
                assembly_cell(assembly, row, 1));
    assembly_each (type, module->assembly, TABLE_TYPE_REF)
        define_at_row(module, type, type_name(module, type));
    assembly_each (type, module->assembly, TABLE_TYPE_DEF)
        define_at_row(module, type, type_name(module, type));
    assembly_each (type, module->assembly, TABLE_TYPE_DEF) read_type(module, type);
    assembly_each (row, module->assembly, TABLE_INTERFACE) {
        uint32_t index = map_get(&module->type_index, assembly_cell(assembly, row, 0));
        if (index != NONE)
            vec_push(&image->arena, &image->types.items[index].bases,
                     printed_type(module, assembly_cell(assembly, row, 1)));
    }
    assembly_each (row, module->assembly, TABLE_FIELD_DATA) {
        uint32_t field = assembly_cell(assembly, row, 1);
        Entity entity = {image->base + assembly_cell(assembly, row, 0),
                         assembly_entity(assembly, field).name};
        if (!entity.name) continue;
        define(module, field, entity);
        metadata_name_data(module->metadata, entity.address, 0, entity.name);
    }
}

static uint64_t add_import(Module *module, uint32_t token, Import import) {
    import.slot = assembly_row_address(module->assembly, token);
    import.is_managed = true;
    loader_add_import_pointer(module->image, import.slot, loader_add_import(module->image, import),
                              0);
    return import.slot;
}

/* Code reaches the members of an instance of its own generic type by name and signature. */
static Entity find_own_member(Module *module, uint32_t type, uint32_t reference, bool is_field) {
    const Assembly *assembly = module->assembly;
    unsigned list = is_field ? TYPE_FIELDS : TYPE_METHODS,
             name = is_field ? MEMBER_NAME : METHOD_NAME;
    Bytes wanted = assembly_blob(assembly, reference, MEMBER_SIGNATURE);
    uint32_t end = assembly_list_end(assembly, type, list);
    for (uint32_t member = assembly_cell(assembly, type, list);
         member < end && metadata_may_go_on(module->metadata); member++) {
        if (assembly_blob(assembly, member, name + 1).data == wanted.data &&
            text_equal(assembly_name(assembly, member, name),
                       assembly_name(assembly, reference, MEMBER_NAME)))
            return assembly_entity(assembly, member);
    }
    return (Entity){0};
}

static const char *home_of(const Module *module, uint32_t type) {
    for (unsigned depth = 0; depth < DEEPEST_NESTING && enclosing_type(module, type); depth++)
        type = enclosing_type(module, type);
    uint32_t scope = assembly_cell(module->assembly, type, TYPE_SCOPE);
    return scope >> 24 == TABLE_ASSEMBLY_REF ? assembly_name(module->assembly, scope, 6) : NULL;
}

static void read_reference(Module *module, uint32_t token) {
    const Assembly *assembly = module->assembly;
    uint32_t parent =
        signature_generic_type(assembly, assembly_cell(assembly, token, MEMBER_PARENT));
    Reader signature = {assembly_blob(assembly, token, MEMBER_SIGNATURE)};
    bool is_field = read_u8(&signature) == SIGNATURE_FIELD;
    Entity entity = parent >> 24 == TABLE_METHOD ? assembly_entity(assembly, parent)
                    : parent >> 24 == TABLE_TYPE_DEF
                        ? find_own_member(module, parent, token, is_field)
                        : (Entity){0};
    if (!entity.name) {
        entity.name = member_name(module, printed_type(module, parent), token, MEMBER_NAME);
        const char *home = parent >> 24 == TABLE_TYPE_REF ? home_of(module, parent) : NULL;
        entity.address =
            add_import(module, token, (Import){0, entity.name, home, .is_data = is_field});
    }
    define(module, token, entity);
}

static void read_imports(Module *module) {
    const Assembly *assembly = module->assembly;
    assembly_each (row, module->assembly, TABLE_PLATFORM_CALL) {
        uint32_t method = assembly_cell(assembly, row, 1);
        const char *name = assembly_name(assembly, row, 2);
        const char *library = assembly_name(assembly, assembly_cell(assembly, row, 3), 0);
        /* A mixed assembly lists its own native functions here, without a library. */
        if (*name && *library)
            define(module, method,
                   (Entity){add_import(module, row, (Import){0, name, library}), name});
    }
    assembly_each (reference, module->assembly, TABLE_MEMBER_REF) read_reference(module, reference);
    loader_settle_pointers(module->image);
    Kinship kinship = kinship_load(managed_apis, &module->image->arena);
    vec_each (import, &module->image->imports) import->kin = kinship_find(&kinship, import->name);
}

static Package package_at(Module *module, uint32_t token, unsigned version, unsigned name) {
    const Assembly *assembly = module->assembly;
    return (Package){assembly_name(assembly, token, name),
                     arena_format(&module->image->arena, "%u.%u.%u.%u",
                                  assembly_cell(assembly, token, version),
                                  assembly_cell(assembly, token, version + 1),
                                  assembly_cell(assembly, token, version + 2),
                                  assembly_cell(assembly, token, version + 3))};
}

static void read_manifest(Module *module, uint64_t resources) {
    const Assembly *assembly = module->assembly;
    Image *image = module->image;
    Package own = package_at(module, token_of(TABLE_ASSEMBLY, 1), 1, 7);
    if (*own.name) loader_add_fact(image, NULL, "assembly", "%s %s", own.name, own.version);
    assembly_each (row, module->assembly, TABLE_ASSEMBLY_REF)
        vec_push(&image->arena, &image->packages, package_at(module, row, 0, 6));
    assembly_each (row, module->assembly, TABLE_RESOURCE) {
        Resource resource = {"managed", assembly_name(assembly, row, 2),
                             .address = resources + assembly_cell(assembly, row, 0) + 4};
        resource.size = MIN(metadata_u32(module->metadata, resource.address - 4),
                            image_bytes_at(image, resource.address).size);
        if (!token_row(assembly_cell(assembly, row, 3)) &&
            image_address_to_offset(image, resource.address, &resource.offset))
            vec_push(&image->arena, &image->resources, resource);
    }
}

static void add_literal(Module *module, Bytes text) {
    uint64_t offset;
    if (text.size && image_address_to_offset(module->image,
                                             assembly_address_of(module->assembly, text), &offset))
        vec_push(&module->metadata->scratch, &module->metadata->literals,
                 {offset, (uint32_t)text.size, true});
}

/* The heap is read by way of the code too, since obfuscators put junk between its strings. */
static void read_user_strings(Module *module) {
    Reader heap = reader_at(module->assembly->user_strings, 1, UINT64_MAX);
    while (reader_left(&heap)) {
        Bytes text = read_bytes(&heap, assembly_read_packed(&heap));
        if (text.size % 2) add_literal(module, bytes_slice(text, 0, text.size - 1));
    }
    if (!heap.failed) return;
    vec_each (method, &module->image->methods) {
        CilInstruction instruction;
        for (uint64_t at = method->address;
             at - method->address < method->size && metadata_may_go_on(module->metadata) &&
             cil_decode(module->image, at, &instruction);
             at += instruction.length) {
            if (instruction.use == CIL_STRING)
                add_literal(module, assembly_user_string(module->assembly,
                                                         token_row((uint32_t)instruction.operand)));
        }
    }
}

void dotnet_read(Metadata *metadata) {
    enum { AT_METADATA = 8, AT_ENTRY = 20, AT_RESOURCES = 24 };
    Image *image = metadata->image;
    if (!image->managed_header) return;
    Module module = {metadata, image, arena_new(&image->arena, Assembly, 1)};
    uint64_t header = image->managed_header;
    if (!assembly_open(module.assembly, image,
                       image->base + metadata_u32(metadata, header + AT_METADATA))) {
        metadata_note_unread_code(metadata, "The .NET metadata is damaged, so the managed code "
                                            "was not read.");
        return;
    }
    image->assembly = module.assembly;
    if (image->is_ready_to_run)
        metadata_note_unread_code(metadata,
                                  "This ReadyToRun assembly was read by its IL. Its machine code, "
                                  "which the runtime prefers, was not read.");
    read_types(&module);
    read_imports(&module);
    read_manifest(&module, image->base + metadata_u32(metadata, header + AT_RESOURCES));
    read_user_strings(&module);
    Entity entry = assembly_entity(module.assembly, metadata_u32(metadata, header + AT_ENTRY));
    if (!entry.name) return;
    loader_add_fact(image, NULL, "managed_entry", "%s", entry.name);
    vec_each (method, &image->methods) method->is_main = method->address == entry.address;
}
