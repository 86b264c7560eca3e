#include "model/histories.h"

namespace baton {

void Histories::add_visitor(List& list, uint32_t manner, Step step) {
    uint32_t node = free_;
    if (node == none) {
        node = static_cast<uint32_t>(nodes_.size());
        nodes_.emplace_back();
    } else {
        free_ = nodes_[node].next;
    }

    nodes_[node] = {{manner, step}, list.head_};
    list.head_ = node;
    if (--list.additions_until_tidy_ == 0) {
        tidy(list);
    }
}

/// Runs whenever a list has doubled, so it costs each addition a constant.
void Histories::tidy(List& list) {
    for (uint32_t* link = &list.head_; *link != none;) {
        const Visitor& visitor = nodes_[*link].visitor;
        if (visitor.manner >= kept_nodes_.size()) {
            kept_nodes_.resize(size_t{visitor.manner} + 1, none);
        }

        uint32_t& kept = kept_nodes_[visitor.manner];
        if (kept == none) {
            kept = *link;
            link = &nodes_[*link].next;
        } else {
            remove(*link);
        }
    }

    list.additions_until_tidy_ = least_additions;
    for_each(list, none, [&](const Visitor& visitor) {
        kept_nodes_[visitor.manner] = none;
        ++list.additions_until_tidy_;
    });
}

} // namespace baton
