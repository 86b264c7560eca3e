#include "fuzz/syzkaller/images.h"

#include <openssl/evp.h>
#include <vector>
#include <zlib.h>

namespace baton::fuzz {
namespace {

constexpr size_t smallest_image = 1 << 20;
constexpr size_t largest_image = 512 << 20;

} // namespace

std::optional<std::string> unpack_image(std::string_view text) {
    std::vector<Bytef> packed(text.size());
    const int packed_size = EVP_DecodeBlock(
        packed.data(), reinterpret_cast<const Bytef*>(text.data()), static_cast<int>(text.size()));

    std::string image;
    for (size_t room = smallest_image; packed_size > 0 && room <= largest_image; room *= 2) {
        image.resize(room);
        uLongf size = room;
        const int status =
            uncompress(reinterpret_cast<Bytef*>(image.data()), &size, packed.data(), packed_size);
        if (status != Z_BUF_ERROR) {
            image.resize(size);
            return status == Z_OK ? std::optional(std::move(image)) : std::nullopt;
        }
    }
    return text.empty() ? std::optional(image) : std::nullopt;
}

} // namespace baton::fuzz
