# `cpack` in the build folder makes a .deb.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Baton project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "turns race conditions into schedules")
set(CPACK_PACKAGE_DESCRIPTION
"Baton finds races in the Linux kernel and in C and C++ programs, forces them,
and saves each as a schedule that replays. Only tests of the kernel need the
suggested packages.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# dpkg-shlibdeps cannot see that the scheduler's loader, which lies inside the program, needs libbpf.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev, libbpf1 (>= 1:1.1)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS g++)
string(JOIN ", " CPACK_DEBIAN_PACKAGE_SUGGESTS
    qemu-system-x86 qemu-utils busybox-static linux-source-6.12 clang-22 lld-22 llvm-22 make flex
    bison bc pahole patch xz-utils perl python3 libelf-dev zlib1g-dev gdb slurm-client)

set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)
include(CPack)
