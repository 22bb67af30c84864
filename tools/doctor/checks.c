// SPDX-License-Identifier: GPL-2.0
/* What the facts of a host mean. A check fails if it keeps some tracer from running. */
#include <errno.h>
#include <stdarg.h>

#include "doctor/doctor.h"
#include "model/rows.h"

#define OLDEST_KERNEL	"3.10"
#define SIGNING_HELP	"see \"Secure Boot\" in install.md"
#define NO_VALIDATION	"run mokutil --disable-validation and confirm at the next boot"
#define NO_SECURE_BOOT	"turn Secure Boot off in the firmware"

enum verdict { OK, WARN, FAIL, NR_VERDICTS };

struct report {
	FILE *out;
	unsigned int counts[NR_VERDICTS];
};

static __printf(4, 0) void print_line(const struct report *report, const char *verdict,
				      const char *name, const char *fmt, va_list args)
{
	char text[PATH_MAX], *safe;

	vsnprintf(text, sizeof(text), fmt, args);
	safe = escape(text, strlen(text), "");
	fprintf(report->out, "%-5s %-11s %s\n", verdict, name, safe);
	free(safe);
}

static __printf(4, 5) void find(struct report *report, enum verdict verdict, const char *name,
				const char *fmt, ...)
{
	static const char *const words[] = { "ok", "warn", "FAIL" };
	va_list args;

	report->counts[verdict]++;
	va_start(args, fmt);
	print_line(report, words[verdict], name, fmt, args);
	va_end(args);
}

static __printf(2, 3) void remedy(const struct report *report, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	print_line(report, "", "  remedy:", fmt, args);
	va_end(args);
}

static const char *installer(const struct facts *facts)
{
	static const char *const commands[] = {
		[FAMILY_OTHER] = "install",
		[FAMILY_DEBIAN] = "apt-get install",
		[FAMILY_REDHAT] = "yum install",
		[FAMILY_SUSE] = "zypper install",
	};

	return commands[facts->family];
}

/* Oracle's own kernel, which has packages and a lockdown of its own. */
static bool is_uek(const struct facts *facts)
{
	return strstr(facts->release, "uek");
}

/* What it takes to build the module is only missed sorely if there is none. */
static enum verdict if_needed(const struct facts *facts)
{
	return facts->installed.present || facts->loaded.present ? WARN : FAIL;
}

static void check_kernel(struct report *report, const struct facts *facts)
{
	if (!streq(facts->machine, "x86_64") && !streq(facts->machine, "aarch64")) {
		find(report, FAIL, "kernel", "%s is not supported", facts->machine);
		remedy(report, "use an x86-64 or arm64 host");
	} else if (strverscmp(facts->release, OLDEST_KERNEL) < 0) {
		find(report, FAIL, "kernel", "%s is too old", facts->release);
		remedy(report, "boot Linux " OLDEST_KERNEL " or later");
	} else {
		find(report, OK, "kernel", "%s on %s", facts->release, facts->machine);
	}
}

static void check_options(struct report *report, const struct facts *facts)
{
	bool complete = true;

	if (!*facts->config) {
		find(report, WARN, "options", "the kernel's configuration was not found");
		remedy(report, "install the headers, or put it in /boot/config-%s", facts->release);
		return;
	}
	for (int i = 0; kernel_options[i].name; i++) {
		const struct kernel_option *option = &kernel_options[i];

		if (facts->options & BIT(i))
			continue;
		complete = false;
		find(report, option->loss ? WARN : FAIL, "options", "CONFIG_%s is off, so %s",
		     option->name, option->loss ? option->loss : "the module cannot be built");
		remedy(report, "boot a kernel that has CONFIG_%s=y", option->name);
	}
	if (complete)
		find(report, OK, "options", "all are on in %s", facts->config);
}

