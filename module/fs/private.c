// SPDX-License-Identifier: GPL-2.0
/* The "instance" file: a private instance for each open. See uapi.h. */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../lib/memory.h"
#include "../lib/text.h"
#include "../stacks/user_rules.h"
#include "../tracers/timeline.h"
#include "default.h"
#include "files.h"

#define ALL_TYPES	UINT_MAX
#define TIMELINE_TYPES	(BIT(SP_REC_WAIT) | BIT(SP_REC_GAP) | BIT(SP_REC_WAS_AWAITED))
#define PAST_TYPES	(TIMELINE_TYPES | BIT(SP_REC_RUNQ_WAIT) | BIT(SP_REC_RUN) |	\
			 BIT(SP_REC_AWAITED) | BIT(SP_REC_OWNER))

struct session {
	unsigned long busy;		/* bit 0: a read or a write is going on */
	bool greeted;
	struct sp_settings *settings;
	struct sp_instance *inst;	/* set once; poll() takes no lock */
	struct sp_snapshot snap;
	size_t sent;
};

static atomic_t nr_instances = ATOMIC_INIT(0);

static int sp_private_hello(struct session *session, const char *text)
{
	unsigned int protocol;

	if (!strstarts(text, "hello ") || kstrtouint(text + 6, 10, &protocol))
		return -EINVAL;
	if (protocol != SP_PROTOCOL)
		return -EPROTONOSUPPORT;
	session->greeted = true;
	return 0;
}

static int sp_private_set(struct session *session, char *value)
{
	const struct sp_setting *setting = sp_setting_find(sp_trim(strsep(&value, "=")));

	if (!setting || session->inst)
		return -EINVAL;
	return sp_settings_set(session->settings, setting, value);
}

static int sp_private_start(struct session *session)
{
	struct sp_instance *inst;

	if (session->inst)
		return -EINVAL;
	if (!atomic_add_unless(&nr_instances, 1, SP_MAX_INSTANCES))
		return -EBUSY;

	inst = sp_instance_start(session->settings);
	if (IS_ERR(inst)) {
		atomic_dec(&nr_instances);
		return PTR_ERR(inst);
	}
	/* Pairs with sp_private_poll(). */
	smp_store_release(&session->inst, inst);
	return 0;
}

/* With no @flags or with SP_SNAP_PAST, of the default instance. */
static int sp_private_take_snapshot(struct session *session, unsigned int flags)
{
	if (flags && flags != SP_SNAP_PAST && !session->inst)
		return -EINVAL;
	if (session->sent < session->snap.len)
		return -EBUSY;

	session->sent = 0;
	session->snap.len = 0;
	if (!flags)
		return sp_default_snapshot(&session->snap, 0, (u32)~TIMELINE_TYPES);
	if (flags == SP_SNAP_PAST)
		return sp_default_snapshot(&session->snap, flags, PAST_TYPES);
	return sp_snapshot_take(&session->snap, session->inst, flags, ALL_TYPES);
}

static int sp_private_take_past(struct session *session, const char *text)
{
	u64 ago_ns, now_ns = local_clock();

	if (kstrtou64(text, 10, &ago_ns))
		return -EINVAL;
	if (task_active_pid_ns(current) != &init_pid_ns)
		return -EXDEV;
	session->snap.since_ns = now_ns - min(ago_ns, now_ns);
	return sp_private_take_snapshot(session, SP_SNAP_PAST);
}

static int sp_private_set_shortest(struct session *session, char *text)
{
	u64 ns[SP_NR_WAIT_CLASSES];
	unsigned int class;

	for (class = 0; class < SP_NR_WAIT_CLASSES; class++) {
		if (!text || kstrtou64(strsep(&text, " "), 10, &ns[class]))
			return -EINVAL;
	}
	return !text && session->inst && sp_timeline_set_shortest(session->inst, ns) ? 0 : -EINVAL;
}

static bool sp_private_take_hex(char **text, u64 *number)
{
	return *text && !kstrtou64(strsep(text, " "), 16, number);
}

static int sp_private_set_rules(struct session *session, char *text)
{
	struct sp_user_rules *rules = session->inst ? session->inst->user_rules : NULL;
	u64 tgid, exec_id, address, rule;

	if (!rules)
		return -EINVAL;
	if (!*text) {
		sp_user_rules_forget(rules);
		return 0;
	}
	text = skip_spaces(text);
	if (!sp_private_take_hex(&text, &tgid) || !sp_private_take_hex(&text, &exec_id))
		return -EINVAL;
	while (text) {
		if (!sp_private_take_hex(&text, &address) || !sp_private_take_hex(&text, &rule))
			return -EINVAL;
		sp_user_rules_add(rules, sp_user_program(tgid, exec_id), address, rule);
	}
	return 0;
}

