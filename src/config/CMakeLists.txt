baton_library(baton_config
    SOURCES allowed_folders.cpp option_table.cpp options.cpp setting_paths.cpp settings.cpp
            settings_file.cpp toml_values.cpp
    USES baton_support PkgConfig::toml)
