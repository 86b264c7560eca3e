#include "target/process/file_isolation.h"

#include "support/cache_directory.h"
#include "support/interrupt.h"
#include "support/text.h"

#include <fcntl.h>
#include <ranges>

namespace baton {
namespace {

constexpr size_t lock_count = 1U << 30;

/// A file that the run has only opened is left as it is.
bool is_unchanged(const fs::path& path, const fs::path& copy) {
    return fs::file_size(path) == fs::file_size(copy) &&
           fs::last_write_time(path) == fs::last_write_time(copy);
}

void restore(const fs::path& path, const fs::path& copy) {
    const fs::file_status was = fs::symlink_status(copy);
    if (fs::symlink_status(path).type() != was.type() || fs::is_symlink(was)) {
        fs::remove(path);
    }

    if (fs::is_symlink(was)) {
        fs::copy_symlink(copy, path);
        return;
    }

    if (fs::is_directory(was)) {
        fs::create_directory(path);
    } else if (!fs::exists(path) || !is_unchanged(path, copy)) {
        // Writing it in place keeps its other links.
        std::error_code is_absent;
        fs::permissions(path, fs::perms::owner_write, fs::perm_options::add, is_absent);
        fs::copy_file(copy, path, fs::copy_options::overwrite_existing);
        fs::last_write_time(path, fs::last_write_time(copy));
    }
    if (fs::status(path).permissions() != was.permissions()) {
        fs::permissions(path, was.permissions());
    }
}

} // namespace

FileIsolation::FileIsolation(ProgramMailbox& mailbox, std::string_view identity)
    : mailbox_(mailbox), locks_(open((writable_cache_folder("locks") / "runs").c_str(),
                                     O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)),
      lock_offset_(static_cast<off_t>(std::hash<std::string_view>()(identity) % lock_count)) {
    fs::absolute(copies_.path()).native().copy(mailbox_->copies_folder, BATON_MODULE_PATH - 1);
}

void FileIsolation::set_lock(short type) const {
    flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = lock_offset_, .l_len = 1};
    while (fcntl(locks_.get(), F_OFD_SETLKW, &range) != 0 && errno == EINTR) {
        check_interrupt();
    }
}

void FileIsolation::isolate(const std::function<void()>& run) {
    const bool is_alone = !std::exchange(has_run_, true) || changes_files_;
    const auto finish = [&] {
        undo();
        if (is_alone) {
            set_lock(F_UNLCK);
        }
    };

    if (is_alone) {
        set_lock(F_WRLCK);
    }
    try {
        run();
    } catch (...) {
        finish();
        throw;
    }
    finish();
}

void FileIsolation::undo() {
    const size_t size = std::min(mailbox_->status.journal_size, BATON_JOURNAL_SIZE);
    const std::string journal(mailbox_->journal, size);
    changes_files_ |= size > 0;

    // A directory's new name comes after its old one, and so is met first.
    std::optional<fs::path> new_name;
    const std::vector<std::string_view> entries = split(journal, '\0');
    for (const std::string_view entry : entries | std::views::reverse) {
        if (entry.size() < 2 || entry[1] != '/') {
            continue;
        }

        const fs::path path = entry.substr(1);
        const fs::path copy = copies_.path() / std::to_string(entry.data() - journal.data());
        try {
            if (entry[0] == BATON_WAS_ABSENT) {
                fs::remove(path);
            } else if (entry[0] == BATON_WAS_COPIED && fs::exists(fs::symlink_status(copy))) {
                restore(path, copy);
                fs::remove(copy);
            } else if (entry[0] == BATON_WAS_MOVED && !new_name) {
                new_name = path;
            } else if (entry[0] == BATON_WAS_MOVED && new_name) {
                fs::rename(std::exchange(new_name, {}).value_or(""), path);
            }
        } catch (const fs::filesystem_error&) {
            mailbox_->status.outside |= BATON_OUTSIDE_FILES;
        }
    }
}

} // namespace baton