static int sp_private_command(struct session *session, char *text)
{
	if (!session->greeted)
		return sp_private_hello(session, text);
	if (strchr(text, '='))
		return sp_private_set(session, text);
	if (!strcmp(text, "start"))
		return sp_private_start(session);
	if (!strcmp(text, "drain"))
		return sp_private_take_snapshot(session, SP_SNAP_DRAIN);
	if (!strcmp(text, "drain ongoing"))
		return sp_private_take_snapshot(session, SP_SNAP_DRAIN | SP_SNAP_ONGOING);
	if (!strcmp(text, "look"))
		return sp_private_take_snapshot(session, SP_SNAP_LOOK);
	if (!strcmp(text, "look ongoing"))
		return sp_private_take_snapshot(session, SP_SNAP_LOOK | SP_SNAP_ONGOING);
	if (!strcmp(text, "default"))
		return sp_private_take_snapshot(session, 0);
	if (strstarts(text, "past "))
		return sp_private_take_past(session, text + strlen("past "));
	if (strstarts(text, "shortest "))
		return sp_private_set_shortest(session, text + strlen("shortest "));
	if (strstarts(text, "rules"))
		return sp_private_set_rules(session, text + strlen("rules"));
	if (strcmp(text, "stop") || !session->inst)
		return -EINVAL;
	sp_instance_stop(session->inst);
	return 0;
}

static ssize_t sp_private_write(struct file *file, const char __user *from,
				size_t len, loff_t *pos)
{
	struct session *session = file->private_data;
	char *text = sp_text_from_user(from, len);
	int err = -EBUSY;

	if (IS_ERR(text))
		return PTR_ERR(text);
	if (!test_and_set_bit_lock(0, &session->busy)) {
		err = sp_private_command(session, sp_trim(text));
		clear_bit_unlock(0, &session->busy);
	}
	kfree(text);
	return err ?: (ssize_t)len;
}

static ssize_t sp_private_read(struct file *file, char __user *to, size_t len,
			       loff_t *pos)
{
	struct session *session = file->private_data;
	ssize_t done;

	if (test_and_set_bit_lock(0, &session->busy))
		return -EBUSY;
	/* A copy does not reschedule, so it must not grow with the snapshot. */
	done = min3(len, session->snap.len - session->sent, (size_t)SZ_256K);
	if (done && copy_to_user(to, session->snap.data + session->sent, done))
		done = -EFAULT;
	else
		session->sent += done;
	clear_bit_unlock(0, &session->busy);
	return done;
}

static __poll_t sp_private_poll(struct file *file, poll_table *table)
{
	struct session *session = file->private_data;
	/* Pairs with sp_private_start(). */
	struct sp_instance *inst = smp_load_acquire(&session->inst);

	if (!inst)
		return 0;
	poll_wait(file, &inst->readers, table);
	return READ_ONCE(inst->due) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int sp_private_open(struct inode *inode, struct file *file)
{
	struct session *session;

	if (!sp_may_open())
		return -EPERM;
	session = kzalloc(sizeof(*session), SP_GFP);
	if (!session)
		return -ENOMEM;
	session->settings = sp_settings_new(true);
	if (!session->settings) {
		kfree(session);
		return -ENOMEM;
	}
	/* procfs takes none, and would end the instance under its user. */
	if (!try_module_get(THIS_MODULE)) {
		sp_settings_free(session->settings);
		kfree(session);
		return -ENODEV;
	}

	file->private_data = session;
	return nonseekable_open(inode, file);
}

/* Removing the file waits for this to return, so the code outlasts the put. */
static int sp_private_release(struct inode *inode, struct file *file)
{
	struct session *session = file->private_data;

	if (session->inst) {
		sp_instance_destroy(session->inst);
		atomic_dec(&nr_instances);
	}
	sp_snapshot_free(&session->snap);
	sp_settings_free(session->settings);
	kfree(session);
	module_put(THIS_MODULE);
	return 0;
}

const struct proc_ops sp_private_ops = {
	.proc_open = sp_private_open,
	.proc_read = sp_private_read,
	.proc_write = sp_private_write,
	.proc_poll = sp_private_poll,
	.proc_lseek = noop_llseek,
	.proc_release = sp_private_release,
};
