// SPDX-License-Identifier: GPL-2.0
/* doctor on made-up hosts: a sound one, with one thing wrong at a time. */
#include <errno.h>
#include <ftw.h>
#include <sys/stat.h>
#include <zlib.h>

#include "doctor/doctor.h"
#include "example.h"

#define RELEASE		"6.1.0-9-amd64"
#define MODULES		"/lib/modules/" RELEASE
#define UTS		MODULES "/build/include/generated/utsrelease.h"
#define KO		MODULES "/updates/dkms/schedprobe.ko"
#define CONFIG		"/boot/config-" RELEASE
#define LOCKDOWN	"/sys/kernel/security/lockdown"
#define ENFORCE		"/sys/module/module/parameters/sig_enforce"
#define LOADED		"/sys/module/schedprobe"
#define EFI		"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define REMEDY		"\n        remedy:   "
#define UNSIGNED	"version:        " SP_VERSION "\nsrcversion:     AAAA\n"
#define REFUSED(why)	"cannot load the module (modprobe: ERROR: " why "); install it"
#define LOG(text)	{ "/dev/kmsg", "6,1,0,-;Linux version\n5,2,0,-;" text "\n" }
#define LOCKED		"Kernel is locked down from EFI secure boot"
#define UBUNTU		{ "/etc/os-release", "NAME=\"Ubuntu\"\nID=ubuntu\n" }
#define NOT_DEBIAN	{ "/etc/debian_version" }
#define SUSE		{ "/etc/zypp", "" }
#define ORC		{ MODULES "/build/include/config/auto.conf", "CONFIG_UNWINDER_ORC=y\n" }
#define ASKS_FOR_LIBELF	{ MODULES "/build/Makefile", "  ifeq ($(has_libelf),1)\n" }

/* A file without text is removed. */
struct file {
	const char *path;
	const char *text;
};

static const struct file sound_host[] = {
	{ "/etc/debian_version", "12\n" },
	{ "/usr/sbin/dkms", "" },
	{ "/usr/bin/make", "" },
	{ UTS, "#define UTS_RELEASE \"" RELEASE "\"\n" },
	{ MODULES "/modules.dep", "kernel/a.ko: kernel/b.ko\nupdates/dkms/schedprobe.ko:\n" },
	{ KO, "" },
	{ LOCKDOWN, "[none] integrity confidentiality\n" },
	{ ENFORCE, "N\n" },
	{ "/proc/sys/kernel/modules_disabled", "0\n" },
	{ "/proc/mounts", "proc /proc proc rw 0 0\nnone /sys/kernel/debug debugfs rw 0 0\n" },
	{}
};

