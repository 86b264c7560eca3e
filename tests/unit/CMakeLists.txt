# baton_unit_tests(NAME SOURCES file... USES target...): tests that need no VM.
function(baton_unit_tests name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
    add_executable(${name} ${arg_SOURCES})
    target_link_libraries(${name} PRIVATE baton_host GTest::gmock GTest::gtest_main ${arg_USES})
    target_compile_options(${name} PRIVATE -O0)
    target_compile_definitions(${name} PRIVATE BATON_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
    baton_batch(${name})
    add_dependencies(unit_tests ${name})
    if(NOT BATON_UNIT_TESTS_FROM)
        gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
            PROPERTIES LABELS unit)
    endif()
endfunction()

add_custom_target(unit_tests)

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(file IN LISTS folders)
    cmake_path(GET file PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()

# With sanitizers, optimising takes twice as long as compiling. It pays only for the property tests.
if(BATON_SANITIZE)
    foreach(target IN ITEMS baton_fixtures baton_model baton_replay baton_schedule baton_search
            search_tests)
        target_compile_options(${target} PRIVATE -O1)
    endforeach()
endif()
