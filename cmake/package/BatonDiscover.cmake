# Read by CTest, for baton_discover_tests().
cmake_policy(VERSION 3.21)

# Adds one entry of `baton test --list --json`. The schedule of a test that was renamed has no name.
# It runs nothing, and so fails instead of dropping out.
function(_baton_add_listed_test entry prefix command)
    string(JSON name GET "${entry}" name)
    string(JSON skipped GET "${entry}" skipped)
    string(JSON count LENGTH "${entry}" arguments)
    if(NOT count EQUAL 1)
        return()
    endif()

    string(JSON argument GET "${entry}" arguments 0)
    if(name STREQUAL "")
        string(REGEX REPLACE "^--(gtest_filter|test-case)=" "" name "${argument}")
    endif()

    # A test is listed once for each of its schedules.
    string(MD5 key "${prefix}${command}${argument}")
    if(NOT DEFINED _baton_added_${key})
        add_test("${prefix}${name}" ${command} -- "${argument}")
        set_tests_properties("${prefix}${name}" PROPERTIES LABELS baton DISABLED ${skipped})
        set(_baton_added_${key} TRUE PARENT_SCOPE)
        set(has_tests TRUE PARENT_SCOPE)
    endif()
endfunction()

# `command` is `baton test` with the program and its options.
function(_baton_discover program filter prefix command)
    execute_process(COMMAND ${command} --list --json --filter "${filter}"
        OUTPUT_VARIABLE listing ERROR_QUIET)
    string(JSON count ERROR_VARIABLE error LENGTH "${listing}" tests)

    set(has_tests FALSE)
    if(NOT error)
        math(EXPR last "${count} - 1")
        foreach(index RANGE ${last})
            string(JSON entry GET "${listing}" tests ${index})
            _baton_add_listed_test("${entry}" "${prefix}" "${command}")
        endforeach()
    endif()

    if(NOT has_tests)
        get_filename_component(name "${program}" NAME)
        add_test("${prefix}${name}_HAS_NO_TESTS" "${name} is not built, or lists no test")
        set_tests_properties("${prefix}${name}_HAS_NO_TESTS" PROPERTIES LABELS baton)
    endif()
endfunction()
