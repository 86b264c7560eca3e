#include "support/digest.h"

#include "support/error.h"
#include "support/files.h"

#include <array>
#include <cerrno>
#include <fcntl.h>
#include <fmt/core.h>
#include <memory>
#include <unistd.h>
#include <xxhash.h>

namespace baton {
namespace {

std::string hex_digits(XXH128_hash_t hash) {
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

} // namespace

std::string digest(std::string_view bytes) {
    return hex_digits(XXH3_128bits(bytes.data(), bytes.size()));
}

uint64_t short_digest(std::string_view bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string digest_file(const fs::path& path) {
    const Descriptor file = open_file(path, O_RDONLY);
    const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(),
                                                                         XXH3_freeState);
    XXH3_128bits_reset(state.get());

    std::array<char, 65536> buffer;
    while (const ssize_t count = read(file.get(), buffer.data(), buffer.size())) {
        if (count > 0) {
            XXH3_128bits_update(state.get(), buffer.data(), static_cast<size_t>(count));
        } else if (errno != EINTR) {
            throw system_failure("read " + path.string());
        }
    }
    return hex_digits(XXH3_128bits_digest(state.get()));
}

} // namespace baton
