#include "target/kernel/disk.h"

#include "config/settings.h"
#include "support/error.h"
#include "target/kernel/shared_ram.h"

#include <charconv>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace baton {
namespace {

constexpr uint64_t sector_size = 512;
constexpr uint64_t largest_size = uint64_t{1} << 40;

// From docs/interop/qcow2.txt in QEMU's source. Numbers are big-endian.
constexpr std::string_view qcow2_magic = "QFI\xfb";
constexpr unsigned cluster_bits = 16;
constexpr size_t cluster_size = size_t{1} << cluster_bits;
constexpr uint64_t external_data_feature = 4;

struct Field {
    size_t offset;
    size_t size;
};

constexpr Field version_field = {4, 4};
constexpr Field backing_file_field = {8, 8};
constexpr Field cluster_bits_field = {20, 4};
constexpr Field size_field = {24, 8};
constexpr Field top_entries_field = {36, 4};
constexpr Field top_table_field = {40, 8};
constexpr Field count_table_field = {48, 8};
constexpr Field count_clusters_field = {56, 4};
constexpr Field features_field = {72, 8};

uint64_t get(std::string_view bytes, Field field) {
    uint64_t value = 0;
    for (const char byte : bytes.substr(field.offset, field.size)) {
        value = value << 8 | static_cast<unsigned char>(byte);
    }
    return value;
}

void put(std::string& bytes, Field field, uint64_t value) {
    for (size_t index = field.size; index-- > 0; value >>= 8) {
        bytes[field.offset + index] = static_cast<char>(value);
    }
}

/// QEMU's own `snapshot=on` would make this in /var/tmp. It has a cluster each for the header, the
/// table of reference counts, one block of those, and the top table of clusters.
std::string empty_qcow2(uint64_t size) {
    constexpr size_t clusters = 4;
    constexpr uint64_t bytes_per_entry = cluster_size * (cluster_size / sizeof(uint64_t));

    std::string image(qcow2_magic);
    image.resize(clusters * cluster_size);
    put(image, version_field, 2);
    put(image, cluster_bits_field, cluster_bits);
    put(image, size_field, size);
    put(image, top_entries_field, (size + bytes_per_entry - 1) / bytes_per_entry);
    put(image, top_table_field, 3 * cluster_size);
    put(image, count_table_field, cluster_size);
    put(image, count_clusters_field, 1);

    put(image, {cluster_size, sizeof(uint64_t)}, 2 * cluster_size);
    for (size_t index = 0; index < clusters; ++index) {
        put(image, {2 * cluster_size + index * sizeof(uint16_t), sizeof(uint16_t)}, 1);
    }
    return image;
}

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

void refuse_other_files(std::string_view header, const std::string& path) {
    const bool has_data_file = get(header, version_field) > 2 &&
                               (get(header, features_field) & external_data_feature) != 0;
    if (get(header, backing_file_field) != 0 || has_data_file) {
        throw bad_input(fmt::format("the disk {} keeps its data in another file", path),
                        "Make one file of it with `qemu-img convert`.");
    }
}

} // namespace

Disk Disk::open(const std::string& source) {
    Disk disk;

    if (is_path(source)) {
        auto file = std::make_shared<const Descriptor>(open_image(source));
        std::string header(sector_size, '\0');
        if (pread(file->get(), header.data(), header.size(), 0) < 0) {
            throw system_failure("read " + source);
        }

        const bool is_qcow2 = header.starts_with(qcow2_magic);
        if (is_qcow2) {
            refuse_other_files(header, source);
        }
        disk.size_ = is_qcow2 ? get(header, size_field) : fs::file_size(source);
        disk.layers_.push_back({std::move(file), is_qcow2 ? "qcow2" : "raw"});
    } else {
        disk.size_ = parse_size(source);
    }

    if (disk.size_ == 0 || disk.size_ > largest_size) {
        throw bad_input(
            fmt::format("the disk {} is {}", source, disk.size_ == 0 ? "empty" : "too large"),
            "A disk holds from 1 KiB to 1 TiB.");
    }
    disk.size_ = (disk.size_ + sector_size - 1) / sector_size * sector_size;
    return disk;
}

Disk Disk::with_new_layer() const {
    Disk disk = *this;
    disk.layers_.push_back(
        {std::make_shared<const Descriptor>(memory_file("baton-disk", empty_qcow2(size_))),
         "qcow2"});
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
