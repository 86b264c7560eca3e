#include "fuzz/syzkaller/program_file.h"

#include "fuzz/syzkaller/program_reader.h"
#include "support/text.h"

#include <fmt/format.h>

namespace baton::fuzz {
namespace {

const CallType& described(syzlang::Compiler& compiler, const std::string& name,
                          const Origin& origin) {
    const CallType* type = compiler.call(name);
    if (type == nullptr) {
        throw origin.error(
            fmt::format("{} describes no call {}", compiler.checkout().folder().string(), name),
            "Check its spelling, or check out the commit of syzkaller that made the program.");
    }
    return *type;
}

std::string describe_misfits(const fs::path& path, const fs::path& checkout,
                             const std::set<unsigned>& lines) {
    return printable(fmt::format(
        "Some arguments of {} do not fit the descriptions in {}, and got their defaults: "
        "see line{} {}. It may have been made with another version of syzkaller.",
        path.string(), checkout.string(), lines.size() == 1 ? "" : "s", fmt::join(lines, ", ")));
}

/// Lines may end in LF, CR LF or CR. A program's strings have these characters only as escapes.
std::string read_program_text(const fs::path& path) {
    std::string text(without_byte_order_mark(read_input_file(path, "test")));
    for (size_t index = 0; index < text.size(); ++index) {
        if (text[index] == '\r' && text[index + 1] != '\n') {
            text[index] = '\n';
        }
    }
    return text;
}

ProgramFile read_program(const std::string& text, const fs::path& path,
                         syzlang::Checkout& checkout) {
    ProgramFile file = {std::make_unique<Descriptions>()};
    syzlang::Compiler compiler(checkout, *file.descriptions);
    syzlang::ProgramReader reader(compiler);

    Origin origin = {path};
    for (const std::string_view line : lines_of(text)) {
        ++origin.line;
        if (trim(line).empty() || trim(line).starts_with('#')) {
            continue;
        }

        // In syzkaller's logs, such a line stands before each program.
        if (contains(line.substr(0, line.find('\'')), "executing program ")) {
            if (!reader.calls().empty()) {
                throw origin.error("a second program begins here",
                                   "Keep one program in each file.");
            }
            continue;
        }

        const syzlang::WrittenCall written = syzlang::parse_call(trim(line), origin);
        reader.add(described(compiler, written.name, origin), written, origin).text = trim(line);
        if (written.is_async) {
            file.async_calls.push_back(reader.calls().size());
        }
    }
    if (reader.calls().empty()) {
        throw bad_input(path.string() + " has no calls", "Give a program of syzkaller's.");
    }

    if (!reader.misfit_lines().empty()) {
        file.warnings.push_back(describe_misfits(path, checkout.folder(), reader.misfit_lines()));
    }
    compiler.call(exit_call_name);
    compiler.call(unmount_call_name);
    file.calls = std::move(reader.calls());
    return file;
}

} // namespace

ProgramFile read_program_file(const fs::path& path, const fs::path& checkout) {
    const std::string text = read_program_text(path);
    syzlang::Checkout declarations(checkout);
    return read_program(text, path, declarations);
}

ProgramFile read_program_file(const fs::path& path, syzlang::Checkout& checkout) {
    return read_program(read_program_text(path), path, checkout);
}

} // namespace baton::fuzz
