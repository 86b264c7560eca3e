#pragma once

#include "fuzz/syzkaller/syntax.h"

#include <map>
#include <unordered_map>

namespace baton::fuzz::syzlang {

/// The descriptions and constants of a checkout of syzkaller, for x86-64. They are several
/// megabytes, so a declaration is parsed only once it is asked for.
class Checkout {
public:
    /// `folder` is the checkout or its sys/linux. If it has no descriptions, it is bad input.
    explicit Checkout(const fs::path& folder);
    Checkout(const Checkout&) = delete;
    Checkout& operator=(const Checkout&) = delete;

    /// Each is null if there is none.
    const Declaration* call(std::string_view name) { return find(calls_, name); }
    const Declaration* type(std::string_view name) { return find(types_, name); }
    const Declaration* flags(std::string_view name) { return find(flags_, name); }

    /// The names of all calls, each with the path of its file.
    std::map<std::string_view, std::string_view> files_of_calls() const;

    std::optional<uint64_t> constant(std::string_view name) const;

    const fs::path& folder() const { return folder_; }

private:
    struct File {
        std::string path;
        std::string text;
    };

    struct Entry {
        std::string_view text;
        const File* file = nullptr;
        unsigned line = 0;
        std::unique_ptr<Declaration> parsed;
    };

    using Entries = std::unordered_map<std::string_view, Entry>;

    static const Declaration* find(Entries& entries, std::string_view name);
    void add_declaration(Entry entry);
    void add_descriptions(const File& file);
    void add_constants(const File& file);

    fs::path folder_;
    std::deque<File> files_;
    Entries calls_;
    Entries types_;
    Entries flags_;
    std::unordered_map<std::string_view, uint64_t> constants_;
};

} // namespace baton::fuzz::syzlang
