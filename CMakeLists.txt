cmake_minimum_required(VERSION 3.25)
project(baton VERSION 0.1.0 LANGUAGES C CXX)

option(BATON_BUILD_TESTS "Build the tests" ON)
option(BATON_SANITIZE "Build the host code with ASan and UBSan" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET libbpf>=1.1)
pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

include(cmake/Library.cmake)
include(cmake/Embed.cmake)

add_subdirectory(guest)
add_subdirectory(runtime/posix)
add_subdirectory(src)
include(cmake/Package.cmake)

if(BATON_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
