baton_unit_tests(target_tests
    SOURCES kvm_test.cpp target_test.cpp vm_runner_test.cpp watchdog_test.cpp
    USES baton_fixtures baton_kernel_target baton_process_target)
