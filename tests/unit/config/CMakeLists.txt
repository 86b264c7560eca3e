baton_unit_tests(config_tests SOURCES options_test.cpp USES baton_config)
