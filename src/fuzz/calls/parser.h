#pragma once

#include "fuzz/calls/description.h"

#include <map>

namespace baton::fuzz {

struct DescriptionFile {
    fs::path path;
    std::string text;
};

/// What a file can name: its own types and resources, and those of the files that it uses. A
/// resource stands here as its Use.
struct Scope {
    std::map<std::string, Type, std::less<>> names;
    std::vector<Header> headers;
};

/// Reads the subsystem that a `use` names.
using UseSubsystem = std::function<const Scope&(const std::string& name, const Origin& at)>;

/// Adds what the file says to `all`, without the values of constants or the layouts of objects.
Scope parse_description(const DescriptionFile& file, size_t subsystem, Descriptions& all,
                        const UseSubsystem& use);

} // namespace baton::fuzz
