baton_library(baton_export
    SOURCES selftest.cpp
    USES baton_report)
