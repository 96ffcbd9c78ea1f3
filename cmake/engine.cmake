# Everything that reads a sample's bytes. Only the worker, and tests, may link it.
pkg_check_modules(CAPSTONE REQUIRED IMPORTED_TARGET capstone)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)

vitrine_library(engine
  engine/format engine/ir engine/arch engine/runtime engine/analysis engine/decompile
  engine/evidence)
target_link_libraries(engine PUBLIC base ${ZYDIS_LIBRARY} PkgConfig::CAPSTONE)
