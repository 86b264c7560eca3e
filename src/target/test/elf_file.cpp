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

bool names_a_loader(Elf* elf) {
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) {
        if (segment.p_type == PT_INTERP) {
            return true;
        }
    }
    return false;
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
    return type() == ET_EXEC || names_a_loader(handle()) || is_marked_as_pie(handle());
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

size_t ElfFile::constructor_count() const {
    size_t count = 0;
    for (const Section& section : sections_of_type(handle(), SHT_INIT_ARRAY)) {
        count += section.header.sh_size / sizeof(uint64_t);
    }
    return count;
}

} // namespace baton
