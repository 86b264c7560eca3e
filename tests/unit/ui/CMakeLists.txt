baton_unit_tests(ui_tests
    SOURCES draft_test.cpp outline_test.cpp
    USES baton_fixtures baton_ui)
