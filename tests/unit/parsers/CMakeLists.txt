baton_library(baton_parser_checks
    SOURCES analyses.cpp parsers.cpp runs.cpp texts.cpp
    USES baton_kernel_target baton_syzkaller baton_ui)
target_include_directories(baton_parser_checks PUBLIC ${PROJECT_SOURCE_DIR}/tests/unit)
target_compile_definitions(baton_parser_checks PRIVATE BATON_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")

baton_unit_tests(parser_tests SOURCES mutation_test.cpp USES baton_parser_checks)

# Compiled in every build, so that it is linted.
add_library(baton_fuzzer_entry OBJECT libfuzzer.cpp)
target_link_libraries(baton_fuzzer_entry PUBLIC baton_parser_checks)
if(BATON_LIBFUZZER)
    add_executable(parser_fuzzer)
    target_link_libraries(parser_fuzzer PRIVATE baton_fuzzer_entry)
    target_link_options(parser_fuzzer PRIVATE -fsanitize=fuzzer)
endif()
