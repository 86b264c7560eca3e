#include "target/kernel/modules/modules.h"

#include "support/error.h"
#include "support/text.h"
#include "target/kernel/modules/module_builder.h"
#include "target/test/elf_file.h"

#include <algorithm>
#include <fmt/format.h>
#include <span>

namespace baton {
namespace {

/// The values of one key in a module's .modinfo.
std::vector<std::string> information(const BuiltModule& module, const std::string& key) {
    const ElfFile elf(module.image);
    std::vector<std::string> values;
    for (const std::string_view entry : split(elf.section(".modinfo").value_or(""), '\0')) {
        if (entry.starts_with(key + "=")) {
            values.emplace_back(entry.substr(key.size() + 1));
        }
    }
    return values;
}

std::string with_underscores(std::string_view name) {
    std::string result(name);
    std::ranges::replace(result, '-', '_');
    return result;
}

/// Every way to declare a parameter leaves such a symbol. The other two are any module's.
bool has_parameter(const BuiltModule& module, const std::string& name) {
    return contains(module.image, "__param_str_" + name + '\0') || name == "dyndbg" ||
           name == "async_probe";
}

/// Split at the spaces that are not in quotes, as the kernel does.
std::vector<std::string> words_of(std::string_view parameters) {
    std::vector<std::string> words(1);
    bool in_quotes = false;
    for (const char letter : parameters) {
        in_quotes = in_quotes != (letter == '"');
        if (letter == '\n' || (letter == ' ' && !in_quotes)) {
            words.emplace_back();
        } else {
            words.back() += letter;
        }
    }
    std::erase(words, "");
    return words;
}

/// The kernel would ignore a misspelt one.
void share_out_parameters(const Module& wanted, std::span<BuiltModule> modules) {
    for (const std::string& word : words_of(wanted.parameters)) {
        const std::string name = with_underscores(word.substr(0, word.find('=')));
        bool taken = false;

        for (BuiltModule& module : modules) {
            if (has_parameter(module, name)) {
                module.parameters += word + " ";
                taken = true;
            }
        }
        if (!taken) {
            throw bad_input(fmt::format("the module {} has no parameter {}", wanted.source, name),
                            "Use a name that it gives to module_param().");
        }
    }
}

class ModuleList {
public:
    ModuleList(const Kernel& kernel, Progress& progress) : builder_(kernel, progress) {}

    void add(const Module& wanted) {
        const ModuleBuilder::Built built =
            is_path(wanted.source)
                ? builder_.build(wanted.source)
                : ModuleBuilder::Built{{}, {builder_.find_in_tree(wanted.source)}};

        const size_t first = asked_.size();
        for (const fs::path& object : built.objects) {
            const std::string name = module_name(object);
            if (std::ranges::find(asked_, name, &BuiltModule::name) != asked_.end()) {
                throw bad_input(fmt::format("there are two modules named {}", name),
                                "Give each module once.");
            }
            asked_.push_back({.name = name, .image = read_file(object), .folder = built.folder});
        }
        share_out_parameters(wanted, std::span(asked_).subspan(first));
    }

    std::vector<BuiltModule> in_order() {
        for (const BuiltModule& module : asked_) {
            visit(module.name);
        }
        return std::move(ordered_);
    }

private:
    void visit(const std::string& name) {
        if (!visited_.insert(name).second) {
            return;
        }

        const auto asked = std::ranges::find(asked_, name, &BuiltModule::name);
        BuiltModule module =
            asked != asked_.end()
                ? *asked
                : BuiltModule{.name = name, .image = read_file(builder_.find_in_tree(name))};
        for (const std::string& list : information(module, "depends")) {
            for (const std::string_view needed : split(list, ',')) {
                if (!needed.empty()) {
                    visit(with_underscores(needed));
                }
            }
        }
        ordered_.push_back(std::move(module));
    }

    ModuleBuilder builder_;
    std::vector<BuiltModule> asked_;
    std::set<std::string> visited_;
    std::vector<BuiltModule> ordered_;
};

} // namespace

std::vector<BuiltModule> build_modules(const Kernel& kernel, const std::vector<Module>& wanted,
                                       Progress& progress) {
    if (wanted.empty()) {
        return {};
    }

    ModuleList list(kernel, progress);
    for (const Module& module : wanted) {
        list.add(module);
    }
    return list.in_order();
}

} // namespace baton
