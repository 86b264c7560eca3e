#include "target/process/traps/finder.h"

#include "support/text.h"
#include "target/process/traps/instruction.h"

#include <algorithm>
#include <bit>
#include <span>
#include <sys/ucontext.h>
#include <unordered_map>
#include <unordered_set>

namespace baton {
namespace {

/// The largest access that a call of a hook may have announced.
enum class Announced : uint8_t {
    Nothing,
    UpToSixteenBytes,
    AnySize,
};

/// Every input and output of a C++ stream starts by constructing a sentry.
constexpr std::array<std::string_view, 2> stream_sentries = {"_ZNSo6sentryC1ERSo",
                                                             "_ZNSi6sentryC1ERSib"};

Announced announced_by(std::string_view hook) {
    if (hook.ends_with("_range")) {
        return Announced::AnySize;
    }
    return contains(hook, "read") || contains(hook, "write") || contains(hook, "vptr")
               ? Announced::UpToSixteenBytes
               : Announced::Nothing;
}

bool covers(Announced announced, const baton_trap& access) {
    const bool has_a_hook_of_its_size = access.size <= 16 && std::has_single_bit(access.size);
    return announced == Announced::AnySize ||
           (announced == Announced::UpToSixteenBytes && has_a_hook_of_its_size);
}

class TrapFinder {
public:
    explicit TrapFinder(const ElfFile& elf) : elf_(elf) {
        for (const auto& [name, address] : elf.functions()) {
            if (name.starts_with("__tsan_") || name.starts_with("__sanitizer_")) {
                hooks_[address] = announced_by(name);
            } else if (std::ranges::count(stream_sentries, name) > 0) {
                sentries_.insert(address);
            }
        }
    }

    std::vector<baton_trap> run() {
        const std::vector<FunctionCode> functions = find_functions(elf_);
        std::unordered_set<size_t> hooked_units;
        for (const FunctionCode& function : functions) {
            if (function.unit && !hooks_.empty() && !hooked_units.contains(*function.unit) &&
                calls_a_hook(Instruction::all_of(function))) {
                hooked_units.insert(*function.unit);
            }
        }

        for (const FunctionCode& function : functions) {
            if (function.unit && hooked_units.contains(*function.unit)) {
                search_hooked_code(Instruction::all_of(function));
            } else if (!hooks_.contains(function.address)) {
                search_plain_code(Instruction::all_of(function));
            }
        }
        return std::move(traps_);
    }

private:
    bool calls_a_hook(std::span<const Instruction> code) const {
        return std::ranges::any_of(code, [&](const Instruction& instruction) {
            return hooks_.contains(instruction.target().value_or(0));
        });
    }

    /// Returns whether there was one.
    bool add(const std::optional<baton_trap>& trap) {
        if (trap) {
            traps_.push_back(*trap);
        }
        return trap.has_value();
    }

    void search_plain_code(std::span<const Instruction> code) {
        for (const Instruction& instruction : code) {
            if (sentries_.contains(instruction.address())) {
                add(instruction.as_entry(BATON_TRAP_STREAM));
            } else if (!add(instruction.as_atomic()) && !add(instruction.as_clock_reading())) {
                add(instruction.as_pause());
            }
        }
    }

    /// For each instruction, the most that the last call on any path to it has announced. An access
    /// follows its hook before any other call.
    std::vector<Announced> follow_hooks(std::span<const Instruction> code) const {
        std::vector<Announced> before(code.size(), Announced::Nothing);
        std::vector<std::pair<size_t, Announced>> paths;
        for (size_t index = 0; index < code.size(); ++index) {
            const auto hook = hooks_.find(code[index].target().value_or(0));
            if (hook != hooks_.end() && code[index].is_call()) {
                paths.emplace_back(index + 1, hook->second);
            }
        }

        while (!paths.empty()) {
            const auto [index, announced] = paths.back();
            paths.pop_back();
            if (index == code.size() || before[index] >= announced || code[index].is_call()) {
                continue;
            }

            before[index] = announced;
            if (code[index].falls_through()) {
                paths.emplace_back(index + 1, announced);
            }
            if (const std::optional<uint64_t> target = code[index].target()) {
                const auto place =
                    std::ranges::lower_bound(code, *target, {}, &Instruction::address);
                if (place != code.end() && place->address() == *target) {
                    paths.emplace_back(place - code.begin(), announced);
                }
            }
        }
        return before;
    }

    bool may_be_shared(const baton_trap& access, bool has_frame_pointer) const {
        if (access.relative_at != 0) {
            return elf_.is_writable(access.place + access.length +
                                    static_cast<uint64_t>(int64_t{access.displacement}));
        }
        return access.base != REG_RSP && (access.base != REG_RBP || !has_frame_pointer);
    }

    /// The hooks show a spin loop here, so a pause needs no trap.
    void search_hooked_code(std::span<const Instruction> code) {
        constexpr size_t longest_prologue = 16;
        const std::vector<Announced> announced = follow_hooks(code);
        const bool has_frame_pointer = std::ranges::any_of(
            code.first(std::min(code.size(), longest_prologue)), &Instruction::sets_up_frame);

        for (size_t index = 0; index < code.size(); ++index) {
            if (add(code[index].as_atomic()) || add(code[index].as_clock_reading())) {
                continue;
            }

            const std::optional<baton_trap> access = code[index].as_access();
            if (access && !covers(announced[index], *access) &&
                may_be_shared(*access, has_frame_pointer)) {
                add(access);
            }
        }
    }

    const ElfFile& elf_;
    std::unordered_map<uint64_t, Announced> hooks_;
    std::unordered_set<uint64_t> sentries_;
    std::vector<baton_trap> traps_;
};

} // namespace

std::vector<baton_trap> find_traps(const ElfFile& elf) {
    return TrapFinder(elf).run();
}

} // namespace baton