static const struct scenario {
	const char *name;
	unsigned int failures;
	const char *wanted;
	struct file changes[4];
	const char *failure;	/* of the trial; "" if there was none */
	const char *modinfo;
	const char *without;	/* a kernel option */
} scenarios[] = {
	{ "a sound host", 0, "ok    timeline    attaches\n\nFailures: 0. Warnings: 0.\n" },
	{ "no headers", 0, "warn  headers     none in " MODULES "/build"
	  REMEDY "apt-get install linux-headers-" RELEASE "\n", { { UTS } } },
	{ "no headers and no module", 2, "FAIL  headers", { { UTS }, { KO } }, "" },
	{ "no headers on RHEL", 0, REMEDY "yum install kernel-devel-" RELEASE "\n",
	  { { UTS }, { "/etc/debian_version" }, { "/etc/redhat-release", "" } } },
	{ "no headers on SLES", 0,
	  REMEDY "zypper install kernel-amd64-devel, in the version that starts with 6.1.0-9\n",
	  { { UTS }, NOT_DEBIAN, SUSE } },
	{ "no DKMS on SLES", 0, "zypper install dkms (on SLES, from Package Hub)",
	  { { "/usr/sbin/dkms" }, NOT_DEBIAN, SUSE } },
	{ "another kernel's headers", 0, "has those of 5.4\\x1b[2J" REMEDY,
	  { { UTS, "#define UTS_RELEASE \"5.4\033[2J\"\n" } } },
	{ "no DKMS", 0, REMEDY "apt-get install dkms\n", { { "/usr/sbin/dkms" } } },
	{ "ORC without libelf", 0, REMEDY "apt-get install libelf-dev\n", { ORC, ASKS_FOR_LIBELF } },
	{ "ORC with libelf", 0, "ok    dkms",
	  { ORC, ASKS_FOR_LIBELF, { "/usr/include/libelf.h", "" } } },
	{ "headers that need no libelf", 0, "ok    dkms", { ORC } },
	{ "frame pointers need none", 0, "ok    dkms", { ASKS_FOR_LIBELF } },
	{ "a required option", 1, "FAIL  options     CONFIG_TRACEPOINTS is off",
	  .without = "TRACEPOINTS" },
	{ "an optional one", 0, "warn  options     CONFIG_KPROBES is off", .without = "KPROBES" },
	{ "no configuration", 0, "configuration was not found" REMEDY, { { CONFIG, "junk\n" } } },
	{ "no module", 1, "FAIL  module      not installed", { { KO } }, "" },
	{ "only a loaded module", 0, "warn  module      loaded, but not installed",
	  { { KO }, { LOADED "/version", SP_VERSION "\n" } } },
	{ "loading is disabled", 2, "FAIL  module      kernel.modules_disabled",
	  { { "/proc/sys/kernel/modules_disabled", "1\n" }, { ENFORCE, "Y\n" } },
	  REFUSED("Operation not permitted") },
	{ "another release", 0, "installed module 0.1, loaded module none" REMEDY "install the tool",
	  .modinfo = "version: 0.1\n" },
	{ "a stale module", 0, "of other sources" REMEDY "rmmod",
	  { { LOADED "/version", SP_VERSION "\n" }, { LOADED "/srcversion", "BBBB\n" } } },
	{ "Secure Boot", 0, "Secure Boot is on\nok    signing     the kernel accepted",
	  { { EFI, "\6\1\1\1\1" }, { LOCKDOWN, "none [integrity] confidentiality\n" } } },
	{ "an untrusted key", 2, "does not trust the module's key" REMEDY "mokutil --import",
	  { { ENFORCE, "Y\n" } }, REFUSED("Key was rejected by service") },
	{ "the same under lockdown", 2, "does not trust the module's key",
	  { { LOCKDOWN, "none [integrity]\n" } }, REFUSED("Operation not permitted") },
	{ "unsigned on RHEL 7", 1, "the module has none" REMEDY "sign it",
	  { { LOCKDOWN }, { "/sys/kernel/security/securelevel", "1\n" } }, "", UNSIGNED },
	{ "a vendor's lockdown", 0, "ok    lockdown    the vendor's own, which admits only signed",
	  { { LOCKDOWN }, LOG(LOCKED) } },
	{ "one that was lifted", 0, "ok    lockdown    none found",
	  { { LOCKDOWN }, LOG(LOCKED "\n5,3,0,-;Lifting lockdown") } },
	{ "securityfs knows better than the log", 0, "ok    lockdown    none;", { LOG(LOCKED) } },
	{ "an untrusted key on Ubuntu 18.04", 2, REMEDY "mokutil --import /var/lib/shim-signed/",
	  { { LOCKDOWN }, LOG("Lockdown: Loading of unsigned modules is restricted"), UBUNTU },
	  REFUSED("Operation not permitted") },
	{ "a key that was not tried", 0, "warn  signing", { { ENFORCE, "Y\n" } }, "" },
	{ "no debugfs", 0, "warn  debugfs", { { "/proc/mounts", "" } } },
	{ "a module that does not fit", 1, "Exec format error)" REMEDY "dmesg",
	  .failure = REFUSED("Exec format error") },
	{ "a module of this kernel", 0, "ok    module", .modinfo = "vermagic: " RELEASE " SMP\n" },
	{ "a module of another kernel", 2, "built for kernel 6.1.0-8-amd64, and loads into no other"
	  REMEDY "remove that file, and run dkms install", .failure = "built for another; build it",
	  .modinfo = "vermagic:       6.1.0-8-amd64 SMP modversions\n" },
	{ "the tool's own remedy", 1, "FAIL  tracers     all in use" REMEDY "end a run\n",
	  .failure = "all in use; end a run" },
	{ "not root", 0, "not tried" REMEDY "run this as root", .failure = "" },
};

static const char root[] = ".";

/* Returns the path under the root, to be freed, with its directories made. */
static char *make_path(const char *name)
{
	char *path = xasprintf("%s%s", root, name);

	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	return path;
}

static void put_files(const struct file *files)
{
	for (; files->path; files++) {
		char *path = make_path(files->path);
		FILE *out = files->text ? fopen(path, "w") : NULL;

		if (out ? fputs(files->text, out) < 0 || fclose(out) : remove(path))
			die("%s: %m", path);
		free(path);
	}
}

/* With "T" in @mode, zlib does not compress. */
static void put_config(const char *name, const char *mode, const char *without)
{
	char *path = make_path(name);
	gzFile out = gzopen(path, mode);

	for (const struct kernel_option *option = kernel_options; option->name; option++) {
		if (streq(option->name, without))
			gzprintf(out, "# CONFIG_%s is not set\nCONFIG_%s_X=y\n", without, without);
		else
			gzprintf(out, "CONFIG_%s=y\n", option->name);
	}
	gzclose(out);
	free(path);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
	return walk->level ? remove(path) : 0;
}

