# What is installed, and where. No file records the prefix, so the installed tree can be moved.
include(CMakePackageConfigHelpers)

# The pkg-config file is worked out from full paths, and CMake's own error would not name the cause.
if(NOT IS_ABSOLUTE "${CMAKE_INSTALL_PREFIX}")
  message(FATAL_ERROR
    "PREFIX must be an absolute path, but CMAKE_INSTALL_PREFIX is '${CMAKE_INSTALL_PREFIX}'.")
endif()

install(TARGETS tailseal_shared tailseal_static EXPORT tailseal-targets
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES tailseal.h TYPE INCLUDE)
# Not TYPE DOC, which inside another project would put our licence in the place of theirs.
install(FILES LICENSE docs/api.md DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/tailseal")

# The CMake package.
set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tailseal")
write_basic_package_version_file(tailseal-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT tailseal-targets NAMESPACE tailseal:: DESTINATION "${package_dir}")
install(FILES cmake/tailseal-config.cmake "${PROJECT_BINARY_DIR}/tailseal-config-version.cmake"
  DESTINATION "${package_dir}")

# The pkg-config file, which finds the other folders from its own.
file(RELATIVE_PATH libdir_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_PREFIX}")
file(RELATIVE_PATH libdir_to_includedir
  "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/tailseal.pc.in tailseal.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/tailseal.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
