baton_unit_tests(target_tests
    SOURCES target_test.cpp vm_runner_test.cpp
    USES baton_fixtures baton_kernel_target)
