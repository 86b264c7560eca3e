#include "target/kernel/vm/disk.h"

#include "config/settings.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"
#include "target/kernel/vm/shared_ram.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace baton {
namespace {

constexpr uint64_t largest_size = uint64_t{1} << 40;
constexpr std::string_view qcow2_magic = "QFI\xfb";

uint64_t parse_size(const std::string& text) {
    uint64_t number = 0;
    const char* const end = text.data() + text.size();
    const auto [rest, error] = std::from_chars(text.data(), end, number);

    std::string unit(rest, end);
    std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
    unsigned shift = 0;
    for (const std::string letter : {"K", "M", "G", "T"}) {
        shift += 10;
        if (error == std::errc() &&
            (unit == letter || unit == letter + "B" || unit == letter + "IB")) {
            return number > largest_size >> shift ? UINT64_MAX : number << shift;
        }
    }
    throw bad_input(
        fmt::format("the disk {} is neither a size nor an image that exists", text),
        "Give a whole number with K, M or G, such as 64M, or a path such as ./disk.img.");
}

Descriptor open_image(const std::string& path) {
    std::error_code ignored;
    if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)) {
        throw bad_input(fmt::format("the disk {} is not a plain file", path),
                        "The VM gets none of the host's folders or devices. Make an image of it.");
    }

    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file) {
        throw bad_input(fmt::format("cannot read the disk {}: {}", path, std::strerror(errno)),
                        "Check its name and its permissions.");
    }
    return file;
}

/// Any other image is raw. qemu-img is not left to guess the format, because it knows more of them,
/// and some of those name other files of the host.
bool is_qcow2(const Descriptor& image, const std::string& path) {
    std::string start(qcow2_magic.size(), '\0');
    if (pread(image.get(), start.data(), start.size(), 0) < 0) {
        throw system_failure("read " + path);
    }
    return start == qcow2_magic;
}

/// Runs qemu-img, which can open `image` by its `path_of()`.
CommandResult run_qemu_img(std::vector<std::string> arguments, const Descriptor& image) {
    arguments.insert(arguments.begin(), require_program("qemu-img", "qemu-utils"));
    return run_command({.arguments = std::move(arguments), .inherited = {image.get()}});
}

/// The size of the disk that a qcow2 image holds. An image that refers to another file is bad
/// input.
uint64_t checked_qcow2_size(const Descriptor& image, const std::string& path) {
    const CommandResult result = run_qemu_img(
        {"info", "-f", "qcow2", "--force-share", "--output=json", path_of(image)}, image);
    const nlohmann::json info = nlohmann::json::parse(result.output, nullptr, false);
    if (!result.succeeded || info.is_discarded()) {
        throw bad_input(
            fmt::format("QEMU cannot open the disk {}: {}", path, printable(trim(result.output))),
            "Check the image with `qemu-img check`.");
    }

    if (info.contains("backing-filename") ||
        info.at("format-specific").at("data").contains("data-file")) {
        throw bad_input(fmt::format("the disk {} keeps its data in another file", path),
                        "Make one file of it with `qemu-img convert`.");
    }
    return info.at("virtual-size");
}

/// The bytes of a qcow2 image with no data. QEMU's own `snapshot=on` would make one in /var/tmp.
std::string empty_qcow2(uint64_t size) {
    const Descriptor image = memory_file("baton-disk");
    const CommandResult result =
        run_qemu_img({"create", "-f", "qcow2", path_of(image), std::to_string(size)}, image);
    if (!result.succeeded) {
        throw broken(fmt::format("qemu-img cannot make a disk: {}", trim(result.output)));
    }
    return read_file(path_of(image));
}

} // namespace

Disk Disk::open(const std::string& source) {
    Disk disk;
    uint64_t size = 0;

    if (is_path(source)) {
        auto file = std::make_shared<const Descriptor>(open_image(source));
        const bool is_raw = !is_qcow2(*file, source);
        size = is_raw ? fs::file_size(source) : checked_qcow2_size(*file, source);
        disk.layers_.push_back({std::move(file), is_raw ? "raw" : "qcow2"});
    } else {
        size = parse_size(source);
    }

    if (size == 0 || size > largest_size) {
        throw bad_input(fmt::format("the disk {} is {}", source, size == 0 ? "empty" : "too large"),
                        "A disk holds from 1 KiB to 1 TiB.");
    }

    // qemu-img rounds the size up to whole sectors.
    disk.empty_layer_ = std::make_shared<const std::string>(empty_qcow2(size));
    return disk;
}

Disk Disk::with_new_layer() const {
    Disk disk = *this;
    disk.layers_.push_back(
        {std::make_shared<const Descriptor>(memory_file("baton-disk", *empty_layer_)), "qcow2"});
    return disk;
}

std::string Disk::describe(const std::string& node_name) const {
    nlohmann::json below;
    for (const Layer& layer : layers_) {
        const bool read_only = &layer != &layers_.back();
        nlohmann::json node = {{"driver", layer.format},
                               {"read-only", read_only},
                               {"file",
                                {{"driver", "file"},
                                 {"filename", path_of(*layer.file)},
                                 {"read-only", read_only},
                                 {"locking", "off"}}}};
        if (layer.format == "qcow2") {
            node["backing"] = below;
        }
        below = std::move(node);
    }

    below["node-name"] = node_name;
    return below.dump();
}

std::vector<int> Disk::descriptors() const {
    std::vector<int> numbers;
    numbers.reserve(layers_.size());
    for (const Layer& layer : layers_) {
        numbers.push_back(layer.file->get());
    }
    return numbers;
}

} // namespace baton
