#include "target/kernel/build/layers.h"

#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

constexpr std::string_view shipped_folder = "runtime/linux/configs/";

std::vector<Setting> own_settings(const KernelCache& cache, const std::string& name) {
    return parse_fragment(cache.file("runtime/linux/kbuild/" + name), "Baton's " + name);
}

std::vector<Setting> adjustments_to(const std::vector<Setting>& base, const KernelCache& cache) {
    std::vector<Setting> adjustments = own_settings(cache, "base.config");
    for (const Setting& setting : own_settings(cache, "built-in.config")) {
        const auto found = std::ranges::find(base, setting.option, &Setting::option);
        if (found != base.end() && found->value == "m") {
            adjustments.push_back(setting);
        }
    }
    return adjustments;
}

} // namespace

std::optional<std::string_view> shipped_fragment(const KernelCache& cache, std::string_view name) {
    const std::string path = fmt::format("{}{}.config", shipped_folder, name);
    const auto found = std::ranges::find(cache.files, path, &EmbeddedFile::name);
    return found == cache.files.end() ? std::nullopt : std::optional(found->contents);
}

std::string shipped_fragment_names(const KernelCache& cache) {
    std::string names;
    for (const EmbeddedFile& file : cache.files) {
        if (file.name.starts_with(shipped_folder)) {
            names += (names.empty() ? "" : ", ") + fs::path(file.name).stem().string();
        }
    }
    return names;
}

std::vector<Setting> parse_base_config(std::string_view text, const std::string& file) {
    const std::string remedy = "Give --base-config the .config of an x86-64 kernel, uncompressed.";
    if (text.starts_with("\x1f\x8b")) {
        throw bad_input(file + " is compressed", remedy);
    }

    // Kconfig heads the file with "# Linux/x86 6.12.0 Kernel Configuration".
    for (const std::string_view line : lines_of(text)) {
        if (line.starts_with("# Linux/") && !line.starts_with("# Linux/x86") &&
            !line.starts_with("# Linux/i386")) {
            throw bad_input(fmt::format("{} is for another architecture: {}", file,
                                        printable(trim(line.substr(1)))),
                            remedy);
        }
    }

    std::vector<Setting> settings = parse_fragment(text, file);
    if (settings.empty()) {
        throw bad_input(file + " sets no option", remedy);
    }
    return settings;
}

ConfigLayers config_layers(const KernelCache& cache, const Recipe& recipe, const Listing& source,
                           const Store& store) {
    ConfigLayers layers = {.required = own_settings(cache, "required.config")};

    // Where there is a choice of allocators, tinyconfig takes one that KASAN cannot work with.
    if (source.contains("mm/slob.c") || source.contains("mm/slab.c")) {
        layers.required.push_back({"CONFIG_SLUB", "y", "Baton's choice of allocator", 1});
    }

    if (recipe.base_config.key.empty()) {
        layers.defaults = own_settings(cache, "default.config");
    } else {
        layers.base =
            parse_base_config(store.read(recipe.base_config.key), recipe.base_config.origin);
        layers.adjustments = adjustments_to(layers.base, cache);
    }

    for (const StoredFile& fragment : recipe.fragments) {
        for (const Setting& setting : parse_fragment(store.read(fragment.key), fragment.origin)) {
            std::erase_if(layers.essential,
                          [&](const Setting& earlier) { return earlier.option == setting.option; });
            if (fragment.is_shipped()) {
                layers.essential.push_back(setting);
            }
            layers.user.push_back(setting);
        }
    }
    return layers;
}

} // namespace baton
