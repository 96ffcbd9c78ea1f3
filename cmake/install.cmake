# `cmake --install`, and the .deb that `cpack` makes of it. packaging/portable.py makes the rest.
include(GNUInstallDirs)

set(man_page ${CMAKE_BINARY_DIR}/vitrine.1)
add_custom_command(TARGET vitrine POST_BUILD
  COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:vitrine> help --man > ${man_page}
  BYPRODUCTS ${man_page})

# vitrine looks for its worker beside itself.
install(TARGETS vitrine vitrine-worker)
if(NOT VITRINE_SANITIZE AND NOT VITRINE_SANITIZE_THREADS)
  add_executable(launcher packaging/launcher.c)
  target_link_options(launcher PRIVATE -static -s)
endif()
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/completions/vitrine
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES packaging/completions/_vitrine
  DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES packaging/completions/vitrine.fish
  DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES README.md SECURITY.md CONTRIBUTING.md LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright) # Where Debian looks for it.
install(DIRECTORY docs TYPE DOC)

# The notices of what is linked statically or embedded.
set(notices ${CMAKE_INSTALL_DOCDIR}/notices)
install(FILES data/capabilities/NOTICE DESTINATION ${notices} RENAME mitre)
# The package without a version has only links, and the notice of the scripts that make them.
file(REAL_PATH ${CXXABI_ARCHIVE} cxxabi_archive)
string(REGEX REPLACE ".*llvm-([0-9]+).*" "libc++abi-\\1-dev" cxxabi_package ${cxxabi_archive})
foreach(package libyara-dev libssl-dev libpcre2-dev libyaml-dev zlib1g-dev ${cxxabi_package}
    liblzma-dev libbz2-dev libzstd-dev libzydis-dev libzycore-dev libcapstone-dev libcivetweb-dev
    libjansson-dev libarchive-dev liblz4-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${notices} RENAME ${package} OPTIONAL)
endforeach()
foreach(package preact zod @dagrejs/dagre @dagrejs/graphlib
    @modelcontextprotocol/ext-apps @modelcontextprotocol/client)
  get_filename_component(name ${package} NAME)
  install(FILES ui/node_modules/${package}/LICENSE DESTINATION ${notices} RENAME ${name})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The vitrine project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "parses, decompiles and triages a binary without running it")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "One set of tools serves a command line, MCP clients and a dashboard.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS libcurl4) # Loaded when first needed, so no scan finds it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bubblewrap, p7zip-full")
include(CPack)
