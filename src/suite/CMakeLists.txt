baton_library(baton_suite
    SOURCES ctest.cpp discovery.cpp formats.cpp frameworks.cpp judge.cpp renames.cpp rewrite.cpp
            runner.cpp suite_json.cpp toml_text.cpp
    USES baton_report)
