#include "target/kernel/vm/initramfs.h"

#include "support/embedded.h"
#include "support/error.h"
#include "support/packages.h"
#include "support/process.h"
#include "support/text.h"
#include "target/kernel/vm/shared_ram.h"
#include "target/test/test_case.h"

#include <algorithm>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

namespace baton {
namespace {

/// The "newc" format, which Documentation/driver-api/early-userspace/buffer-format.rst describes.
class Archive {
public:
    void add(std::string_view path, unsigned mode, std::string_view contents = {}) {
        if (path.starts_with('/')) {
            path.remove_prefix(1);
        }

        const size_t zero = 0;
        const size_t links = 1;
        bytes_ += "070701";
        for (const size_t field : {++inode_, size_t{mode}, zero, zero, links, zero, contents.size(),
                                   zero, zero, zero, zero, path.size() + 1, zero}) {
            bytes_ += fmt::format("{:08x}", field);
        }

        append_padded(std::string(path) + '\0');
        append_padded(contents);
    }

    std::string finish() {
        add("TRAILER!!!", 0);
        return std::move(bytes_);
    }

private:
    void append_padded(std::string_view data) {
        bytes_ += data;
        bytes_.resize((bytes_.size() + 3) / 4 * 4);
    }

    std::string bytes_;
    size_t inode_ = 0;
};

constexpr unsigned folder_mode = S_IFDIR | 0755;
constexpr unsigned program_mode = S_IFREG | 0755;
constexpr unsigned text_mode = S_IFREG | 0644;
constexpr unsigned link_mode = S_IFLNK | 0777;

void add_shell(Archive& archive, const fs::path& busybox) {
    const CommandResult applets = run_command({{busybox, "--list"}});
    if (!applets.succeeded) {
        throw broken(busybox.string() + " cannot list its commands",
                     "Install BusyBox: " + install_command({"busybox-static"}));
    }

    archive.add("bin/busybox", program_mode, read_file(busybox));
    for (const std::string_view applet : lines_of(applets.output)) {
        if (applet != "busybox") {
            archive.add(fmt::format("bin/{}", applet), link_mode, "busybox");
        }
    }
}

std::vector<Library> libraries_of_image(std::string_view image) {
    const Descriptor file = memory_file("baton-program", image);
    return libraries_of(fmt::format("/proc/{}/fd/{}", getpid(), file.get()));
}

void add_libraries(Archive& archive, const std::vector<Library>& libraries,
                   std::vector<std::string>& names) {
    for (const Library& library : libraries) {
        if (std::ranges::find(names, library.name) == names.end()) {
            archive.add(BATON_LIBRARY_FOLDER "/" + library.name, program_mode,
                        read_file(library.path));
            names.push_back(library.name);
        }
    }
}

/// glibc opens libgcc_s by itself when a thread exits or is cancelled.
std::vector<Library> needed_libraries(std::string_view init, const fs::path& busybox) {
    std::vector<Library> libraries = libraries_of_image(init);

    for (Library& library : libraries_of("/proc/" + std::to_string(getpid()) + "/exe")) {
        if (library.name == "libgcc_s.so.1") {
            libraries.push_back(std::move(library));
        }
    }
    std::ranges::move(libraries_of(busybox), std::back_inserter(libraries));
    return libraries;
}

} // namespace

Initramfs make_initramfs() {
    const std::string_view init = embedded_file("guest/init");
    const fs::path busybox = require_program("busybox", "busybox-static");
    Archive archive;
    Initramfs result;

    for (const char* path : {"baton", BATON_LIBRARY_FOLDER, "bin", "etc", "lib64", "mnt", "usr"}) {
        archive.add(path, folder_mode);
    }
    archive.add("sbin", link_mode, "bin");
    archive.add("usr/bin", link_mode, "../bin");
    archive.add("etc/passwd", text_mode, "root:x:0:0:root:/tmp:/bin/sh\n");
    archive.add("etc/group", text_mode, "root:x:0:\n");
    archive.add("etc/hosts", text_mode, "127.0.0.1 localhost\n");

    archive.add("init", program_mode, init);
    archive.add(dynamic_loader, program_mode, read_file(dynamic_loader));
    add_libraries(archive, needed_libraries(init, busybox), result.libraries);

    // The loader's default folders, which differ between distributions.
    archive.add("lib", link_mode, BATON_LIBRARY_FOLDER);
    archive.add("usr/lib", link_mode, BATON_LIBRARY_FOLDER);
    archive.add("usr/lib64", link_mode, BATON_LIBRARY_FOLDER);
    add_shell(archive, busybox);

    result.archive = archive.finish();
    return result;
}

/// The kernel unpacks one archive after another.
void add_program(Initramfs& initramfs, const GuestFile& executable, const GuestFile& data) {
    Archive archive;
    archive.add(executable.path, program_mode, executable.contents);
    archive.add(data.path, text_mode, data.contents);
    add_libraries(archive, libraries_of_image(executable.contents), initramfs.libraries);
    initramfs.archive += archive.finish();
}

} // namespace baton
