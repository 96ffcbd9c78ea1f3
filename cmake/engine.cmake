# Everything that reads a sample's bytes. Only the worker, and tests, may link it.
pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

vitrine_library(engine
  engine/format engine/ir engine/arch engine/runtime engine/analysis engine/decompile
  engine/evidence)
target_link_libraries(engine PUBLIC base ${ZYDIS_LIBRARY} PkgConfig::CAPSTONE)

# Linked statically where possible: loading all of libcrypto for MD5 would slow every worker's start.
find_library(CRYPTO_ARCHIVE NAMES libcrypto.a crypto REQUIRED)
target_link_libraries(engine PRIVATE ${CRYPTO_ARCHIVE})

vitrine_embed(engine file_signatures data/file-signatures.tsv)
vitrine_embed(engine ordinal_names data/ordinals.tsv)
