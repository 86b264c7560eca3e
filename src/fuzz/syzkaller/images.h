#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace baton::fuzz {

/// A program has a disk's image compressed by zlib, in Base64. Nothing if that is damaged, or if
/// the disk would not fit into the VM's memory.
std::optional<std::string> unpack_image(std::string_view text);

} // namespace baton::fuzz
