/* Threat feeds. They are sent a hash or an indicator, and never a sample. Keys come from the
 * environment alone, so that no command line, journal or relay holds one. */
#pragma once

#include "front/call/call.h"
#include "front/net/client.h"

typedef enum { FEED_VIRUSTOTAL, FEED_BAZAAR, FEED_THREATFOX, FEED_OTX } FeedId;
typedef enum { SUBJECT_HASH, SUBJECT_IP, SUBJECT_DOMAIN, SUBJECT_URL } SubjectKind;

typedef struct {
    SubjectKind kind;
    const char *value;
} Subject;

/* False if the text is none of those. It may be defanged. */
bool feeds_parse_subject(const char *text, Arena *arena, Subject *subject);
/* Adds to the result's "feeds" an item with `feed` and `status`: "found", "not_found", "skipped" or
 * "failed". It gives that item. */
const json_t *feeds_ask(Call *call, FeedId id, Subject subject);
/* The password-protected zip in which MalwareBazaar hands a sample out. */
bool feeds_download(Call *call, const char *sha256, Bytes *archive);

/* For the files of this folder: how each feed is asked, and how its answer is read. */
typedef struct {
    const char *name, *key_variable, *key_header;
    size_t url_setting; /* Its offset in Settings. */
    unsigned per_minute, per_day;
    /* Appends to the URL, or sets a body. */
    void (*prepare)(WebRequest *request, Subject subject, Arena *arena);
    /* The status that a reply of 200 means, with the item filled in; NULL if it is not understood.
     */
    const char *(*read)(const json_t *reply, json_t *item);
} Feed;

extern const Feed feed_table[];
