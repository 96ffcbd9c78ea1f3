/* What the readers of each kind of bundle share. A reader adds nothing for a file of another kind.
 */
#pragma once

#include "base/text.h"
#include "engine/bundle/bundle.h"

typedef void BundleReader(Bundle *bundle);
BundleReader pyinstaller_list, asar_list, bun_list, node_list, nsis_list, squashfs_list, ole_list,
    archives_list_container, archives_list_stream, archives_list_u_boot, archives_note_unopened,
    parts_list_slices, parts_list_resources, parts_list_overlay, carve_list, dumps_list,
    layers_list, python_list, dotnet_list_bundle, dotnet_list;

/* Where a program ends, which is under XOR if there is a key; 0 if it only looks like one. */
uint64_t carve_measure_program(Bytes bytes, Bytes key);

/* Adds the files of an archive that lies at, or came from, an offset. False if it is none. */
bool archives_list_files(Bundle *bundle, Bytes bytes, uint64_t offset, bool is_zip);
/* Adds a member for which the front has the program 7z turn the whole file into a tar archive. */
void archives_leave_to_7z(Bundle *bundle, Role role);
/* How a holder's reading has ended, which was to give `size` bytes, or the first `limit`. */
Expansion bundle_outcome(const Text *read, uint64_t size, size_t limit, Error *error);

/* Where `stored` lies in the file, that sets `offset`. A member of ROLE_DATA gets the role that its
 * name and its first bytes suggest. False once there are too many members. */
bool bundle_add(Bundle *bundle, BundleMember member);
/* A member that is worth a triage and has these very bytes; or NULL. */
BundleMember *bundle_find_equal(Bundle *bundle, Bytes file);
/* Sets `stored` to that range of `holder`, and gives the member an obstacle if it is not there. */
void bundle_place(BundleMember *member, Bytes holder, uint64_t offset, uint64_t size);
/* What its first bytes suggest. */
Role bundle_role_of(Bytes head);
Role bundle_role_by_name(const char *name);
Bytes bundle_undo_xor(Bytes bytes, Bytes key, Arena *arena);
/* Repeats are dropped. */
void bundle_note(Bundle *bundle, const char *sentence);
/* A copy of a name, up to any NUL. An endless one is cut. */
const char *bundle_name(Bundle *bundle, Bytes name);
/* Whether a name ends with a dot and one of "js|mjs", in any case. */
bool bundle_has_extension(const char *name, const char *extensions);

/* These take string literals, which may hold NULs. */
#define LITERAL(text) ((Bytes){(const uint8_t *)(text), sizeof(text) - 1})
bool bundle_has_at(Bytes bytes, uint64_t offset, Bytes marker);
/* The first place at or after `from`; SIZE_MAX if there is none. */
size_t bundle_find(Bytes bytes, size_t from, Bytes marker);
size_t bundle_find_last(Bytes bytes, Bytes marker);
