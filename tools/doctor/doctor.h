/* SPDX-License-Identifier: GPL-2.0 */
/* The checks of a host. Facts are gathered first, and then judged apart from it. */
#ifndef SP_DOCTOR_H
#define SP_DOCTOR_H

#include <limits.h>

#include "../../module/uapi.h"
#include "capture/modinfo.h"

#define FACT_SIZE	256

#define MODULE_DEBUGFS	"/sys/kernel/debug/schedprobe"
#define KPROBES_SWITCH	"/sys/kernel/debug/kprobes/enabled"
#define FTRACE_SWITCH	"/proc/sys/kernel/ftrace_enabled"

#define VENDOR_LOCKDOWN	"the vendor's own"

enum family { FAMILY_OTHER, FAMILY_DEBIAN, FAMILY_REDHAT, FAMILY_SUSE };

struct kernel_option {
	const char *name;
	const char *loss;	/* what goes without it; NULL if the module does not build */
};

/* Ends with a NULL name. */
extern const struct kernel_option kernel_options[];

struct module_facts {
	bool present;
	struct modinfo info;	/* of the loaded one, only the versions */
};

/* What came of starting every tracer. */
struct trial {
	bool tried;
	char failure[2 * FACT_SIZE];	/* why no instance started, and the remedy */
	u32 attached;			/* a bit for each enum sp_tracer_id */
	char reasons[SP_NR_TRACERS][FACT_SIZE];
	int debugfs_error;		/* from opening a report there, or 0 */
};

/* Strings are "" for what the host does not have. */
struct facts {
	char release[FACT_SIZE];
	char machine[FACT_SIZE];
	enum family family;
	bool ubuntu;
	bool root;

	char headers[FACT_SIZE];	/* the release that they are of */
	const char *missing_tool;	/* of those that build the module */
	char config[PATH_MAX];		/* where the options were read */
	u32 options;			/* a bit for each of kernel_options that is on */

	bool modules_disabled;
	char lockdown[FACT_SIZE];	/* "" also for none */
	bool lockdown_is_shown;		/* in securityfs */
	bool secure_boot;
	bool sig_enforce;
	bool debugfs;
	bool kprobes_off;
	bool ftrace_off;

	struct module_facts loaded;
	struct module_facts installed;
	char path[PATH_MAX];		/* of the installed one */
	struct trial trial;
};

/* Reads the files under @root, which is "" for the host, for @facts->release. */
void doctor_gather(struct facts *facts, const char *root);
/*
 * Older vendor kernels show their lockdown only in the kernel log. Call this
 * after the trial, which adds a line there if it is refused anything.
 */
void doctor_read_log(struct facts *facts, const char *root);
/* Starts every tracer for a moment. A module that it loads, it unloads. */
void doctor_try(struct trial *trial);
/* Prints each check, with a remedy unless it passed. Returns how many failed. */
unsigned int doctor_check(FILE *out, const struct facts *facts);

#endif /* SP_DOCTOR_H */
