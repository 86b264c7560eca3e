baton_library(baton_suite
    SOURCES discovery.cpp formats.cpp judge.cpp renames.cpp rewrite.cpp runner.cpp suite_json.cpp
            toml_text.cpp
    USES baton_report)
