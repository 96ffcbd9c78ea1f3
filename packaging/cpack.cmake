# cpack reads this once for each kind of package.
if(CPACK_GENERATOR STREQUAL TGZ)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${CPACK_PACKAGE_BUILD_FOLDER} vitrine libraries /)
endif()
