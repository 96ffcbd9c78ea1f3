# vitrine_embed(TARGET SYMBOL FILE) builds a file into a target as `const char SYMBOL[]`, with a NUL
# after it.
function(vitrine_embed target symbol file)
  set(source ${CMAKE_BINARY_DIR}/embedded/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT [[
__asm__(".section .rodata\n.global @symbol@\n@symbol@:\n"
        ".incbin \"@CMAKE_SOURCE_DIR@/@file@\"\n.byte 0\n.previous");
]] @ONLY)
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS ${CMAKE_SOURCE_DIR}/${file})
  target_sources(${target} PRIVATE ${source})
endfunction()
