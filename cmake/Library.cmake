add_library(baton_warnings INTERFACE)
target_compile_options(baton_warnings INTERFACE
    -Wall -Wextra -Wshadow -Werror
    # Designated initialisers leave members out on purpose.
    -Wno-missing-field-initializers
    # gcc 12 reports std::string's own operator+ (its bug 105651).
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>
    # It also takes the files of a batch for headers.
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>
    # Clang 22 reports what libstdc++ 12's own stable_sort calls.
    $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)

add_library(baton_host INTERFACE)
target_include_directories(baton_host INTERFACE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_link_libraries(baton_host INTERFACE baton_warnings fmt::fmt)
if(BATON_SANITIZE)
    target_compile_options(baton_host INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_definitions(baton_host INTERFACE _GLIBCXX_ASSERTIONS)
    target_link_options(baton_host INTERFACE -fsanitize=address,undefined)
endif()
if(BATON_LIBFUZZER)
    target_compile_options(baton_host INTERFACE -fsanitize=fuzzer-no-link)
endif()

# Most of a file's time goes into the library's headers and templates, which a batch shares.
function(baton_batch target)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ${BATON_UNITY} UNITY_BUILD_BATCH_SIZE 12)
endfunction()

# baton_library(NAME SOURCES file... [USES target...]): one folder of the host code.
function(baton_library name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
    add_library(${name} STATIC ${arg_SOURCES})
    target_link_libraries(${name} PUBLIC baton_host ${arg_USES})
    baton_batch(${name})
endfunction()
