# `cmake --install`, and the .deb and the tarball that `cpack` makes of it.
include(GNUInstallDirs)

set(man_page ${CMAKE_BINARY_DIR}/vitrine.1)
add_custom_command(TARGET vitrine POST_BUILD
  COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:vitrine> help --man > ${man_page}
  BYPRODUCTS ${man_page})

# vitrine looks for its worker beside itself.
set_target_properties(vitrine vitrine-worker PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/vitrine")
if(CMAKE_CROSSCOMPILING)
  install(TARGETS vitrine vitrine-worker)
else()
  install(TARGETS vitrine vitrine-worker RUNTIME_DEPENDENCY_SET libraries)
  # The tarball brings the libraries that a system may lack.
  install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/vitrine COMPONENT libraries
    EXCLUDE_FROM_ALL PRE_INCLUDE_REGEXES "Zydis|Zycore|capstone|civetweb|jansson"
    PRE_EXCLUDE_REGEXES ".")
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

# The notices of what is linked statically, embedded, or bundled in the tarball.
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

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_SOURCE_DIR}/packaging/cpack.cmake)
set(CPACK_PACKAGE_FILE_NAME vitrine-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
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
set(CPACK_PACKAGE_BUILD_FOLDER ${CMAKE_BINARY_DIR})
include(CPack)
