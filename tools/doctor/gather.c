// SPDX-License-Identifier: GPL-2.0
/* Reads what the checks need to know of a host, and changes nothing. */
#include <fcntl.h>
#include <stdarg.h>
#include <unistd.h>
#include <zlib.h>

#include "capture/instance.h"
#include "doctor/doctor.h"

#define SECURE_BOOT	"/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

const struct kernel_option kernel_options[] = {
	{ "MODULES" },
	{ "TRACEPOINTS" },
	{ "STACKTRACE" },
	{ "KALLSYMS" },
	{ "PROC_FS" },
	{ "MODULE_UNLOAD", "the module stays until a reboot" },
	{ "KPROBES", "mutexes cannot be traced" },
	{ "KRETPROBES", "mutexes cannot be traced" },
	{ "PERF_EVENTS", "user frames of short-lived processes have no names" },
	{ "SECCOMP_FILTER", "user frames have no names" },
	{ "CGROUPS", "there is no cgroup filter" },
	{}
};

struct path {
	char name[PATH_MAX];
};

static __printf(2, 3) struct path at(const char *root, const char *fmt, ...)
{
	struct path path;
	int length = snprintf(path.name, sizeof(path.name), "%.1024s", root);
	va_list args;

	va_start(args, fmt);
	vsnprintf(path.name + length, sizeof(path.name) - length, fmt, args);
	va_end(args);
	return path;
}

static bool exists(struct path path)
{
	return access(path.name, F_OK) == 0;
}

static bool holds(struct path path, const char *value)
{
	char line[FACT_SIZE];

	return read_line(path.name, line, sizeof(line)) && streq(line, value);
}

/* Returns the first line that has @text, to be freed, or NULL. */
static char *find_line(struct path path, const char *text)
{
	FILE *file = fopen(path.name, "re");
	bool found = false;
	char *line = NULL;
	size_t room = 0;

	while (file && !found && getline(&line, &room, file) > 0)
		found = strstr(line, text);
	if (file)
		fclose(file);
	if (found)
		return line;
	free(line);
	return NULL;
}

static enum family find_family(const char *root)
{
	if (exists(at(root, "/etc/debian_version")))
		return FAMILY_DEBIAN;
	if (exists(at(root, "/etc/redhat-release")) || exists(at(root, "/etc/system-release")))
		return FAMILY_REDHAT;
	return exists(at(root, "/etc/zypp")) ? FAMILY_SUSE : FAMILY_OTHER;
}

static bool has_program(const char *root, const char *name)
{
	static const char *const dirs[] = {
		"/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/local/bin", "/usr/local/sbin"
	};

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		if (exists(at(root, "%s/%s", dirs[i], name)))
			return true;
	}
	return false;
}

static bool has_line(struct path path, const char *text)
{
	char *line = find_line(path, text);
	bool found = line;

	free(line);
	return found;
}

/* Such kernels give a module its ORC data only if a test links with libelf. */
static bool lacks_libelf(const char *root, const char *release)
{
	return has_line(at(root, "/lib/modules/%s/build/Makefile", release), "has_libelf") &&
	       has_line(at(root, "/lib/modules/%s/build/include/config/auto.conf", release),
			"CONFIG_UNWINDER_ORC=y") &&
	       !exists(at(root, "/usr/include/libelf.h"));
}

static void gather_build(struct facts *facts, const char *root)
{
	char *line = find_line(at(root, "/lib/modules/%s/build/include/generated/utsrelease.h",
				  facts->release), "UTS_RELEASE");

	if (line && sscanf(line, "#define UTS_RELEASE \"%255[^\"]", facts->headers) != 1)
		facts->headers[0] = '\0';
	free(line);

	/* Debian's headers bring the compiler that they need, under its own name. */
	if (!has_program(root, "dkms"))
		facts->missing_tool = "dkms";
	else if (!has_program(root, "make"))
		facts->missing_tool = "make";
	else if (!has_program(root, "gcc") && facts->family != FAMILY_DEBIAN)
		facts->missing_tool = "gcc";
	else if (lacks_libelf(root, facts->release))
		facts->missing_tool = facts->family == FAMILY_REDHAT ? "elfutils-libelf-devel" :
				      facts->family == FAMILY_SUSE ? "libelf-devel" : "libelf-dev";
}

