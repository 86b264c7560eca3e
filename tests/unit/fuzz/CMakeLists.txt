baton_unit_tests(fuzz_tests
    SOURCES calls_test.cpp
    USES baton_fuzz)
