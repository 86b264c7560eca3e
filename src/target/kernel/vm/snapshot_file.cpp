#include "target/kernel/vm/snapshot_file.h"

#include "support/digest.h"
#include "support/error.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

namespace baton {
namespace {

constexpr size_t page_size = 4096;
constexpr off_t chunk_size = 64 * page_size;

bool is_zero(std::string_view page) {
    static constexpr std::array<char, page_size> zeros = {};
    return page == std::string_view(zeros.data(), page.size());
}

/// Of the bytes before `end`. Nothing if they cannot be read.
std::optional<uint64_t> checksum(const Descriptor& file, off_t end) {
    std::string chunk;
    uint64_t sum = static_cast<uint64_t>(end);

    for (off_t next = 0; (next = lseek(file.get(), next, SEEK_DATA)) >= 0 && next < end;) {
        next -= next % off_t{page_size};
        chunk.resize(static_cast<size_t>(std::min(chunk_size, end - next)));
        if (pread(file.get(), chunk.data(), chunk.size(), next) != std::ssize(chunk)) {
            return std::nullopt;
        }

        for (size_t start = 0; start < chunk.size(); start += page_size) {
            const std::string_view page = std::string_view(chunk).substr(start, page_size);
            sum += is_zero(page) ? 0 : short_digest(page, static_cast<uint64_t>(next) + start);
        }
        next += std::ssize(chunk);
    }
    return sum;
}

} // namespace

void write_sparsely(const Descriptor& file, const MappedMemory& memory, const fs::path& path) {
    const int source = memory.file().get();

    for (off_t data = 0; (data = lseek(source, data, SEEK_DATA)) >= 0;) {
        for (const off_t hole = lseek(source, data, SEEK_HOLE); data < hole; data += page_size) {
            const std::string_view page(&memory.bytes()[static_cast<size_t>(data)], page_size);
            if (!is_zero(page) &&
                pwrite(file.get(), page.data(), page.size(), data) != std::ssize(page)) {
                throw system_failure("write " + path.string());
            }
        }
    }
}

void copy_sparsely(const Descriptor& file, const Descriptor& copy) {
    for (off_t data = 0; (data = lseek(file.get(), data, SEEK_DATA)) >= 0;) {
        const off_t hole = lseek(file.get(), data, SEEK_HOLE);
        lseek(copy.get(), data, SEEK_SET);
        while (data < hole) {
            if (sendfile(copy.get(), file.get(), &data, static_cast<size_t>(hole - data)) <= 0) {
                throw system_failure("copy the VM's snapshot");
            }
        }
    }
}

Descriptor copy_into_memory(const Descriptor& file) {
    Descriptor copy = memory_file("baton-guest");
    copy_sparsely(file, copy);
    return copy;
}

void seal(const Descriptor& file, const fs::path& path) {
    const off_t end = lseek(file.get(), 0, SEEK_END);
    const std::optional<uint64_t> sum = checksum(file, end);
    if (!sum || pwrite(file.get(), &*sum, sizeof *sum, end) != sizeof *sum) {
        throw system_failure("write " + path.string());
    }
}

bool is_intact(const fs::path& path) {
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    uint64_t sum = 0;
    const off_t end = lseek(file.get(), 0, SEEK_END) - off_t{sizeof sum};
    return end > 0 && pread(file.get(), &sum, sizeof sum, end) == sizeof sum &&
           checksum(file, end) == sum;
}

} // namespace baton
