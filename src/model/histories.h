#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace baton {

/// Lists of who has visited a cell, the latest visit first. Visits of one manner, which is a small
/// number of the caller's choice, count as one visitor. A cell has few of those, and that keeps an
/// analysis linear in the length of the trace.
class Histories {
public:
    /// When a visit was. It never goes down from one to the next.
    using Step = uint32_t;
    static constexpr uint32_t none = UINT32_MAX;

    class List {
        friend class Histories;

        uint32_t head_ = none;
        uint32_t additions_until_tidy_ = least_additions;
    };

    struct Visitor {
        uint32_t manner;
        Step latest;
    };

    /// Returns the last visit of this manner, or `none` if there is no recent one.
    Step add(List& list, uint32_t manner, Step step) {
        uint32_t* link = &list.head_;
        for (int tried = 0; tried < recent_visitors && *link != none; ++tried) {
            const uint32_t found = *link;
            Node& node = nodes_[found];
            if (node.visitor.manner == manner) {
                const Step previous = node.visitor.latest;
                node.visitor.latest = step;
                *link = node.next;
                node.next = list.head_;
                list.head_ = found;
                return previous;
            }
            link = &node.next;
        }

        add_visitor(list, manner, step);
        return none;
    }

    /// Calls `action` for each visitor since the step `after`, or with `none` for all of them. One
    /// that has stayed away for a while may come again, with its older visits.
    template <typename Action>
    void for_each(const List& list, Step after, Action action) const {
        for (uint32_t node = list.head_; node != none; node = nodes_[node].next) {
            const Visitor& visitor = nodes_[node].visitor;
            if (after != none && visitor.latest <= after) {
                return;
            }
            action(visitor);
        }
    }

    void clear(List& list) {
        while (list.head_ != none) {
            remove(list.head_);
        }
        list = {};
    }

private:
    /// Looking no further keeps a read cheap where hundreds of threads read.
    static constexpr int recent_visitors = 4;
    static constexpr uint32_t least_additions = 8;

    struct Node {
        Visitor visitor;
        uint32_t next;
    };

    void add_visitor(List& list, uint32_t manner, Step step);
    void tidy(List& list);

    void remove(uint32_t& link) {
        const uint32_t node = link;
        link = nodes_[node].next;
        nodes_[node].next = free_;
        free_ = node;
    }

    std::vector<Node> nodes_;
    uint32_t free_ = none;
    /// By manner. All `none` outside tidy().
    std::vector<uint32_t> kept_nodes_;
};

} // namespace baton
