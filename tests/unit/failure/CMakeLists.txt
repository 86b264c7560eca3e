baton_unit_tests(failure_tests
    SOURCES consoles_test.cpp given_report_test.cpp kernel_report_test.cpp process_failure_test.cpp
    USES baton_failure baton_fixtures)