static void gather(struct facts *facts, const struct scenario *scenario)
{
	const char *text = scenario->modinfo ?: UNSIGNED "signer:         DKMS module key\n";
	FILE *modinfo = fmemopen((void *)text, strlen(text), "r");

	*facts = (struct facts){ RELEASE, "x86_64" };
	put_files(sound_host);
	put_config(CONFIG, "wT", scenario->without);
	put_files(scenario->changes);
	doctor_gather(facts, root);
	doctor_read_log(facts, root);
	nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	if (facts->installed.present)
		modinfo_parse(&facts->installed.info, modinfo);
	fclose(modinfo);

	facts->trial.tried = !streq(scenario->failure, "");
	if (scenario->failure)
		strcpy(facts->trial.failure, scenario->failure);
	else
		facts->trial.attached = BIT(SP_NR_TRACERS) - 1;
}

static bool each_fault_has_a_remedy(const char *text)
{
	for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
		if ((!strncmp(text, "warn", 4) || !strncmp(text, "FAIL", 4)) &&
		    strncmp(end, REMEDY, strlen(REMEDY)))
			return false;
	}
	return true;
}

static void judge(const struct facts *facts, unsigned int failures, const char *wanted,
		  const char *name)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);
	bool ok = doctor_check(out, facts) == failures;

	fclose(out);
	ok = ok && strstr(text, wanted) && each_fault_has_a_remedy(text);
	if (!ok)
		printf("%s", text);
	expect(ok, name);
	free(text);
}

TEST(one_fault_at_a_time)
{
	struct facts facts;

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		gather(&facts, &scenarios[i]);
		judge(&facts, scenarios[i].failures, scenarios[i].wanted, scenarios[i].name);
	}
}

TEST(options_of_the_running_kernel)
{
	struct facts facts;

	put_config("/proc/config.gz", "w", "STACKTRACE");
	gather(&facts, scenarios);
	judge(&facts, 1, "CONFIG_STACKTRACE is off", "the running kernel's own options come first");
}

TEST(tracer_that_cannot_attach)
{
	struct facts facts;

	gather(&facts, scenarios);
	facts.trial.attached &= ~BIT(SP_TRACER_MUTEX);
	strcpy(facts.trial.reasons[SP_TRACER_MUTEX], "no kprobes");
	judge(&facts, 1, "FAIL  mutex       cannot attach: no kprobes",
	      "a tracer that cannot attach");
}

TEST(lockdown_that_forbids_kprobes)
{
	static const struct {
		const char *release;
		enum family family;
		bool ubuntu, secure_boot;
		const char *wanted;
	} hosts[] = {
		{ "4.15.0-55-generic", FAMILY_DEBIAN, true, true, "linux-generic-hwe-18.04" },
		{ "4.19.0-12-amd64", FAMILY_DEBIAN, false, true, "Debian 11" },
		{ "4.14.35-2047.el7uek.x86_64", FAMILY_REDHAT, false, true, "lockdown=integrity" },
		{ "4.18.0-80.el8.x86_64", FAMILY_REDHAT, false, true, "RHEL 9" },
		{ "4.12.14-197.37-default", FAMILY_SUSE, false, true, "SLES 15" },
		{ "4.19.0", FAMILY_OTHER, false, true, "turn Secure Boot off" },
		{ "4.19.0", FAMILY_DEBIAN, false, false, "without the lockdown parameter" },
	};
	struct facts facts;

	gather(&facts, scenarios);
	facts.trial.attached &= ~BIT(SP_TRACER_MUTEX);
	strcpy(facts.trial.reasons[SP_TRACER_MUTEX], "the kernel's lockdown forbids kprobes");
	for (size_t i = 0; i < ARRAY_SIZE(hosts); i++) {
		strcpy(facts.release, hosts[i].release);
		facts.family = hosts[i].family;
		facts.ubuntu = hosts[i].ubuntu;
		facts.secure_boot = hosts[i].secure_boot;
		judge(&facts, 1, hosts[i].wanted, hosts[i].release);
	}
}

TEST(lockdown_that_forbids_debugfs)
{
	struct facts facts;

	gather(&facts, scenarios);
	facts.trial.debugfs_error = EPERM;
	judge(&facts, 0, "lockdown forbids it" REMEDY "read the same reports in /proc", "debugfs");
}

TEST(headers_of_oracles_kernel)
{
	struct facts facts;

	gather(&facts, scenarios);
	facts.family = FAMILY_REDHAT;
	strcpy(facts.release, "5.4.17-2136.el8uek.x86_64");
	judge(&facts, 0, "yum install kernel-uek-devel-5.4.17-2136.el8uek.x86_64\n", "UEK");
}

TEST(kernel_and_machine)
{
	struct facts facts;

	gather(&facts, scenarios);
	strcpy(facts.release, "3.9.11");
	judge(&facts, 1, "3.9.11 is too old", "an old kernel");
	strcpy(facts.release, "3.10.0-1160.el7.x86_64");
	judge(&facts, 0, "ok    kernel", "the oldest kernel");
	strcpy(facts.machine, "s390x");
	judge(&facts, 1, "s390x is not supported", "another architecture");
}
