#pragma once

#include "model/code_map.h"
#include "runtime/posix/mailbox.h"

namespace baton {

/// An indented line for each of the program's own frames, the innermost first.
std::string stack_text(const baton_stack& stack, const CodeMap& code);

/// The innermost of those, or null.
const SourceFrame* innermost_frame(const baton_stack& stack, const CodeMap& code);

/// " in transfer", or nothing.
std::string in_function(const baton_stack& stack, const CodeMap& code);

std::string thread_label(uint32_t context);

} // namespace baton
