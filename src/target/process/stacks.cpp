#include "target/process/stacks.h"

#include "model/run.h"

#include <fmt/core.h>
#include <ranges>
#include <span>

namespace baton {
namespace {

std::vector<const SourceFrame*> own_frames(const baton_stack& stack, const CodeMap& code) {
    std::vector<const SourceFrame*> frames;
    for (const uint64_t pc : std::span(stack.frames) | std::views::take(stack.depth)) {
        for (const Step& step : code.call_site(pc).steps | std::views::reverse) {
            if (!step.is(Role::Library)) {
                frames.push_back(step.frame);
            }
        }
    }
    return frames;
}

} // namespace

std::string stack_text(const baton_stack& stack, const CodeMap& code) {
    std::string text;
    for (const SourceFrame* frame : own_frames(stack, code)) {
        text += "  " + frame->function;
        text += frame->file.empty() ? "" : " " + frame->file;
        text += frame->line == 0 ? "\n" : fmt::format(":{}\n", frame->line);
    }
    return text.empty() ? "  (in library code)\n" : text;
}

const SourceFrame* innermost_frame(const baton_stack& stack, const CodeMap& code) {
    const std::vector<const SourceFrame*> frames = own_frames(stack, code);
    return frames.empty() ? nullptr : frames.front();
}

std::string in_function(const baton_stack& stack, const CodeMap& code) {
    const SourceFrame* frame = innermost_frame(stack, code);
    return frame == nullptr ? "" : " in " + frame->function;
}

std::string thread_label(uint32_t context) {
    return context < BATON_MAX_CONTEXTS ? context_label(ContextId{static_cast<uint16_t>(context)})
                                        : "an unknown thread";
}

} // namespace baton
