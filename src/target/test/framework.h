#pragma once

#include <cstdint>

namespace baton {

/// What a program that tests the kernel is built on.
enum class Framework : uint8_t {
    Syzkaller,
    Ltp,
    Kselftest,
};

} // namespace baton
