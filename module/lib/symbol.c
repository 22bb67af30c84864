// SPDX-License-Identifier: GPL-2.0
/*
 * A search of the kernel's symbols takes thousands of instructions, and each drain
 * names the same few hundred addresses. Those outside of modules never change.
 */
#include <linux/preempt.h>
#include <linux/spinlock.h>

#include "../functions.h"
#include "symbol.h"
#include "table.h"

#define KEPT_NAME_BITS	10

struct sp_kept_name {
	unsigned long address;
	u64 kinds;
	u64 asked;		/* the kinds that @kinds tells of */
	u32 offset;
	char text[52];
};

static struct sp_kept_name kept_names[1 << KEPT_NAME_BITS];
static DEFINE_RAW_SPINLOCK(kept_names_lock);

/* Cuts "name+0x1f/0x40 [module]" apart. */
static bool sp_symbol_search(struct sp_name *name, unsigned long address)
{
	char *rest = name->text, *field;

	/* This reads a module's name, and nothing else holds the module. */
	preempt_disable();
	sprint_symbol(name->text, address);
	preempt_enable();

	strsep(&rest, "+");
	field = strsep(&rest, "/");
	if (!rest || kstrtou32(field, 0, &name->offset))
		return false;
	strsep(&rest, "[");
	name->module = rest ? strsep(&rest, "]") : "";
	return true;
}

bool sp_symbol_find(struct sp_name *name, unsigned long address, u64 wanted)
{
	struct sp_kept_name *place = &kept_names[address * SP_HASH_FACTOR >> (64 - KEPT_NAME_BITS)];
	struct sp_kept_name kept;

	raw_spin_lock(&kept_names_lock);
	kept = *place;
	raw_spin_unlock(&kept_names_lock);
	if (address && kept.address == address && !(wanted & ~kept.asked)) {
		name->kinds = kept.kinds & wanted;
		name->offset = kept.offset;
		name->module = "";
		memcpy(name->text, kept.text, sizeof(kept.text));
		return true;
	}

	if (!sp_symbol_search(name, address))
		return false;
	name->kinds = sp_function_kinds(name->text, wanted);
	kept = (struct sp_kept_name){ address, name->kinds, wanted, name->offset };
	/* BPF code is of no module, but comes and goes. */
	if (!*name->module && !strstarts(name->text, "bpf_") &&
	    strscpy(kept.text, name->text, sizeof(kept.text)) > 0) {
		raw_spin_lock(&kept_names_lock);
		*place = kept;
		raw_spin_unlock(&kept_names_lock);
	}
	return true;
}
