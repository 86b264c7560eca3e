#include "target/test/elf_file.h"

#include <algorithm>
#include <gelf.h>
#include <vector>

namespace baton {
namespace {

struct Section {
    GElf_Shdr header;
    Elf_Data* data;
};

struct Symbol {
    std::string_view name;
    GElf_Sym entry;
};

Elf* open_image(std::string& image) {
    elf_version(EV_CURRENT);
    return elf_memory(image.data(), image.size());
}

std::vector<Section> sections_of_type(Elf* elf, unsigned type) {
    std::vector<Section> sections;
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) != nullptr && header.sh_type == type) {
            sections.push_back({header, elf_getdata(section, nullptr)});
        }
    }
    return sections;
}

std::vector<Symbol> symbols_in(Elf* elf, unsigned table_type) {
    std::vector<Symbol> symbols;
    for (const auto& [header, data] : sections_of_type(elf, table_type)) {
        GElf_Sym entry;
        for (int index = 0; gelf_getsym(data, index, &entry) != nullptr; ++index) {
            if (const char* name = elf_strptr(elf, header.sh_link, entry.st_name)) {
                symbols.push_back({name, entry});
            }
        }
    }
    return symbols;
}

std::vector<GElf_Phdr> segments_of_type(Elf* elf, unsigned type) {
    std::vector<GElf_Phdr> segments;
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
        if (segment.p_type == type) {
            segments.push_back(segment);
        }
    }
    return segments;
}

bool is_marked_as_pie(Elf* elf) {
    for (const Section& section : sections_of_type(elf, SHT_DYNAMIC)) {
        GElf_Dyn entry;
        for (int index = 0; gelf_getdyn(section.data, index, &entry) != nullptr; ++index) {
            if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE) != 0) {
                return true;
            }
        }
    }
    return false;
}

} // namespace

ElfFile::ElfFile(std::string image) : image_(std::move(image)), elf_(open_image(image_), elf_end) {}

bool ElfFile::is_x86_64() const {
    GElf_Ehdr header;
    return gelf_getehdr(handle(), &header) != nullptr && header.e_machine == EM_X86_64 &&
           header.e_ident[EI_CLASS] == ELFCLASS64;
}

unsigned ElfFile::type() const {
    GElf_Ehdr header;
    return gelf_getehdr(handle(), &header) == nullptr ? ET_NONE : header.e_type;
}

bool ElfFile::is_executable() const {
    return type() == ET_EXEC || segment_address(PT_INTERP) || is_marked_as_pie(handle());
}

std::set<std::string> ElfFile::exports() const {
    const unsigned table = type() == ET_REL ? SHT_SYMTAB : SHT_DYNSYM;

    std::set<std::string> names;
    for (const auto& [name, entry] : symbols_in(handle(), table)) {
        const unsigned visibility = GELF_ST_VISIBILITY(entry.st_other);
        const bool visible = visibility == STV_DEFAULT || visibility == STV_PROTECTED;
        if (visible && entry.st_shndx != SHN_UNDEF && GELF_ST_BIND(entry.st_info) != STB_LOCAL) {
            names.emplace(name);
        }
    }
    return names;
}

bool ElfFile::mentions(std::string_view prefix) const {
    const auto matches = [&](const Symbol& symbol) {
        return symbol.name.starts_with(prefix);
    };
    return std::ranges::any_of(symbols_in(handle(), SHT_DYNSYM), matches) ||
           std::ranges::any_of(symbols_in(handle(), SHT_SYMTAB), matches);
}

std::optional<std::string_view> ElfFile::section(std::string_view name) const {
    size_t names = 0;
    if (elf_getshdrstrndx(handle(), &names) != 0) {
        return std::nullopt;
    }

    for (const auto& [header, data] : sections_of_type(handle(), SHT_PROGBITS)) {
        const char* found = elf_strptr(handle(), names, header.sh_name);
        if (found != nullptr && found == name && data != nullptr) {
            return std::string_view(static_cast<const char*>(data->d_buf), data->d_size);
        }
    }
    return std::nullopt;
}

std::vector<ElfFile::Function> ElfFile::functions() const {
    std::vector<Function> functions;
    for (const unsigned table : {SHT_DYNSYM, SHT_SYMTAB}) {
        for (const auto& [name, entry] : symbols_in(handle(), table)) {
            if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF) {
                functions.push_back({name, entry.st_value});
            }
        }
    }
    return functions;
}

std::optional<uint64_t> ElfFile::address_of(std::string_view symbol) const {
    for (const auto& [name, entry] : symbols_in(handle(), SHT_SYMTAB)) {
        if (name == symbol && entry.st_shndx != SHN_UNDEF) {
            return entry.st_value;
        }
    }
    return std::nullopt;
}

std::string_view ElfFile::bytes_at(uint64_t address) const {
    for (const GElf_Phdr& segment : segments_of_type(handle(), PT_LOAD)) {
        const uint64_t offset = address - segment.p_vaddr;
        if (offset < segment.p_filesz && segment.p_offset + offset < image_.size()) {
            return std::string_view(image_).substr(segment.p_offset + offset,
                                                   segment.p_filesz - offset);
        }
    }
    return {};
}

std::optional<uint64_t> ElfFile::segment_address(unsigned type) const {
    const std::vector<GElf_Phdr> segments = segments_of_type(handle(), type);
    return segments.empty() ? std::nullopt : std::optional(segments.front().p_vaddr);
}

bool ElfFile::is_writable(uint64_t address) const {
    const auto covers = [&](const GElf_Phdr& segment) {
        return address - segment.p_vaddr < segment.p_memsz;
    };
    const auto allows_it = [&](const GElf_Phdr& segment) {
        return covers(segment) && (segment.p_flags & PF_W) != 0;
    };
    return std::ranges::any_of(segments_of_type(handle(), PT_LOAD), allows_it) &&
           std::ranges::none_of(segments_of_type(handle(), PT_GNU_RELRO), covers);
}

size_t ElfFile::constructor_count() const {
    size_t count = 0;
    for (const Section& section : sections_of_type(handle(), SHT_INIT_ARRAY)) {
        count += section.header.sh_size / sizeof(uint64_t);
    }
    return count;
}

} // namespace baton
