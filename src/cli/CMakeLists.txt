add_executable(baton
    compiler_command.cpp doctor_command.cpp explore_command.cpp export_command.cpp fuzz_command.cpp
    fuzz_calls.cpp kernel_command.cpp main.cpp manual_command.cpp merge_command.cpp
    minimise_command.cpp open_target.cpp replay_command.cpp schedule_options.cpp shards.cpp
    show_command.cpp syz_search.cpp syz_test.cpp test_command.cpp test_options.cpp test_watcher.cpp
    trace_command.cpp ui_commands.cpp)
target_link_libraries(baton PRIVATE
    baton_export baton_kernel_target baton_prerequisites baton_process_target baton_program
    baton_server baton_suite baton_syzkaller baton_terminal CLI11::CLI11)
target_compile_definitions(baton PRIVATE BATON_VERSION="${PROJECT_VERSION}")
set_target_properties(baton PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
baton_batch(baton)

# Optimising CLI11 takes long. With -O0, though, the linker would give all the other code these files'
# slow copies of the library's templates.
target_compile_options(baton PRIVATE -O1)

install(TARGETS baton)

foreach(name IN ITEMS baton-cc baton-c++)
    file(CREATE_LINK baton ${PROJECT_BINARY_DIR}/${name} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/${name} TYPE BIN)
endforeach()