static void check_headers(struct report *report, const struct facts *facts)
{
	const char *flavor = strrchr(facts->release, '-');

	if (streq(facts->headers, facts->release)) {
		find(report, OK, "headers", "/lib/modules/%s/build", facts->release);
		return;
	}
	if (*facts->headers)
		find(report, if_needed(facts), "headers", "/lib/modules/%s/build has those of %s",
		     facts->release, facts->headers);
	else
		find(report, if_needed(facts), "headers", "none in /lib/modules/%s/build",
		     facts->release);

	if (facts->family == FAMILY_DEBIAN)
		remedy(report, "%s linux-headers-%s", installer(facts), facts->release);
	else if (facts->family == FAMILY_REDHAT)
		remedy(report, "%s kernel%s-devel-%s", installer(facts),
		       is_uek(facts) ? "-uek" : "", facts->release);
	else if (facts->family == FAMILY_SUSE && flavor)
		remedy(report, "%s kernel%s-devel, in the version that starts with %.*s",
		       installer(facts), flavor, (int)(flavor - facts->release), facts->release);
	else
		remedy(report, "install the headers of %s, or link its built tree there",
		       facts->release);
}

static void check_dkms(struct report *report, const struct facts *facts)
{
	static const char *const dkms_sources[] = {
		[FAMILY_OTHER] = "",
		[FAMILY_DEBIAN] = "",
		[FAMILY_REDHAT] = " (from EPEL)",
		[FAMILY_SUSE] = " (on SLES, from Package Hub)",
	};
	const char *tool = facts->missing_tool;

	if (!tool) {
		find(report, OK, "dkms", "installed, with the tools that it needs");
		return;
	}
	find(report, if_needed(facts), "dkms", "%s is missing, so no kernel gets a new build",
	     tool);
	remedy(report, "%s %s%s", installer(facts), tool,
	       streq(tool, "dkms") ? dkms_sources[facts->family] : "");
}

static bool is_for_other_kernel(const struct facts *facts)
{
	return modinfo_is_for_other(&facts->installed.info, facts->release);
}

static void check_module(struct report *report, const struct facts *facts)
{
	if (is_for_other_kernel(facts)) {
		find(report, facts->loaded.present ? WARN : FAIL, "module",
		     "%s was built for kernel %s, and loads into no other", facts->path,
		     facts->installed.info.release);
		remedy(report, "remove that file, and run dkms install -m schedprobe -v %s -k %s",
		       SP_VERSION, facts->release);
	} else if (facts->installed.present) {
		find(report, OK, "module", "%s", facts->path);
	} else {
		find(report, if_needed(facts), "module", "%snot installed for this kernel",
		     facts->loaded.present ? "loaded, but " : "");
		remedy(report, "install schedprobe-dkms, or run make install; if that is done, dkms autoinstall");
	}
	if (facts->modules_disabled) {
		find(report, facts->loaded.present ? WARN : FAIL, "module",
		     "kernel.modules_disabled forbids loading any");
		remedy(report,
		       "list schedprobe in /etc/modules-load.d/schedprobe.conf, and reboot");
	}
}

static bool differ(const char *a, const char *b)
{
	return *a && *b && !streq(a, b);
}

static const char *version_of(const struct module_facts *module)
{
	if (!module->present)
		return "none";
	return *module->info.version ? module->info.version : "unknown";
}

/* Releases work together while the protocol is the same, which the trial shows. */
static void check_versions(struct report *report, const struct facts *facts)
{
	const struct module_facts *installed = &facts->installed, *loaded = &facts->loaded;
	bool skewed = differ((installed->present ? installed : loaded)->info.version, SP_VERSION);
	bool stale = differ(loaded->info.version, installed->info.version) ||
		     differ(loaded->info.srcversion, installed->info.srcversion);

	find(report, skewed || stale ? WARN : OK, "versions",
	     "tool %s, installed module %s, loaded module %s%s", SP_VERSION, version_of(installed),
	     version_of(loaded), stale ? " of other sources" : "");
	if (skewed)
		remedy(report, "install the tool and the module from one release");
	if (stale)
		remedy(report, "rmmod schedprobe, so that the installed one is loaded next");
}

static bool blames_lockdown(const char *reason)
{
	return strstr(reason, "lockdown");
}

