#include "target/process/traps/finder.h"

#include "support/text.h"
#include "symbols/demangle.h"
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

/// Code that is linked into most programs, and orders its threads only through calls that are seen.
constexpr std::array<std::string_view, 9> well_known_prefixes = {
    "_",         "std::",   "operator ", "atexit", "at_quick_exit", "pthread_atfork",
    "testing::", "Catch::", "doctest::"};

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
            names_[address] = name;
        }
    }

    UnhookedCode run() {
        const std::vector<FunctionCode> functions = find_functions(elf_);
        std::unordered_set<size_t> hooked_units;
        for (const FunctionCode& function : functions) {
            if (function.unit && !hooks_.empty() && !hooked_units.contains(*function.unit) &&
                calls_a_hook(Instruction::all_of(function))) {
                hooked_units.insert(*function.unit);
            }
        }

        std::vector<const FunctionCode*> plain;
        for (const FunctionCode& function : functions) {
            if (function.unit && hooked_units.contains(*function.unit)) {
                search_hooked_code(Instruction::all_of(function));
            } else if (!hooks_.contains(function.address)) {
                search_plain_code(Instruction::all_of(function));
                plain.push_back(&function);
            }
        }
        return {std::move(traps_), first_callee_among(plain)};
    }

private:
    bool calls_a_hook(std::span<const Instruction> code) const {
        return std::ranges::any_of(code, [&](const Instruction& instruction) {
            return hooks_.contains(instruction.target().value_or(0));
        });
    }

    bool may_share_memory(std::span<const Instruction> code) const {
        return !calls_a_hook(code) && std::ranges::any_of(code, [&](const Instruction& step) {
            const std::optional<baton_trap> access = step.as_access();
            return step.is_call() || step.as_atomic() || (access && may_be_shared(*access, true));
        });
    }

    std::string first_callee_among(std::span<const FunctionCode* const> plain) const {
        const uint64_t runtime_begin = elf_.address_of("baton_text_begin").value_or(0);
        const uint64_t runtime_end = elf_.address_of("baton_text_end").value_or(0);

        for (const FunctionCode* function : plain) {
            const uint64_t address = function->address;
            if (!callees_.contains(address) || !names_.contains(address) ||
                (address >= runtime_begin && address < runtime_end)) {
                continue;
            }

            std::string name = function_name(names_.at(address));
            const auto starts_it = [&](std::string_view start) {
                return name.starts_with(start);
            };
            if (std::ranges::none_of(well_known_prefixes, starts_it) &&
                may_share_memory(Instruction::all_of(*function))) {
                return name;
            }
        }
        return "";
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
            if (const std::optional<uint64_t> target = code[index].target();
                target && (*target < code.front().address() || *target > code.back().address())) {
                callees_.insert(*target);
            }
            if (add(code[index].as_atomic()) || add(code[index].as_fence()) ||
                add(code[index].as_clock_reading())) {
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
    std::unordered_map<uint64_t, std::string_view> names_;
    /// Where hooked code calls or jumps to.
    std::unordered_set<uint64_t> callees_;
    std::vector<baton_trap> traps_;
};

} // namespace

UnhookedCode find_unhooked_code(const ElfFile& elf) {
    return TrapFinder(elf).run();
}

} // namespace baton
