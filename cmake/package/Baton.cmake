# The functions of find_package(baton). docs/regression-tests.md describes them.
cmake_policy(VERSION 3.21)

# baton_instrument(TARGET...)
function(baton_instrument)
    get_target_property(baton baton::baton IMPORTED_LOCATION)
    get_target_property(include baton::header INTERFACE_INCLUDE_DIRECTORIES)

    foreach(target IN LISTS ARGN)
        if(NOT TARGET ${target})
            message(FATAL_ERROR "baton_instrument: there is no target ${target}")
        endif()
        get_target_property(done ${target} BATON_INSTRUMENTED)
        if(done)
            continue()
        endif()

        _baton_add_launchers(${target} C cc)
        _baton_add_launchers(${target} CXX c++)
        set_property(TARGET ${target} PROPERTY BATON_INSTRUMENTED TRUE)

        # For editors and linters, which do not go through the launcher.
        target_include_directories(${target} SYSTEM PRIVATE "${include}")

        # A program holds Baton's runtime, which has to match the Baton that runs it.
        set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${baton}")
    endforeach()
endfunction()

function(_baton_add_launchers target language wrapper)
    if(CMAKE_${language}_COMPILER MATCHES "(^|/)baton(-cc|-c\\+\\+)?$")
        return()
    endif()

    get_target_property(baton baton::baton IMPORTED_LOCATION)
    foreach(property IN ITEMS ${language}_COMPILER_LAUNCHER ${language}_LINKER_LAUNCHER)
        get_property(outer TARGET ${target} PROPERTY ${property})
        list(JOIN outer " " outer)
        set_property(TARGET ${target} PROPERTY ${property}
            "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/launch.sh" "${baton}" ${wrapper} "launcher=${outer}")
    endforeach()
endfunction()

# Sets `command` to `baton test` for a program, from the caller's arg_SCHEDULES and arg_OPTIONS.
function(_baton_test_command caller program)
    if(arg_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "${caller}: unknown arguments: ${arg_UNPARSED_ARGUMENTS}")
    endif()

    get_filename_component(schedules "${arg_SCHEDULES}" ABSOLUTE)
    if(NOT IS_DIRECTORY "${schedules}")
        message(FATAL_ERROR "${caller}: the folder of schedules ${schedules} does not exist")
    endif()

    if(TARGET ${program})
        baton_instrument(${program})
        set(program "$<TARGET_FILE:${program}>")
    endif()

    get_target_property(baton baton::baton IMPORTED_LOCATION)
    set(command "${baton}" test "${program}" --schedules "${schedules}" ${arg_OPTIONS} PARENT_SCOPE)
endfunction()

# baton_add_test(NAME name COMMAND target-or-file [argument...] [SCHEDULES dir] [OPTIONS option...])
function(baton_add_test)
    cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;SCHEDULES" "COMMAND;OPTIONS")
    if(NOT arg_NAME OR NOT arg_COMMAND)
        message(FATAL_ERROR "baton_add_test needs NAME and COMMAND")
    endif()

    list(POP_FRONT arg_COMMAND program)
    if(NOT TARGET ${program})
        get_filename_component(program "${program}" ABSOLUTE)
    endif()

    _baton_test_command(baton_add_test "${program}")

    # A bare -- would leave out every schedule that has arguments.
    list(LENGTH arg_COMMAND argument_count)
    if(argument_count GREATER 0)
        list(APPEND command --)
    endif()
    add_test(NAME "${arg_NAME}" COMMAND ${command} ${arg_COMMAND})
    set_tests_properties("${arg_NAME}" PROPERTIES LABELS baton)
endfunction()

# baton_discover_tests(TARGET [FILTER pattern] [PREFIX text] [SCHEDULES dir] [OPTIONS option...])
function(baton_discover_tests target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "FILTER;PREFIX;SCHEDULES" "OPTIONS")
    if(NOT TARGET ${target})
        message(FATAL_ERROR "baton_discover_tests: there is no target ${target}")
    endif()
    if(NOT DEFINED arg_FILTER)
        set(arg_FILTER "*")
    endif()

    _baton_test_command(baton_discover_tests ${target})
    string(MD5 call "${ARGV}")
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}-baton-${call}")

    # CTest reads this each time that it starts, so the list is never out of date.
    file(GENERATE OUTPUT "${stem}-$<CONFIG>.cmake" CONTENT
"include([==[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/BatonDiscover.cmake]==])
_baton_discover([==[$<TARGET_FILE:${target}>]==] [==[${arg_FILTER}]==] [==[${arg_PREFIX}]==]
    [==[${command}]==])
")

    get_property(has_many GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
    if(has_many)
        set(configuration "\${CTEST_CONFIGURATION_TYPE}")
    else()
        set(configuration "${CMAKE_BUILD_TYPE}")
    endif()
    file(WRITE "${stem}.cmake" "include(\"${stem}-${configuration}.cmake\")\n")
    set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${stem}.cmake")
endfunction()
