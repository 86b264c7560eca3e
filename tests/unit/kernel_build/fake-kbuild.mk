# The top Makefile of a tiny stand-in for the kernel. Its "compiler" copies a file, fails on
# "#error" and never ends on "#hang". Like Kbuild, it has a tool that every object depends on and
# whose record holds an absolute path.
VERSION = 6
PATCHLEVEL = 12

sources := $(sort $(wildcard fs/*.c kernel/*.c kernel/baton/linux/*.c))
objects := $(sources:%.c=$(O)/%.o)

vmlinux: $(O)/vmlinux

kernel/baton/: $(filter $(O)/kernel/baton/%,$(objects)) FORCE

$(O)/vmlinux: $(objects) $(O)/auto.conf FORCE
	@echo "  LD      vmlinux.o"
	@cat $(objects) $(O)/auto.conf > $@
	@echo "KCFLAGS=$(KCFLAGS)" >> $@
	@mkdir -p $(O)/include/config
	@echo $(VERSION).$(PATCHLEVEL).0 > $(O)/include/config/kernel.release

$(O)/%.o: %.c $(O)/tools/objtool
	@echo "  CC      $*.o"
	@if grep -q '#error' $<; then echo "../$<:1:2: error: on purpose"; exit 1; fi
	@if grep -q '#hang' $<; then sleep 600 & echo $$! > $(O)/pid; mv $(O)/pid $(O)/hanging; wait; fi
	@mkdir -p $(@D)
	@cat $< > $@

$(O)/tools/objtool: FORCE
	@mkdir -p $(@D)
	@grep -qsxF $(abspath $@) $(@D)/.objtool.cmd || { echo $(abspath $@) > $(@D)/.objtool.cmd; touch $@; }

tinyconfig:
	@mkdir -p $(O)
	@printf 'CONFIG_TINY=y\n# CONFIG_SMP is not set\n' > $(O)/.config

# CONFIG_UNKNOWN does not exist, and CONFIG_UNIPROCESSOR rules CONFIG_SMP out.
olddefconfig:
	@sed -i /CONFIG_UNKNOWN/d $(O)/.config
	@if grep -q CONFIG_UNIPROCESSOR=y $(O)/.config; then sed -i /CONFIG_SMP/d $(O)/.config; fi

$(O)/auto.conf: FORCE
	@cp $(O)/.config $@

FORCE:
