#include "target/process/traps/instruction.h"

#include <algorithm>
#include <sys/ucontext.h>

namespace baton {
namespace {

const ZydisDecoder& decoder() {
    static const ZydisDecoder instance = [] {
        ZydisDecoder made;
        ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        return made;
    }();
    return instance;
}

/// Nothing for a register that no ucontext_t has.
std::optional<uint8_t> number_of(ZydisRegister name) {
    constexpr std::array<uint8_t, 16> numbers = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

    if (name == ZYDIS_REGISTER_NONE || name == ZYDIS_REGISTER_RIP) {
        return BATON_NO_REGISTER;
    }
    if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15) {
        return std::nullopt;
    }
    return numbers.at(name - ZYDIS_REGISTER_RAX);
}

/// These name memory that they do not touch, or only partly.
bool only_names_memory(const ZydisDecodedInstruction& decoded) {
    const ZydisInstructionCategory category = decoded.meta.category;
    const bool has_mask = decoded.avx.mask.reg > ZYDIS_REGISTER_K0;
    return category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP ||
           category == ZYDIS_CATEGORY_PREFETCH || has_mask ||
           std::string_view(ZydisMnemonicGetString(decoded.mnemonic)).find("maskmov") !=
               std::string_view::npos;
}

} // namespace

std::vector<Instruction> Instruction::all_of(const FunctionCode& function) {
    std::vector<Instruction> all;
    all.reserve(function.bytes.size() / 3);

    for (size_t offset = 0; offset < function.bytes.size(); offset += all.back().decoded_.length) {
        Instruction& next = all.emplace_back();
        next.address_ = function.address + offset;
        next.first_byte_ = static_cast<uint8_t>(function.bytes[offset]);
        if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
                &decoder(), &next.context_, function.bytes.data() + offset,
                function.bytes.size() - offset, &next.decoded_))) {
            return {};
        }
    }
    return all;
}

Instruction::Operands Instruction::operands() const {
    Operands operands = {};
    ZydisDecoderDecodeOperands(&decoder(), &context_, &decoded_, operands.data(),
                               decoded_.operand_count_visible);
    return operands;
}

bool Instruction::falls_through() const {
    return decoded_.meta.category != ZYDIS_CATEGORY_UNCOND_BR &&
           decoded_.meta.category != ZYDIS_CATEGORY_RET;
}

std::optional<uint64_t> Instruction::target() const {
    const auto& distance = decoded_.raw.imm[0];
    if (distance.is_relative == 0) {
        return std::nullopt;
    }
    return address_ + decoded_.length + distance.value.u;
}

bool Instruction::sets_up_frame() const {
    if (decoded_.mnemonic != ZYDIS_MNEMONIC_MOV) {
        return false;
    }

    const Operands both = operands();
    return both[0].type == ZYDIS_OPERAND_TYPE_REGISTER && both[0].reg.value == ZYDIS_REGISTER_RBP &&
           both[1].type == ZYDIS_OPERAND_TYPE_REGISTER && both[1].reg.value == ZYDIS_REGISTER_RSP;
}

baton_trap Instruction::trap_of_kind(baton_trap_kind kind) const {
    return {.place = static_cast<uint32_t>(address_),
            .base = BATON_NO_REGISTER,
            .index = BATON_NO_REGISTER,
            .kind = static_cast<uint8_t>(kind),
            .length = decoded_.length,
            .first_byte = first_byte_};
}

