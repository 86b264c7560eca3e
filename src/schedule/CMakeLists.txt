baton_library(baton_schedule
    SOURCES allowed_folders.cpp clues.cpp cycles.cpp hand_overs.cpp matching.cpp plan.cpp
            schedule.cpp schedule_file.cpp settings.cpp settings_file.cpp short_forms.cpp
            toml_values.cpp waits.cpp
    USES baton_trace PkgConfig::toml)
