baton_library(baton_program
    SOURCES compiler.cpp dependencies.cpp driver.cpp executable.cpp invocation.cpp program.cpp
            reproducer.cpp test_kind.cpp unpack.cpp wrapper.cpp
    USES baton_target baton_symbols)
