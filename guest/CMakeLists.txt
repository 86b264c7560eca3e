add_executable(baton_guest
    calls.c cpus.c init.c machine.c mailbox.c memory.c modules.c preparation.c program.c
    pseudo_calls.c reset.c syscalls.c test_case.c worker.c)
target_include_directories(baton_guest PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(baton_guest PRIVATE _GNU_SOURCE)
target_link_libraries(baton_guest PRIVATE baton_warnings pthread ${CMAKE_DL_LIBS})

# Lazy binding would fault and write in the middle of a run.
target_link_options(baton_guest PRIVATE -Wl,-z,now -s)
target_link_options(baton_guest PRIVATE -Wl,--export-dynamic-symbol=baton_hook_*)

add_executable(baton_scheduler_loader load_scheduler.c)
target_include_directories(baton_scheduler_loader PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(baton_scheduler_loader PRIVATE _GNU_SOURCE)
target_link_libraries(baton_scheduler_loader PRIVATE baton_warnings PkgConfig::libbpf PkgConfig::libelf)
target_link_options(baton_scheduler_loader PRIVATE -s)

add_library(baton_self_test MODULE self_test.c)
target_include_directories(baton_self_test PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(baton_self_test PRIVATE _GNU_SOURCE)
target_link_libraries(baton_self_test PRIVATE baton_warnings)
target_link_options(baton_self_test PRIVATE -Wl,-z,now -s)
