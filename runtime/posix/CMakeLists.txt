# Two relocatable objects: program.o goes into executables, and library.o into shared libraries.
# preload.so is program.o for the programs without hooks that a run executes.
function(baton_runtime_object name)
    add_library(baton_${name}_parts OBJECT ${ARGN})
    target_link_libraries(baton_${name}_parts PRIVATE baton_warnings)
    target_compile_definitions(baton_${name}_parts PRIVATE _GNU_SOURCE)

    # Cleanups have to run when a thread is cancelled or throws. Debug information would hide that a
    # program has none. The hooks rely on tail calls, whatever the type of the build.
    target_compile_options(baton_${name}_parts PRIVATE
        -O2 -g0 -fPIC -fvisibility=hidden -fno-semantic-interposition -fexceptions -mcx16
        -fno-builtin -fno-stack-protector -fno-strict-aliasing -fno-lto -U_FORTIFY_SOURCE)

    # Only what is meant for the program stays global, so none of its own names can clash.
    add_custom_command(OUTPUT ${name}.o
        COMMAND ${CMAKE_LINKER} -r -T ${CMAKE_CURRENT_SOURCE_DIR}/runtime.ld -o ${name}.o
                $<TARGET_OBJECTS:baton_${name}_parts>
        COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=!baton_hook_*
                --localize-symbol=baton_* ${name}.o
        DEPENDS runtime.ld $<TARGET_OBJECTS:baton_${name}_parts> baton_${name}_parts
        COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

# The names of all system calls, as the initialisers of an array.
execute_process(COMMAND ${CMAKE_C_COMPILER} -E -dM -include sys/syscall.h -xc /dev/null
    OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define __NR_[a-z0-9_]+" names "${macros}")
list(SORT names)
list(TRANSFORM names REPLACE "#define __NR_(.+)" "[__NR_\\1] = \"\\1\",\n")
list(JOIN names "" names)
file(CONFIGURE OUTPUT syscall_names.h CONTENT "${names}")

file(GLOB core_sources CONFIGURE_DEPENDS ../core/*.c)
file(GLOB_RECURSE posix_sources CONFIGURE_DEPENDS *.c)
baton_runtime_object(program ${core_sources} ${posix_sources})
target_include_directories(baton_program_parts PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

baton_runtime_object(library hooks/annotations.c hooks/atomics.c hooks/hooks.c)
target_compile_definitions(baton_library_parts PRIVATE BATON_IN_LIBRARY)

add_custom_command(OUTPUT preload.so
    COMMAND ${CMAKE_C_COMPILER} -shared -s -Wl,-Bsymbolic,-z,now -o preload.so program.o
    DEPENDS program.o VERBATIM)

add_custom_target(baton_posix_runtime DEPENDS program.o library.o preload.so)