static bool forbids_kprobes(const struct facts *facts)
{
	for (int i = 0; i < SP_NR_TRACERS; i++) {
		if (blames_lockdown(facts->trial.reasons[i]))
			return true;
	}
	return false;
}

/* Mainline's lockdown, from 5.4 on, leaves a module its kprobes. */
static const char *lockdown_remedy(const struct facts *facts)
{
	if (is_uek(facts))
		return "update kernel-uek, run grubby --update-kernel=ALL --args=lockdown=integrity, and reboot";
	if (!facts->secure_boot)
		return "boot without the lockdown parameter, or a kernel of 5.4 or later";
	if (facts->ubuntu)
		return "boot 5.4 or later (on 18.04, apt-get install linux-generic-hwe-18.04), or " NO_VALIDATION;
	if (facts->family == FAMILY_DEBIAN)
		return "boot the kernel of Debian 11 or later, or " NO_VALIDATION;
	if (facts->family == FAMILY_SUSE)
		return "boot a kernel of 5.4 or later, as that of SLES 15 SP4, or " NO_SECURE_BOOT;
	if (facts->family == FAMILY_REDHAT)
		return "boot a kernel of 5.4 or later, as that of RHEL 9, or " NO_SECURE_BOOT;
	return "boot a kernel of 5.4 or later, or " NO_SECURE_BOOT;
}

/* What a lockdown forbids differs by vendor and update, so the trial decides. */
static void check_lockdown(struct report *report, const struct facts *facts)
{
	const char *boot = facts->secure_boot ? "on" : "off";
	const char *name = *facts->lockdown ? facts->lockdown : VENDOR_LOCKDOWN;

	if (forbids_kprobes(facts)) {
		find(report, WARN, "lockdown", "%s, which forbids kprobes; Secure Boot is %s",
		     name, boot);
		remedy(report, "%s", lockdown_remedy(facts));
	} else if (*facts->lockdown) {
		find(report, OK, "lockdown",
		     "%s, which admits only signed modules; Secure Boot is %s", name, boot);
	} else {
		find(report, OK, "lockdown", "none%s; Secure Boot is %s",
		     facts->lockdown_is_shown ? "" : " found", boot);
	}
}

static bool needs_signature(const struct facts *facts)
{
	return facts->sig_enforce || *facts->lockdown;
}

/* modprobe's words for EKEYREJECTED, ENOKEY, and the EPERM of lockdown. */
static bool signature_refused(const struct facts *facts)
{
	const char *failure = facts->trial.failure;

	return strcasestr(failure, "key was rejected") ||
	       strcasestr(failure, "key not available") ||
	       (needs_signature(facts) && !facts->modules_disabled &&
		strstr(failure, "not permitted"));
}

static void check_signing(struct report *report, const struct facts *facts)
{
	const char *key = facts->ubuntu ? "mokutil --import /var/lib/shim-signed/mok/MOK.der" :
					  "mokutil --import /var/lib/dkms/mok.pub";
	bool refused = signature_refused(facts);

	if (!needs_signature(facts) && !refused) {
		find(report, OK, "signing", "the kernel asks for no signature");
	} else if (facts->loaded.present || facts->trial.attached) {
		find(report, OK, "signing", "the kernel accepted the module");
	} else if (!facts->installed.present) {
		find(report, WARN, "signing", "the module will need a signature");
		remedy(report, "after installing it, %s and reboot; " SIGNING_HELP, key);
	} else if (!facts->installed.info.is_signed) {
		find(report, FAIL, "signing",
		     "the kernel needs a signature, and the module has none");
		remedy(report, "sign it with an enrolled key; " SIGNING_HELP);
	} else if (refused) {
		find(report, FAIL, "signing", "the kernel does not trust the module's key");
		remedy(report, "%s, and confirm at the next boot; " SIGNING_HELP, key);
	} else {
		find(report, WARN, "signing",
		     "the module is signed; only a load shows if its key is trusted");
		remedy(report, "modprobe schedprobe; if the key is refused, " SIGNING_HELP);
	}
}

