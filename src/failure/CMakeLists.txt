baton_library(baton_failure
    SOURCES console.cpp failed_check.cpp given_frames.cpp given_headers.cpp given_report.cpp given_text.cpp
            kernel_report.cpp kernel_rules.cpp pattern.cpp process_failure.cpp stack.cpp
    USES baton_support baton_symbols)
