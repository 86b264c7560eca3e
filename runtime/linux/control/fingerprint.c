// SPDX-License-Identifier: MIT OR GPL-2.0
#include "fingerprint.h"

#include <linux/fdtable.h>
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/string.h>

#define MIX(value) (hash = baton_mix(hash, (u64)(value)))

static u64 mix_thread(u64 hash, struct task_struct *task)
{
	u64 name[TASK_COMM_LEN / sizeof(u64)];

	MIX(rcu_access_pointer(task->cred));
	MIX(task->nsproxy);
	MIX(task->blocked.sig[0]);
	MIX(task->pending.signal.sig[0]);
	MIX(task->flags & PF_EXITING);

	memcpy(name, task->comm, sizeof(name));
	MIX(name[0]);
	return MIX(name[1]);
}

static u64 mix_descriptors(u64 hash)
{
	const struct fdtable *table;

	spin_lock(&current->files->file_lock);
	table = files_fdtable(current->files);

	/* The table only grows, and growing it is a path of its own. */
	MIX(table->max_fds);
	MIX(table->open_fds[0]);
	MIX(table->close_on_exec[0] & table->open_fds[0]);

	for (int number = 0; number < 3; number++) {
		const struct file *file = rcu_dereference_raw(table->fd[number]);

		MIX(file);
		MIX(file ? file->f_flags : 0);
	}
	spin_unlock(&current->files->file_lock);
	return hash;
}

/* tmpfs counts a folder's entries in its size, so this also tells whether files were left in it. */
static u64 mix_folders(u64 hash)
{
	const struct dentry *folder = current->fs->pwd.dentry;

	MIX(current->fs->root.dentry);
	MIX(current->fs->umask);
	MIX(folder);
	MIX(d_inode(folder)->i_size);
	return MIX(d_inode(folder)->i_mode);
}

static u64 mix_mappings(u64 hash)
{
	VMA_ITERATOR(iterator, current->mm, 0);
	struct vm_area_struct *area;

	mmap_read_lock(current->mm);
	for_each_vma(iterator, area) {
		MIX(area->vm_flags & VM_GROWSDOWN ? 0 : area->vm_start);
		MIX(area->vm_end);
		MIX(area->vm_flags);
		MIX(area->vm_file);

		/* Code that was made writable, changed and protected again has private pages. */
		MIX(!(area->vm_flags & VM_WRITE) && area->anon_vma);
	}
	mmap_read_unlock(current->mm);
	return hash;
}

long baton_fingerprint(bool with_mappings)
{
	u64 hash = mix_folders(mix_descriptors(0));

	for_each_thread_slot(thread)
	{
		if (thread->task)
			hash = mix_thread(hash, thread->task);
	}

	MIX(current->signal->nr_threads);
	MIX(current->signal->shared_pending.signal.sig[0]);
	MIX(current->signal->tty);
	MIX(current->signal->oom_score_adj);
	MIX(current->mm->map_count);

	if (with_mappings)
		hash = mix_mappings(hash);
	return hash >> 1;
}
