#pragma once

#include "runtime/posix/mailbox.h"
#include "target/process/traps/functions.h"

#include <Zydis/Zydis.h>
#include <array>

namespace baton {

/// One x86-64 instruction, as far as traps are concerned.
class Instruction {
public:
    /// Nothing if some bytes are no instruction: hand-written assembly may have data among its
    /// code, which a trap would damage.
    static std::vector<Instruction> all_of(const FunctionCode& function);

    uint64_t address() const { return address_; }
    bool is_call() const { return decoded_.meta.category == ZYDIS_CATEGORY_CALL; }

    /// Whether the next instruction can follow it.
    bool falls_through() const;

    /// Where a direct call or jump leads.
    std::optional<uint64_t> target() const;

    /// Whether it makes rbp a frame pointer.
    bool sets_up_frame() const;

    /// Each gives the trap if the instruction is of that sort, and could run in a stub.
    std::optional<baton_trap> as_atomic() const;
    std::optional<baton_trap> as_fence() const;
    std::optional<baton_trap> as_pause() const;
    std::optional<baton_trap> as_clock_reading() const;
    std::optional<baton_trap> as_access() const;
    std::optional<baton_trap> as_entry(baton_trap_kind kind) const;

private:
    using Operands = std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT>;

    Operands operands() const;
    bool is_locked() const;
    baton_trap trap_of_kind(baton_trap_kind kind) const;
    std::optional<baton_trap> on_memory_operand() const;

    uint64_t address_ = 0;
    uint8_t first_byte_ = 0;
    ZydisDecoderContext context_;
    ZydisDecodedInstruction decoded_;
};

} // namespace baton
