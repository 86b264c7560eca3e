#pragma once

#include "fuzz/calls/values.h"

namespace baton::fuzz {

/// The value of an argument whose type says itself how it is laid out: a number, or the bytes that
/// it points to. `call` is the index of its call, and `free_address` is as for arguments_of().
Value place_argument(const Argument& argument, size_t call, uint64_t& free_address);

} // namespace baton::fuzz
