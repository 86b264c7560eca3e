#include "target/kernel/build/origins.h"

#include "support/process.h"
#include "support/text.h"
#include "target/kernel/build/layers.h"
#include "target/kernel/build/source.h"

#include <algorithm>

namespace baton {
namespace {

bool is_live_folder(const StoredSource& source) {
    return source.tarball.empty() && !is_gone(source);
}

/// What git prints, without its warnings. Empty if it fails.
std::optional<std::string> ask_git(const StoredSource& source, std::vector<std::string> question) {
    std::error_code ignored;
    if (!source.tarball.empty() || !fs::exists(fs::path(source.origin) / ".git", ignored) ||
        !find_program("git")) {
        return std::nullopt;
    }

    // Otherwise "status" would write to the user's index.
    question.insert(question.begin(), {"git", "--no-optional-locks"});
    const CommandResult result = run_command(
        {.arguments = question, .directory = source.origin, .environment = plain_environment()});

    std::string answer;
    for (const std::string_view line : lines_of(result.output)) {
        if (!line.starts_with("warning:") && !line.starts_with("hint:")) {
            answer += line;
        }
    }
    return result.succeeded ? std::optional(answer) : std::nullopt;
}

std::string head_of(const StoredSource& source) {
    return ask_git(source, {"rev-parse", "--verify", "--quiet", "HEAD"}).value_or("");
}

/// Empty if the file is gone, or was a stream: such a name means something else in every process.
std::optional<std::string> read_again(const StoredFile& file) {
    const bool stream = file.origin.starts_with("/dev/fd/") || file.origin == "/dev/stdin" ||
                        file.origin.starts_with("/proc/");
    std::error_code ignored;
    if (file.is_shipped() || stream || !fs::is_regular_file(file.origin, ignored)) {
        return std::nullopt;
    }
    return read_input_file(file.origin, "kernel's config or patch");
}

std::vector<StoredFile*> files_of(Recipe& recipe) {
    std::vector<StoredFile*> files;
    if (!recipe.base_config.key.empty()) {
        files.push_back(&recipe.base_config);
    }
    for (std::vector<StoredFile>* list : {&recipe.fragments, &recipe.patches}) {
        std::ranges::transform(*list, std::back_inserter(files),
                               [](StoredFile& file) { return &file; });
    }
    return files;
}

} // namespace

Checkout read_checkout(const StoredSource& source) {
    Checkout checkout = {.commit = head_of(source)};
    if (!checkout.commit.empty()) {
        // A tree that git cannot vouch for is not called clean.
        checkout.dirty =
            ask_git(source, {"status", "--porcelain", "--untracked-files=normal"}) != "";
    }
    return checkout;
}

bool is_gone(const StoredSource& source) {
    std::error_code ignored;
    return source.tarball.empty() && !fs::exists(fs::path(source.origin) / "Kconfig", ignored);
}

std::optional<std::string> changed_origin(const Recipe& recipe, const KernelFolder& folder,
                                          Progress& progress) {
    Recipe copy = recipe;
    for (const StoredFile* file : files_of(copy)) {
        const std::optional<std::string> contents = read_again(*file);
        if (contents && key_of(*contents, FileKind::Plain) != file->key) {
            return file->origin;
        }
    }

    const StoredSource& source = recipe.source;
    if (!is_live_folder(source)) {
        return std::nullopt;
    }

    // A new commit with the same contents builds nothing, but results are to name it. Only the
    // kernel's owner can note it, and git does not answer in another user's repository.
    const bool has_new_commit = !folder.is_read_only() && head_of(source) != source.checkout.commit;
    if (has_new_commit || folder_has_changed(source, folder, progress)) {
        return source.origin;
    }
    return std::nullopt;
}

void follow_origins(BuildOrder& order, const KernelCache& cache) {
    for (StoredFile* file : files_of(order.recipe)) {
        std::optional<std::string> contents = read_again(*file);
        if (file->is_shipped()) {
            contents = shipped_fragment(cache, file->origin);
        }
        if (contents) {
            file->key = key_of(*contents, FileKind::Plain);
            order.new_files.push_back(std::move(*contents));
        }
    }

    if (is_live_folder(order.recipe.source)) {
        order.recipe.source = find_source(order.recipe.source.origin, cache);
    }
}

} // namespace baton
