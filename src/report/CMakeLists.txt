baton_library(baton_report
    SOURCES bounds.cpp diagram.cpp json.cpp key_points.cpp point_list.cpp results.cpp run_file.cpp
            saved_symbols.cpp text.cpp
            columns.cpp key_waits.cpp narrator.cpp origins.cpp perfetto.cpp selftest.cpp
            shard_results.cpp
    USES baton_search nlohmann_json::nlohmann_json PkgConfig::zstd)
