// Finds the description files, and checks what only all of them together can show.

#include "fuzz/calls/description.h"

#include "fuzz/calls/layouts.h"
#include "fuzz/calls/parser.h"
#include "support/embedded.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <fnmatch.h>

namespace baton::fuzz {
namespace {

constexpr std::string_view shipped_folder = "descriptions/";

class Loader {
public:
    explicit Loader(std::span<const fs::path> files) : files_(files) {}

    const Scope& load(const std::string& name, const Origin* asked_at) {
        if (const auto known = scopes_.find(name); known != scopes_.end()) {
            return known->second;
        }
        if (asked_at != nullptr &&
            std::ranges::count(all_.subsystems, name, &Subsystem::name) > 0) {
            throw asked_at->error(fmt::format("{} uses itself", name));
        }

        const DescriptionFile file = find(name, asked_at);
        const auto use = [&](const std::string& other, const Origin& at) -> const Scope& {
            return load(other, &at);
        };
        all_.subsystems.push_back({name});
        Scope scope = parse_description(file, all_.subsystems.size() - 1, all_, use);
        return scopes_[name] = std::move(scope);
    }

    Descriptions take() { return std::move(all_); }

private:
    DescriptionFile find(const std::string& name, const Origin* asked_at) const {
        for (const fs::path& path : files_) {
            if (path.stem() == name) {
                return {path, read_input_file(path, "description")};
            }
        }

        const std::vector<std::string> shipped = shipped_subsystems();
        if (std::ranges::count(shipped, name) > 0) {
            const std::string path = fmt::format("{}{}.calls", shipped_folder, name);
            return {path, std::string(embedded_file(path))};
        }

        const std::string cause = fmt::format("there is no subsystem \"{}\"", printable(name));
        const std::string remedy = fmt::format(
            "Baton has {}. Give a file of your own with --descriptions.", fmt::join(shipped, ", "));
        throw asked_at != nullptr ? asked_at->error(cause, remedy) : bad_input(cause, remedy);
    }

    std::span<const fs::path> files_;
    Descriptions all_;
    std::map<std::string, Scope> scopes_;
};

void check_names(std::span<const fs::path> files) {
    for (const fs::path& path : files) {
        if (std::ranges::count(files, path.stem(), &fs::path::stem) > 1) {
            throw bad_input(
                fmt::format("two description files are called {}", path.stem().string()),
                "A file's name is that of its subsystem. Rename one.");
        }
    }
}

void check_resources(const Descriptions& all) {
    for (const Resource& resource : all.resources) {
        if (!resource.release.empty() && all.find(resource.release) == nullptr) {
            throw resource.origin.error(fmt::format("no call is named {}", resource.release));
        }
    }

    for (size_t index = 0; index < all.resources.size(); ++index) {
        const auto makes_it = [&](const CallType& call) {
            return std::ranges::any_of(call.results,
                                       [&](size_t made) { return all.is_a(made, index); });
        };
        // One that only stands for its sorts is made by the files that use this one.
        const Resource& resource = all.resources[index];
        if (!resource.origin.file.starts_with(shipped_folder) &&
            std::ranges::none_of(all.calls, makes_it)) {
            throw resource.origin.error(fmt::format("no call makes a {}", resource.name),
                                        fmt::format("End one with `-> {}`.", resource.name));
        }
    }
}

} // namespace

Error Origin::error(std::string_view cause, std::string remedy) const {
    return bad_input(fmt::format("{}:{}: {}", file, line, printable(cause)), std::move(remedy));
}

bool CallType::fits(std::string_view globs) const {
    return std::ranges::any_of(split(globs, ' '), [&](std::string_view glob) {
        return fnmatch(std::string(glob).c_str(), name.c_str(), 0) == 0;
    });
}

const CallType* Descriptions::find(std::string_view name) const {
    const auto call = std::ranges::find(calls, name, &CallType::name);
    return call == calls.end() ? nullptr : &*call;
}

bool Descriptions::is_a(size_t resource, size_t wanted) const {
    const std::optional<size_t> parent = resources[resource].parent;
    return resource == wanted || (parent && is_a(*parent, wanted));
}

std::vector<std::string> shipped_subsystems() {
    std::vector<std::string> names;
    for (const EmbeddedFile& file : embedded_files()) {
        if (file.name.starts_with(shipped_folder)) {
            names.push_back(fs::path(file.name).stem());
        }
    }
    return names;
}

Descriptions load_descriptions(std::span<const std::string> only, std::span<const fs::path> files,
                               const std::vector<std::string>& compiler_flags) {
    check_names(files);
    std::vector<std::string> names = {only.begin(), only.end()};
    if (only.empty() && files.empty()) {
        names = shipped_subsystems();
    }
    for (const fs::path& path : files) {
        names.push_back(path.stem());
    }

    Loader loader(files);
    for (const std::string& name : names) {
        loader.load(name, nullptr);
    }

    Descriptions all = loader.take();
    check_resources(all);
    find_layouts(all, compiler_flags);
    return all;
}

bool Type::is_conditional_union() const {
    return kind == Kind::Union && aggregate->fields.front().field.condition != nullptr;
}

} // namespace baton::fuzz
