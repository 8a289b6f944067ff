# Read by find_package(tailseal). Defines tailseal::shared and tailseal::static.
include(CMakeFindDependencyMacro)

# A program that links the static library has to link libcrypto too.
find_dependency(OpenSSL COMPONENTS Crypto)

include("${CMAKE_CURRENT_LIST_DIR}/tailseal-targets.cmake")
