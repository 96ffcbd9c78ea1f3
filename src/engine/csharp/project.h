/* What is known about the whole assembly before any method is read: the names that its parts get in
 * C#, which of them a compiler made, and facts about the class library. */
#pragma once

#include "engine/csharp/csharp.h"
#include "engine/runtime/dotnet/catalog.h"

typedef enum {
    MADE_BY_HAND,
    MADE_CLOSURE,
    MADE_ITERATOR,
    MADE_ASYNC,
    MADE_ANONYMOUS,
    MADE_OTHERWISE, /* By a compiler. */
} Origin;

typedef struct {
    const char *name;
    int64_t value;
} Enumerator;

typedef struct {
    Element underlying;
    bool is_flags;
    VEC(Enumerator) members;
} Enumeration;

typedef struct {
    const char *name, *space;
    Origin origin;
    bool is_ambiguous; /* Another type in sight has its name. */
    const Enumeration *enumeration;
    const CilMember *starter; /* Of a state machine: the method that it is the body of. */
} ClassFacts;

typedef struct {
    const char *name;
    bool is_overloaded;
    const CilProperty *backed; /* Of a field: the automatic property or event that it belongs to. */
    const CilMember *storage;  /* Of an accessor of those: the field. */
    const CilClass *machine;   /* Of a method that only starts a state machine. */
} MemberFacts;

struct CSharp {
    const Program *program;
    const Catalog *catalog;
    CSharpNotes notes;
    ClassFacts *classes, *foreign_classes;
    MemberFacts *fields, *methods;
    TextMap inner_names; /* Those that could hide a namespace, or a type outside of any. */
    Map member_names;    /* By class and name, for what a derived class hides. */
    TextMap by_reference, enumerations; /* By full name. */
};

static inline ClassFacts *cs_class_facts(const CSharp *csharp, const CilClass *named) {
    return &(named->is_defined ? csharp->classes
                               : csharp->foreign_classes)[token_row(named->token)];
}

static inline MemberFacts *cs_member_facts(const CSharp *csharp, const CilMember *definition) {
    return &(definition->token >> 24 == TABLE_FIELD
                 ? csharp->fields
                 : csharp->methods)[token_row(definition->token)];
}

static inline Origin cs_origin(const CSharp *csharp, const CilType *type) {
    return type->named ? cs_class_facts(csharp, type->named)->origin : MADE_BY_HAND;
}

/* names.c */

void cs_name_everything(CSharp *csharp, Arena *arena);
/* The name itself if C# allows it. One that cannot be read becomes the stem and a hash of it. */
const char *cs_identifier(Arena *arena, const char *name, const char *stem);
bool cs_is_keyword(const char *name);
static inline bool cs_is_generated(const char *name) {
    return *name == '<' || text_starts_with(name, "CS$<") || text_starts_with(name, "$$");
}
/* Whether a class has a member of this name that overrides nothing. */
bool cs_declares(const CSharp *csharp, const CilClass *home, const char *name);

/* library.c */

void cs_read_enumerations(CSharp *csharp, Arena *arena);
const Enumeration *cs_enumeration(const CSharp *csharp, const CilType *type);

typedef enum { PASS_REF, PASS_OUT, PASS_IN } Passing;
/* For a parameter that is a reference. */
Passing cs_passing(const CSharp *csharp, const CilMember *method, uint32_t index);

typedef enum { ACCESS_NONE, ACCESS_GET, ACCESS_SET, ACCESS_ADD, ACCESS_REMOVE } Access;
Access cs_access(const CilMember *method);
/* Of an accessor: what its property or event is called in the assembly. */
const char *cs_accessed_name(const CilMember *method);
/* The sign of an operator, "implicit" or "explicit"; NULL for any other method. */
const char *cs_operator(const CilMember *method);
bool cs_is_interface(const CilType *type);
bool cs_is_delegate(const CilType *type);
bool cs_is_extension(const CSharp *csharp, const CilMember *method);
/* The value of a number with these bits, as its type extends it. */
int64_t cs_wrap(int64_t bits, Element kind);
