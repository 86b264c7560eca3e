// What an argument is if a program leaves it out, or asks for it to be worked out.

#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz {

constexpr uint64_t page_bytes = 4096;

/// Where the memory of a program with addresses lies. The first part is for the addresses that it
/// gives, and the second for the memory that it leaves to Baton.
constexpr uint64_t free_memory_begin = BATON_CALL_MEMORY_ADDRESS;
constexpr uint64_t given_memory_size = BATON_GIVEN_MEMORY_SIZE;
constexpr uint64_t given_memory_begin = free_memory_begin - given_memory_size;
constexpr uint64_t free_memory_size = 48 << 20;

/// Zero, empty or the first option, unless the type has only one value.
Argument default_argument(const Type& type, const Descriptions& all);

/// Chooses the automatic options of unions by their conditions, and then sets automatic lengths.
void settle(Call& call, const Descriptions& all);

/// Leaves all addresses, lengths and conditional fields of a call to Baton, and settles it.
void make_automatic(Call& call, const Descriptions& all);

} // namespace baton::fuzz
