/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The functions that relink the nodes of a std::list. */
#ifndef BATON_STL_LIST_H
#define BATON_STL_LIST_H

#include_next <bits/stl_list.h>

inline void
std::__detail::_List_node_base::_M_hook(_List_node_base *const __next) _GLIBCXX_USE_NOEXCEPT
{
	_M_prev = __next->_M_prev;
	_M_next = __next;
	_M_prev->_M_next = this;
	__next->_M_prev = this;
}

inline void std::__detail::_List_node_base::_M_unhook() _GLIBCXX_USE_NOEXCEPT
{
	_M_prev->_M_next = _M_next;
	_M_next->_M_prev = _M_prev;
}

/* Moves the nodes from `__first` up to `__end` in front of this one. */
inline void
std::__detail::_List_node_base::_M_transfer(_List_node_base *const __first,
					    _List_node_base *const __end) _GLIBCXX_USE_NOEXCEPT
{
	if (__end == this)
		return;

	_List_node_base *const __last = __end->_M_prev;
	_List_node_base *const __before_gap = __first->_M_prev;
	_List_node_base *const __before_this = _M_prev;

	__last->_M_next = this;
	__before_gap->_M_next = __end;
	__before_this->_M_next = __first;

	_M_prev = __last;
	__end->_M_prev = __before_gap;
	__first->_M_prev = __before_this;
}

#endif