/* zlib reads plain files too. */
static bool read_config(struct facts *facts, struct path path)
{
	gzFile file = gzopen(path.name, "r");
	char line[FACT_SIZE], name[FACT_SIZE], value;
	bool found = false;

	if (!file)
		return false;
	while (gzgets(file, line, sizeof(line))) {
		if (sscanf(line, "CONFIG_%255[^=]=%c", name, &value) != 2)
			continue;
		found = true;
		for (int i = 0; kernel_options[i].name; i++) {
			if (value == 'y' && streq(name, kernel_options[i].name))
				facts->options |= BIT(i);
		}
	}
	gzclose(file);
	if (found)
		memcpy(facts->config, path.name, sizeof(facts->config));
	return found;
}

static void gather_config(struct facts *facts, const char *root)
{
	if (!read_config(facts, at(root, "/proc/config.gz")) &&
	    !read_config(facts, at(root, "/boot/config-%s", facts->release)) &&
	    !read_config(facts, at(root, "/lib/modules/%s/config", facts->release)))
		read_config(facts, at(root, "/lib/modules/%s/build/.config", facts->release));
}

/* An EFI variable has four bytes of attributes before its value. */
static bool has_secure_boot(struct path path)
{
	FILE *file = fopen(path.name, "re");
	char bytes[5];
	bool on;

	if (!file)
		return false;
	on = fread(bytes, sizeof(bytes), 1, file) == 1 && bytes[4] == 1;
	fclose(file);
	return on;
}

static void gather_policy(struct facts *facts, const char *root)
{
	char *line = find_line(at(root, "/sys/kernel/security/lockdown"), "[");

	if (!line || sscanf(strchr(line, '['), "[%255[^]]", facts->lockdown) != 1 ||
	    streq(facts->lockdown, "none"))
		facts->lockdown[0] = '\0';
	facts->lockdown_is_shown = line;
	free(line);
	/* RHEL 7's forerunner of lockdown. */
	if (holds(at(root, "/sys/kernel/security/securelevel"), "1"))
		strcpy(facts->lockdown, "securelevel");

	facts->modules_disabled = holds(at(root, "/proc/sys/kernel/modules_disabled"), "1");
	facts->sig_enforce = holds(at(root, "/sys/module/module/parameters/sig_enforce"), "Y");
	facts->secure_boot = has_secure_boot(at(root, SECURE_BOOT));
	facts->debugfs = has_line(at(root, "/proc/mounts"), " /sys/kernel/debug debugfs ");
	facts->kprobes_off = holds(at(root, KPROBES_SWITCH), "0");
	facts->ftrace_off = holds(at(root, FTRACE_SWITCH), "0");
}

void doctor_read_log(struct facts *facts, const char *root)
{
	struct path path = at(root, "/dev/kmsg");
	/* The device fails a read that has no room for a whole record. */
	char buffer[8192], line[sizeof(buffer)];
	bool locked = false;
	FILE *log;
	int fd;

	if (facts->lockdown_is_shown || *facts->lockdown)
		return;
	fd = open(path.name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	log = fd < 0 ? NULL : fdopen(fd, "r");
	if (!log) {
		close_fd(&fd);
		return;
	}
	setvbuf(log, buffer, _IOFBF, sizeof(buffer));
	while (fgets(line, sizeof(line), log)) {
		if (strstr(line, ";Kernel is locked down") || strstr(line, ";Lockdown: "))
			locked = true;
		else if (strstr(line, ";Lifting lockdown"))
			locked = false;
	}
	fclose(log);
	if (locked)
		strcpy(facts->lockdown, VENDOR_LOCKDOWN);
}

static void gather_modules(struct facts *facts, const char *root)
{
	struct module_facts *loaded = &facts->loaded;
	struct path path = at(root, MODULE_SYS "/version");
	char *line;

	loaded->present = exists(at(root, MODULE_SYS));
	read_line(path.name, loaded->info.version, MODINFO_SIZE);
	path = at(root, MODULE_SYS "/srcversion");
	read_line(path.name, loaded->info.srcversion, MODINFO_SIZE);

	line = find_line(at(root, "/lib/modules/%s/modules.dep", facts->release), "schedprobe.ko");
	if (!line)
		return;
	line[strcspn(line, ":")] = '\0';
	path = at(root, "/lib/modules/%s/%s", facts->release, line);
	free(line);
	facts->installed.present = exists(path);
	if (!facts->installed.present)
		return;
	memcpy(facts->path, path.name, sizeof(facts->path));
	modinfo_run(&facts->installed.info, facts->path);
}

void doctor_gather(struct facts *facts, const char *root)
{
	facts->family = find_family(root);
	facts->ubuntu = has_line(at(root, "/etc/os-release"), "ID=ubuntu");
	gather_build(facts, root);
	gather_config(facts, root);
	gather_policy(facts, root);
	gather_modules(facts, root);
}
