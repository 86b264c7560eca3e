#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace baton {

/// 32 hex digits that identify `bytes` in the cache. Not for security.
std::string digest(std::string_view bytes);

/// 64 bits of the same, which differ from seed to seed.
uint64_t short_digest(std::string_view bytes, uint64_t seed);

/// The digest of a file's contents, which need not fit in memory.
std::string digest_file(const std::filesystem::path& path);

} // namespace baton
