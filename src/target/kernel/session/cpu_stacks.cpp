#include "target/kernel/session/cpu_stacks.h"

#include "support/error.h"
#include "support/text.h"

#include <charconv>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <ranges>

namespace baton {
namespace {

constexpr size_t most_frames = 48;
constexpr uint64_t kernel_half = uint64_t{1} << 63;

/// Where a pt_regs has the two, as the frame pointer of an interrupt points to one.
constexpr uint64_t saved_rbp = 4 * sizeof(uint64_t);
constexpr uint64_t saved_rip = 16 * sizeof(uint64_t);

uint64_t number_after(std::string_view text, std::string_view key) {
    uint64_t number = 0;
    if (const size_t place = text.find(key); place != std::string_view::npos) {
        std::from_chars(text.data() + place + key.size(), text.data() + text.size(), number, 16);
    }
    return number;
}

class Cpu {
public:
    Cpu(Qmp& monitor, size_t number) : monitor_(monitor), number_(number) {}

    /// The instructions that it is in, the innermost first. None if it is in user space.
    std::vector<uint64_t> stack() const {
        const std::string registers = ask("info registers");
        std::vector<uint64_t> places;
        uint64_t place = number_after(registers, "RIP=");
        uint64_t frame = number_after(registers, "RBP=");

        while (place >= kernel_half && places.size() < most_frames) {
            places.push_back(place);
            if (frame < kernel_half) {
                break;
            }

            const bool is_interrupt = (frame & 1) != 0;
            place = is_interrupt ? word_at(frame - 1 + saved_rip) : word_at(frame + 8);
            place -= is_interrupt || place == 0 ? 0 : 1;
            frame = word_at(is_interrupt ? frame - 1 + saved_rbp : frame);
        }
        return places;
    }

private:
    std::string ask(const std::string& command) const {
        const nlohmann::json answer = monitor_.execute(
            "human-monitor-command", {{"command-line", command}, {"cpu-index", number_}});
        return answer.is_string() ? answer.get<std::string>() : "";
    }

    uint64_t word_at(uint64_t address) const {
        return number_after(ask(fmt::format("x /1gx {:#x}", address)), ": 0x");
    }

    Qmp& monitor_;
    size_t number_;
};

std::string describe_stack(const std::vector<uint64_t>& places, const Symbols& symbols) {
    std::string text;
    for (const uint64_t place : places) {
        for (const SourceFrame& frame :
             symbols.frames_at(CodeAddress{place}) | std::views::reverse) {
            if (!frame.file.starts_with("kernel/baton/")) {
                text += fmt::format("  {} {}:{}\n", frame.function, frame.file, frame.line);
            }
        }
    }
    return text;
}

} // namespace

std::string describe_cpus(Qmp& monitor, const Symbols& symbols) {
    try {
        monitor.execute("stop");
        const size_t count = monitor.execute("query-cpus-fast", nlohmann::json::object()).size();
        std::string text;
        std::vector<size_t> idle;

        for (size_t number = 0; number < count; ++number) {
            const std::vector<uint64_t> places = Cpu(monitor, number).stack();
            const std::string stack = describe_stack(places, symbols);
            if (contains(stack, "  do_idle ") && contains(lines_of(stack).front(), "halt")) {
                idle.push_back(number);
            } else {
                text += fmt::format("\nCPU {} is in {}\n{}", number,
                                    places.empty() ? "user space" : "the kernel", stack);
            }
        }
        return text + (idle.empty() ? "" : fmt::format("\nIdle CPUs: {}\n", fmt::join(idle, ", ")));
    } catch (const Error& error) {
        return fmt::format("\nThe CPUs' stacks could not be read: {}\n", error.what());
    }
}

} // namespace baton
