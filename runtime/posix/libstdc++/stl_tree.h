/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Inserting into a std::map or std::set, or erasing from one, may move any node. So it counts as a
 * write to the header, where every search and every iteration starts.
 */
#ifndef BATON_STL_TREE_H
#define BATON_STL_TREE_H

#define _Rb_tree_insert_and_rebalance __baton_tree_insert
#define _Rb_tree_rebalance_for_erase __baton_tree_erase
#include_next <bits/stl_tree.h>
#undef _Rb_tree_insert_and_rebalance
#undef _Rb_tree_rebalance_for_erase

namespace std
{

void __baton_write_range(void *, size_t) throw() __asm__("__tsan_write_range");

void _Rb_tree_insert_and_rebalance(bool, _Rb_tree_node_base *, _Rb_tree_node_base *,
				   _Rb_tree_node_base &) throw();
_Rb_tree_node_base *_Rb_tree_rebalance_for_erase(_Rb_tree_node_base *,
						 _Rb_tree_node_base &) throw();

inline void __baton_tree_insert(const bool __on_left, _Rb_tree_node_base *__node,
				_Rb_tree_node_base *__parent, _Rb_tree_node_base &__header) throw()
{
	__baton_write_range(&__header, sizeof(__header));
	_Rb_tree_insert_and_rebalance(__on_left, __node, __parent, __header);
}

inline _Rb_tree_node_base *__baton_tree_erase(_Rb_tree_node_base *const __node,
					      _Rb_tree_node_base &__header) throw()
{
	__baton_write_range(&__header, sizeof(__header));
	return _Rb_tree_rebalance_for_erase(__node, __header);
}

} // namespace std

#endif
