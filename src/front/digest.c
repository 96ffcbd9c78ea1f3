/* EVP, the newer interface, spends milliseconds on loading providers at each start. */
#define OPENSSL_API_COMPAT 10101
#include "front/digest.h"

#include <openssl/sha.h>

#include "base/escape.h"

const char *digest_hex(Arena *arena, const void *data, size_t size) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256_CTX hash;
    SHA256_Init(&hash);
    SHA256_Update(&hash, data, size);
    SHA256_Final(digest, &hash);
    Text hex = {arena};
    text_add_hex(&hex, digest, sizeof digest);
    return hex.data;
}
