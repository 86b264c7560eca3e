baton_library(baton_kernel_build
    SOURCES builder.cpp cache.cpp config.cpp donor.cpp estimate.cpp kernel.cpp layers.cpp make.cpp
            manifest.cpp objects.cpp origins.cpp overlay.cpp source.cpp source_files.cpp store.cpp
            tool_versions.cpp toolchain.cpp tree.cpp
    USES baton_support nlohmann_json::nlohmann_json)
