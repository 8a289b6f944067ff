# The libraries, and the only description of what is installed: `make install` runs this file.
cmake_minimum_required(VERSION 3.21)

if(CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_CURRENT_BINARY_DIR)
  message(FATAL_ERROR "Building here would overwrite the Makefile. Use: cmake -S . -B out/cmake")
endif()

project(tailseal VERSION 1.0.0 LANGUAGES C
  DESCRIPTION "An envelope that states a message's length and SHA-256")

option(TAILSEAL_INSTALL "Install Tailseal with this project" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

# With this folder on a user's include path, our buffer.h and check.h could hide theirs.
configure_file(tailseal.h include/tailseal.h COPYONLY)

add_library(tailseal_shared SHARED tailseal.c)
add_library(tailseal_static STATIC tailseal.c)

foreach(kind shared static)
  add_library(tailseal::${kind} ALIAS tailseal_${kind})
  target_link_libraries(tailseal_${kind} PRIVATE OpenSSL::Crypto)
  target_include_directories(tailseal_${kind} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
  set_target_properties(tailseal_${kind} PROPERTIES
    OUTPUT_NAME tailseal
    EXPORT_NAME ${kind}
    C_STANDARD 11
    C_STANDARD_REQUIRED ON
    # So that the static library can go into a user's shared one.
    POSITION_INDEPENDENT_CODE ON)
endforeach()

set_target_properties(tailseal_shared PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  # All of tailseal.c but the API is static, so this exports exactly the API, even inside a
  # project that hides symbols by default. tests/package.sh checks the list.
  C_VISIBILITY_PRESET default)

if(TAILSEAL_INSTALL)
  include(cmake/install.cmake)
endif()
