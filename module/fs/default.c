// SPDX-License-Identifier: GPL-2.0
#include <linux/sizes.h>

#include "../hooks/own_locks.h"
#include "../lib/memory.h"
#include "default.h"
#include "params.h"

/*
 * The pointer changes under both this lock and sp_locks.change. A reader takes a
 * reference, so that it holds up neither a change nor another reader.
 */
static DEFINE_SPINLOCK(instance_lock);
static struct sp_instance *instance;

static struct sp_instance *sp_default_get(void)
{
	struct sp_instance *inst;

	spin_lock(&instance_lock);
	inst = instance;
	kref_get(&inst->refs);
	spin_unlock(&instance_lock);
	return inst;
}

static int sp_default_replace(const struct sp_settings *settings)
{
	struct sp_instance *inst = sp_instance_start(settings);
	unsigned int id;

	if (IS_ERR(inst)) {
		if (PTR_ERR(inst) == -ENOMEM)
			pr_info_ratelimited("not enough memory: the host has %zu KiB to spare, and the tables may take half\n",
					    sp_memory_spare() / SZ_1K);
		return PTR_ERR(inst);
	}
	if (inst->shrunk_bytes)
		pr_notice("memory is short, so the tables take %lu KiB, which is %zu KiB less than usual\n",
			  atomic_long_read(&inst->bytes) / SZ_1K, inst->shrunk_bytes / SZ_1K);
	for (id = 0; id < SP_NR_TRACERS; id++) {
		if (inst->status[id].error)
			pr_notice("%s cannot run: %s\n", sp_tracer_names[id],
				  inst->status[id].reason);
	}

	spin_lock(&instance_lock);
	swap(instance, inst);
	spin_unlock(&instance_lock);
	if (inst)
		sp_instance_destroy(inst);
	return 0;
}

int sp_default_change(const struct sp_setting *setting, char *text)
{
	struct sp_settings *settings;
	int err;

	lockdep_assert_held(&sp_locks.change);
	settings = sp_settings_copy(instance->settings);
	err = settings ? 0 : -ENOMEM;
	if (!err && setting)
		err = sp_settings_set(settings, setting, text);
	/* The number that a size has already only keeps it from changing later. */
	if (!err && setting && sp_settings_equal(settings, instance->settings))
		instance->settings->fixed = settings->fixed;
	else if (!err)
		err = sp_default_replace(settings);

	sp_settings_free(settings);
	return err;
}

void sp_default_show(const struct sp_setting *setting, struct seq_file *m)
{
	struct sp_instance *inst = sp_default_get();

	sp_settings_show(inst->settings, setting, m);
	sp_instance_put(inst);
}

struct sp_settings *sp_default_settings(void)
{
	struct sp_instance *inst = sp_default_get();
	struct sp_settings *settings = sp_settings_copy(inst->settings);

	sp_instance_put(inst);
	return settings;
}

int sp_default_snapshot(struct sp_snapshot *snap, unsigned int flags, unsigned int types)
{
	struct sp_instance *inst = sp_default_get();
	int err = sp_snapshot_take(snap, inst, SP_SNAP_ONGOING | flags, types);

	sp_instance_put(inst);
	return err;
}

int sp_default_init(void)
{
	struct sp_settings *settings = sp_settings_new(false);
	int err;

	if (!settings)
		return -ENOMEM;
	mutex_init(&sp_locks.change);
	err = sp_params_apply(settings) ?: sp_default_replace(settings);
	sp_settings_free(settings);
	return err;
}

void sp_default_uninit(void)
{
	sp_instance_destroy(instance);
}
