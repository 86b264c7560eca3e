/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/*
 * Inserting into a std::map or std::set, or erasing from one, may move any node. So it counts as a
 * write to the header. Every search starts there, and a step of an iterator counts as a read of it.
 */
#ifndef BATON_STL_TREE_H
#define BATON_STL_TREE_H

#define _Rb_tree_insert_and_rebalance __baton_tree_insert
#define _Rb_tree_rebalance_for_erase __baton_tree_erase
#define _Rb_tree_increment __baton_tree_next
#define _Rb_tree_decrement __baton_tree_previous
#include_next <bits/stl_tree.h>
#undef _Rb_tree_insert_and_rebalance
#undef _Rb_tree_rebalance_for_erase
#undef _Rb_tree_increment
#undef _Rb_tree_decrement

namespace std
{

void __baton_write_range(void *, size_t) throw() __asm__("__tsan_write_range");
void __baton_tree_step(const _Rb_tree_node_base *) throw() __asm__("__tsan_tree_step");

_Rb_tree_node_base *_Rb_tree_increment(_Rb_tree_node_base *) throw();
_Rb_tree_node_base *_Rb_tree_decrement(_Rb_tree_node_base *) throw();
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

inline _Rb_tree_node_base *__baton_tree_next(_Rb_tree_node_base *__node) throw()
{
	__baton_tree_step(__node);
	return _Rb_tree_increment(__node);
}

inline _Rb_tree_node_base *__baton_tree_previous(_Rb_tree_node_base *__node) throw()
{
	__baton_tree_step(__node);
	return _Rb_tree_decrement(__node);
}

inline const _Rb_tree_node_base *__baton_tree_next(const _Rb_tree_node_base *__node) throw()
{
	return __baton_tree_next(const_cast<_Rb_tree_node_base *>(__node));
}

inline const _Rb_tree_node_base *__baton_tree_previous(const _Rb_tree_node_base *__node) throw()
{
	return __baton_tree_previous(const_cast<_Rb_tree_node_base *>(__node));
}

} // namespace std

#endif