static void check_debugfs(struct report *report, const struct facts *facts)
{
	int error = facts->trial.debugfs_error;

	if (!facts->debugfs) {
		find(report, WARN, "debugfs", "not mounted on /sys/kernel/debug");
		remedy(report, "read the same reports in /proc/schedprobe, or mount -t debugfs none /sys/kernel/debug");
	} else if (error) {
		find(report, WARN, "debugfs", "the reports in " MODULE_DEBUGFS " do not open: %s",
		     error == EPERM ? "the kernel's lockdown forbids it" : strerror(error));
		remedy(report, "read the same reports in /proc/schedprobe; the tool needs no debugfs");
	} else {
		find(report, OK, "debugfs", "mounted on /sys/kernel/debug");
	}
}

/* Only warnings: the trial shows which tracers suffer. */
static void check_kprobes(struct report *report, const struct facts *facts)
{
	if (facts->kprobes_off) {
		find(report, WARN, "kprobes", "switched off, so they attach and see nothing");
		remedy(report, "echo 1 > " KPROBES_SWITCH);
	}
	/* On arm64 a kprobe is always a breakpoint. */
	if (facts->ftrace_off && streq(facts->machine, "x86_64")) {
		find(report, WARN, "kprobes", "ftrace is switched off, and they go through it");
		remedy(report, "echo 1 > " FTRACE_SWITCH);
	}
}

static const char *tracer_remedy(const char *reason)
{
	if (strstr(reason, "switched off"))
		return "set both to 1; if they are, dmesg tells why ftrace has stopped";
	if (blames_lockdown(reason))
		return "use the other tracers, or see lockdown above";
	if (strstr(reason, "live patch"))
		return "use the other tracers, or boot a kernel that needs none of /sys/kernel/livepatch";
	return "use the other tracers, or boot a kernel that has what this one needs";
}

static void explain_trial(struct report *report, const struct facts *facts)
{
	const char *failure = facts->trial.failure, *advice = strrchr(failure, ';');
	bool at_load = strstr(failure, "cannot load");

	find(report, FAIL, "tracers", "%.*s", (int)(advice ? advice - failure : INT_MAX), failure);
	if ((at_load && (signature_refused(facts) || facts->modules_disabled)) ||
	    (is_for_other_kernel(facts) && !facts->loaded.present))
		remedy(report, "mend the failure above");
	else if (at_load || !advice)
		remedy(report, "dmesg has the kernel's reason; if the module does not fit this kernel, install it again");
	else
		remedy(report, "%s", advice + 1 + strspn(advice + 1, " "));
}

static void check_tracers(struct report *report, const struct facts *facts)
{
	const struct trial *trial = &facts->trial;

	if (!trial->tried) {
		find(report, WARN, "tracers", "not tried");
		if (!facts->installed.present && !facts->loaded.present)
			remedy(report, "install the module first");
		else
			remedy(report, facts->root ? "leave --no-load out" : "run this as root");
		return;
	}
	if (*trial->failure) {
		explain_trial(report, facts);
		return;
	}
	for (int i = 0; i < SP_NR_TRACERS; i++) {
		if (trial->attached & BIT(i)) {
			find(report, OK, tracer_names[i], "attaches");
			continue;
		}
		find(report, FAIL, tracer_names[i], "cannot attach: %s",
		     *trial->reasons[i] ? trial->reasons[i] : "the module does not have it");
		remedy(report, "%s", tracer_remedy(trial->reasons[i]));
	}
}

unsigned int doctor_check(FILE *out, const struct facts *facts)
{
	static void (*const checks[])(struct report *report, const struct facts *facts) = {
		check_kernel, check_options, check_headers, check_dkms, check_module,
		check_versions, check_lockdown, check_signing, check_debugfs, check_kprobes,
		check_tracers,
	};
	struct report report = { out };

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		checks[i](&report, facts);
	fprintf(out, "\nFailures: %u. Warnings: %u.\n", report.counts[FAIL], report.counts[WARN]);
	return report.counts[FAIL];
}
