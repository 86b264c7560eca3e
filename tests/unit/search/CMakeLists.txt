baton_unit_tests(search_tests
    SOURCES aba_test.cpp bounded_test.cpp constraints_test.cpp random_test.cpp scripts.cpp
            exploration_test.cpp minimiser_test.cpp replay_test.cpp
    USES baton_fixtures baton_replay)
