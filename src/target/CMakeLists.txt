add_subdirectory(kernel/build)
add_subdirectory(process/build)

baton_library(baton_target
    SOURCES elf_file.cpp failing_allocations.cpp hang.cpp output_capture.cpp output_pattern.cpp
            skip_check.cpp source_file.cpp test_case.cpp
    USES baton_schedule PkgConfig::libdw)

baton_library(baton_kernel_target
    SOURCES kernel/disk.cpp kernel/guest_test.cpp kernel/initramfs.cpp kernel/kernel_target.cpp
            kernel/machine_checks.cpp kernel/open.cpp kernel/sched_ext.cpp
            kernel/module_builder.cpp kernel/module_source.cpp kernel/modules.cpp
            kernel/preparation.cpp kernel/qemu.cpp kernel/qmp.cpp
            kernel/rules.cpp kernel/session.cpp kernel/shared_ram.cpp kernel/snapshot.cpp
            kernel/snapshot_file.cpp kernel/equipment_files.cpp
            kernel/cpu_stacks.cpp kernel/stall.cpp kernel/uninstrumented.cpp kernel/work_keys.cpp
            kernel/vm_runner.cpp
    USES baton_target baton_kernel_build nlohmann_json::nlohmann_json)

baton_library(baton_process_target
    SOURCES process/ending.cpp process/footprint.cpp process/mailbox.cpp process/module_symbols.cpp
            process/process_target.cpp process/server.cpp process/stacks.cpp
            process/stuck_threads.cpp process/uncontrolled.cpp
    USES baton_target baton_program)

baton_library(baton_prerequisites SOURCES prerequisites.cpp USES baton_kernel_target baton_program)