std::optional<baton_trap> Instruction::on_memory_operand() const {
    const Operands all = operands();
    const auto* operand =
        std::ranges::find(all, ZYDIS_OPERAND_TYPE_MEMORY, &ZydisDecodedOperand::type);
    if (operand == all.end() || operand->mem.type != ZYDIS_MEMOP_TYPE_MEM) {
        return std::nullopt;
    }

    const auto& memory = operand->mem;
    const std::optional<uint8_t> base = number_of(memory.base);
    const std::optional<uint8_t> index = number_of(memory.index);
    const bool is_thread_local =
        memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS;
    if (!base || !index || is_thread_local || operand->size == 0 || operand->size / 8 > UINT8_MAX ||
        memory.disp.value != static_cast<int32_t>(memory.disp.value)) {
        return std::nullopt;
    }

    const bool writes = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    const bool reads = (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    baton_trap trap = trap_of_kind(!writes                        ? BATON_TRAP_READ
                                   : reads && operand->size <= 64 ? BATON_TRAP_UPDATE
                                                                  : BATON_TRAP_WRITE);
    trap.displacement = static_cast<int32_t>(memory.disp.value);
    trap.base = *base;
    trap.index = *index;
    trap.scale = memory.scale;
    trap.size = static_cast<uint8_t>(operand->size / 8);
    trap.relative_at = memory.base == ZYDIS_REGISTER_RIP ? decoded_.raw.disp.offset : 0;
    return trap;
}

bool Instruction::is_locked() const {
    return (decoded_.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0 ||
           decoded_.mnemonic == ZYDIS_MNEMONIC_XCHG;
}

std::optional<baton_trap> Instruction::as_atomic() const {
    std::optional<baton_trap> trap =
        is_locked() && !as_fence() ? on_memory_operand() : std::nullopt;
    if (trap) {
        trap->kind = BATON_TRAP_ATOMIC;
    }
    return trap;
}

std::optional<baton_trap> Instruction::as_fence() const {
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_SFENCE) {
        return trap_of_kind(BATON_TRAP_STORE_FENCE);
    }
    if (decoded_.mnemonic == ZYDIS_MNEMONIC_LFENCE) {
        return trap_of_kind(BATON_TRAP_LOAD_FENCE);
    }

    // To add 0 to a word of the stack is the usual fence.
    const auto& constant = decoded_.raw.imm[0];
    const std::optional<baton_trap> word =
        is_locked() && constant.size != 0 && constant.value.u == 0 ? on_memory_operand()
                                                                   : std::nullopt;
    const bool is_full = decoded_.mnemonic == ZYDIS_MNEMONIC_MFENCE ||
                         decoded_.mnemonic == ZYDIS_MNEMONIC_CPUID ||
                         (word && word->base == REG_RSP);
    return is_full ? std::optional(trap_of_kind(BATON_TRAP_FENCE)) : std::nullopt;
}

std::optional<baton_trap> Instruction::as_pause() const {
    const ZydisMnemonic name = decoded_.mnemonic;
    const bool pauses = name == ZYDIS_MNEMONIC_PAUSE || name == ZYDIS_MNEMONIC_TPAUSE ||
                        name == ZYDIS_MNEMONIC_UMWAIT;
    return pauses ? std::optional(trap_of_kind(BATON_TRAP_PAUSE)) : std::nullopt;
}

std::optional<baton_trap> Instruction::as_clock_reading() const {
    if (decoded_.mnemonic != ZYDIS_MNEMONIC_RDTSC && decoded_.mnemonic != ZYDIS_MNEMONIC_RDTSCP) {
        return std::nullopt;
    }

    // The second gives the number of the CPU as well.
    baton_trap trap = trap_of_kind(BATON_TRAP_CLOCK);
    trap.size =
        sizeof(uint64_t) + (decoded_.mnemonic == ZYDIS_MNEMONIC_RDTSCP ? sizeof(uint32_t) : 0);
    return trap;
}

std::optional<baton_trap> Instruction::as_access() const {
    if (decoded_.meta.category == ZYDIS_CATEGORY_STRINGOP) {
        const std::string_view name = ZydisMnemonicGetString(decoded_.mnemonic);
        const bool copies = name.starts_with("movs");
        baton_trap trap = trap_of_kind(copies ? BATON_TRAP_COPY : BATON_TRAP_FILL);
        trap.size = decoded_.operand_width / 8;

        const bool repeats = (decoded_.attributes & ZYDIS_ATTRIB_HAS_REP) != 0;
        return repeats && (copies || name.starts_with("stos")) ? std::optional(trap) : std::nullopt;
    }

    const bool has_memory_operand =
        (decoded_.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 && decoded_.raw.modrm.mod != 3;
    if (!has_memory_operand || decoded_.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE ||
        only_names_memory(decoded_)) {
        return std::nullopt;
    }
    return on_memory_operand();
}

std::optional<baton_trap> Instruction::as_entry(baton_trap_kind kind) const {
    const bool can_move = (decoded_.attributes & ZYDIS_ATTRIB_IS_RELATIVE) == 0 && !is_call();
    return can_move ? std::optional(trap_of_kind(kind)) : std::nullopt;
}

} // namespace baton
