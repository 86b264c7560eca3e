baton_unit_tests(fuzz_tests
    SOURCES calls_test.cpp meetings_test.cpp
    USES baton_fixtures baton_fuzz)
