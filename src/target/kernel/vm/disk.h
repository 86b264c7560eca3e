#pragma once

#include "support/files.h"

#include <memory>
#include <vector>

namespace baton {

/// A disk's contents as a stack of files. A VM writes only to the top one, which lives in memory.
class Disk {
public:
    /// `source` is a size such as "64M", or the path of a raw or qcow2 image. Else it is bad input.
    static Disk open(const std::string& source);

    /// This disk, with an empty layer on top for a VM to write to.
    Disk with_new_layer() const;

    /// For QEMU's -blockdev.
    std::string describe(const std::string& node_name) const;

    /// Those that QEMU has to inherit.
    std::vector<int> descriptors() const;

private:
    struct Layer {
        std::shared_ptr<const Descriptor> file;
        std::string format;
    };

    /// What each new layer starts as. It is made once, since every restore of the VM needs a copy.
    std::shared_ptr<const std::string> empty_layer_;
    /// From the bottom up. A blank disk starts with none.
    std::vector<Layer> layers_;
};

} // namespace baton
