#pragma once

#include <elf.h>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace baton {

/// Answers questions about the bytes of an ELF file. Bytes that are damaged, or no ELF file at all,
/// give empty answers.
class ElfFile {
public:
    explicit ElfFile(std::string image);
    ElfFile(const ElfFile&) = delete;
    ElfFile& operator=(const ElfFile&) = delete;

    bool is_x86_64() const;

    /// ET_EXEC, ET_DYN and so on.
    unsigned type() const;

    /// Tells a position-independent executable from a shared library, though both are ET_DYN.
    bool is_executable() const;

    /// The symbols that it defines for other files. An object's are those that a link may export.
    std::set<std::string> exports() const;

    /// Whether a symbol, defined or not, has a name that starts so.
    bool mentions(std::string_view prefix) const;

    std::optional<std::string_view> section(std::string_view name) const;

    struct Function {
        std::string_view name;
        uint64_t address = 0;
    };

    /// Those that it defines and has a symbol for.
    std::vector<Function> functions() const;

    std::optional<uint64_t> address_of(std::string_view symbol) const;

    /// The bytes that are loaded at an address, up to the end of their segment.
    std::string_view bytes_at(uint64_t address) const;

    /// The address of the first segment of a type, such as PT_GNU_EH_FRAME.
    std::optional<uint64_t> segment_address(unsigned type) const;

    /// Whether the program can write there, once the loader has relocated the file.
    bool is_writable(uint64_t address) const;

    size_t constructor_count() const;

    /// For libdw.
    Elf* handle() const { return elf_.get(); }

private:
    std::string image_;
    std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

} // namespace baton
