/* SPDX-License-Identifier: MIT OR GPL-2.0 */
/* The differences between versions of sched_ext that the BPF scheduler meets. */
#ifndef BATON_COMPAT_BPF_H
#define BATON_COMPAT_BPF_H

#ifdef BATON_HAS_ENQ_MIGRATION_DISABLED
#define SCX_OPS_ENQ_MIGRATION_DISABLED (1ull << 4)
#else
#define SCX_OPS_ENQ_MIGRATION_DISABLED 0
#endif

/* Linux 6.13 renamed these two. */
#ifndef BATON_HAS_DSQ_INSERT
#define scx_bpf_dsq_insert scx_bpf_dispatch
#define scx_bpf_dsq_move_to_local scx_bpf_consume
#endif

#endif
