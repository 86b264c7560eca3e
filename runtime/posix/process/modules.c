// SPDX-License-Identifier: MIT OR GPL-2.0
#include "modules.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

struct module {
	uintptr_t begin;
	uintptr_t size;
	uintptr_t base;
	/* Up to here it is read-only once it is relocated. */
	uintptr_t constants_end;
	/* Added to an address, this gives its code address. */
	uint64_t offset;
	enum code_kind kind;
	struct baton_module *shared;
};

static struct module modules[BATON_MAX_MODULES];
static uint32_t module_count;
static unsigned long long loads_seen;

bool baton_modules_have_changed;

static RUN_WIDE char first_program[BATON_MODULE_PATH];

/* Empty in the run's first program, which the host knows by that name. */
static char other_program[BATON_MODULE_PATH];

void baton_note_first_program(void)
{
	baton_syscall(SYS_readlink, (long)"/proc/thread-self/exe", (long)first_program,
		      sizeof(first_program) - 1, 0);
}

bool baton_note_new_program(void)
{
	baton_syscall(SYS_readlink, (long)"/proc/self/exe", (long)other_program,
		      sizeof(other_program) - 1, 0);
	if (!strcmp(other_program, first_program))
		other_program[0] = '\0';
	return other_program[0];
}

/* They call the runtime while they hold locks that it cannot see. */
static bool is_part_of_libc(const char *path)
{
	return strstr(path, "/libc.so") || strstr(path, "/ld-linux") ||
	       strstr(path, "/libgcc_s.so");
}

/* A file keeps its index from run to run, in whatever order threads load it. */
static struct baton_module *shared_entry(const char *name)
{
	/* The host may be in another folder. */
	static char absolute[PATH_MAX];
	const bool is_relative = name[0] != '/' && strchr(name, '/');
	const char *path = is_relative && realpath(name, absolute) ? absolute : name;
	struct baton_posix_mailbox *mailbox = baton_mailbox;
	struct baton_module *entry;

	for (uint32_t index = 0; index < mailbox->module_count; index++) {
		if (!strncmp(mailbox->modules[index].path, path, BATON_MODULE_PATH - 1))
			return &mailbox->modules[index];
	}
	if (mailbox->module_count >= BATON_MAX_MODULES)
		return NULL;

	entry = &mailbox->modules[mailbox->module_count];
	strncpy(entry->path, path, BATON_MODULE_PATH - 1);
	mailbox->module_count++;
	return entry;
}

bool baton_is_preloaded(void)
{
	return (uintptr_t)baton_text_begin - modules->begin >= modules->size;
}

static int add_module(struct dl_phdr_info *file, size_t size, void *is_first)
{
	struct baton_module *shared;
	struct module *module;
	uintptr_t begin = UINTPTR_MAX;
	uintptr_t end = 0;
	uintptr_t constants_end = 0;

	(void)size;
	if (*(bool *)is_first) {
		if (file->dlpi_adds + file->dlpi_subs == loads_seen)
			return 1;
		loads_seen = file->dlpi_adds + file->dlpi_subs;
		module_count = 0;
		*(bool *)is_first = false;
	}

	if (!strcmp(file->dlpi_name, baton_mailbox->preload_path))
		return 0;

	shared = shared_entry(module_count ? file->dlpi_name : other_program);
	if (!shared || module_count == BATON_MAX_MODULES)
		return 0;

	for (const Elf64_Phdr *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
	     part++) {
		if (part->p_type == PT_GNU_RELRO ||
		    (part->p_type == PT_LOAD && !(part->p_flags & PF_W)))
			constants_end = part->p_vaddr + part->p_memsz;
		if (part->p_type != PT_LOAD)
			continue;
		if (part->p_vaddr < begin)
			begin = part->p_vaddr;
		end = part->p_vaddr + part->p_memsz;
	}

	if (!other_program[0]) {
		shared->base = file->dlpi_addr;
		shared->end = file->dlpi_addr + end;
	}

	module = &modules[module_count++];
	module->begin = file->dlpi_addr + begin;
	module->size = end - begin;
	module->base = file->dlpi_addr;
	module->constants_end = file->dlpi_addr + constants_end;
	module->offset = ((uint64_t)(shared - baton_mailbox->modules + 1) << BATON_MODULE_SHIFT) -
			 file->dlpi_addr;
	module->shared = shared;

	if ((module == modules && !baton_is_preloaded()) || shared->instrumented)
		module->kind = CODE_OF_PROGRAM;
	else if (is_part_of_libc(file->dlpi_name))
		module->kind = CODE_OF_LIBC;
	else if ((uintptr_t)REAL(malloc) - module->begin < module->size)
		module->kind = CODE_OF_ALLOCATOR;
	else
		module->kind = CODE_OF_OTHERS;
	return 0;
}

void baton_scan_modules(void)
{
	bool is_first = true;

	dl_iterate_phdr(add_module, &is_first);
}

static struct module *module_at(uintptr_t pc)
{
	for (struct module *module = modules; module < modules + module_count; module++) {
		if (pc - module->begin < module->size)
			return module;
	}
	return NULL;
}

void baton_mark_instrumented(uintptr_t pc)
{
	struct module *module;

	baton_scan_modules();
	module = module_at(pc);
	if (!module)
		return;

	if (module->kind != CODE_OF_PROGRAM)
		module->kind = CODE_OF_PROGRAM;
	if (!module->shared->instrumented)
		module->shared->instrumented = true;
}

static const struct module *loaded_as(const struct baton_module *shared)
{
	for (const struct module *module = modules; module < modules + module_count; module++) {
		if (module->shared == shared)
			return module;
	}
	return NULL;
}

bool baton_may_stop_in(const struct baton_module *shared)
{
	const struct module *module = loaded_as(shared);

	return module && (module->kind == CODE_OF_PROGRAM || module->kind == CODE_OF_OTHERS);
}

uintptr_t baton_base_of(const struct baton_module *shared)
{
	return loaded_as(shared)->base;
}

bool baton_is_constant(uintptr_t address)
{
	const struct module *module = module_at(address);

	return module && address < module->constants_end;
}

bool baton_is_in_loader(uintptr_t pc)
{
	return module_at(pc) == module_at(getauxval(AT_BASE));
}

enum code_kind baton_locate(uintptr_t pc, uint64_t *code_address)
{
	const bool is_ours = pc >= (uintptr_t)baton_text_begin && pc < (uintptr_t)baton_text_end;
	const struct module *module = is_ours ? NULL : module_at(pc);

	*code_address = module ? pc + module->offset : 0;
	return module ? module->kind : CODE_OF_OTHERS;
}
