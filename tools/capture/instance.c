// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "capture/instance.h"
#include "capture/modinfo.h"
#include "lib/spawn.h"

#define DRAIN_PATIENCE_NS	(5 * NSEC_PER_SEC)
#define DRAIN_RETRY_US		20000

#define OPEN_TRIES	100
#define UNLOAD_TRIES	20

static int instance = -1;
static pid_t loader;	/* this process, if it loaded the module */

static bool module_exists(void)
{
	return access(MODULE_SYS, F_OK) == 0;
}

/* @message is the first line that modprobe printed. */
static __noreturn void refuse_load(const char *message)
{
	struct modinfo installed;
	struct utsname host;

	uname(&host);
	modinfo_run(&installed, "schedprobe");
	if (modinfo_is_for_other(&installed, host.release))
		die("the installed module was built for kernel %s, not for %s; build it for this one, as schedprobe doctor shows",
		    installed.release, host.release);
	if (strstr(message, "is unsupported"))
		die("modprobe takes only modules that SUSE supports; run modprobe --allow-unsupported schedprobe, or set allow_unsupported_modules 1 in /etc/modprobe.d/10-unsupported-modules.conf");
	die("cannot load the module (%s); install it with 'make install', or insmod schedprobe.ko",
	    message);
}

static void load_module(void)
{
	struct spawn modprobe = spawn_start((char *[]){ "modprobe", "schedprobe", "tracers=none",
							NULL });
	char message[256];

	if (!fgets(message, sizeof(message), modprobe.output))
		snprintf(message, sizeof(message), "modprobe failed");
	message[strcspn(message, "\n")] = '\0';
	if (spawn_finish(&modprobe))
		loader = getpid();
	else if (!module_exists())
		refuse_load(message);
}

void instance_load(void)
{
	atexit(instance_close);
	if (!module_exists())
		load_module();
}

static __noreturn void refuse_version(void)
{
	char version[64] = "unknown";

	read_line(MODULE_SYS "/version", version, sizeof(version));
	die("the loaded module (version %s) does not match this tool (version %s); rmmod schedprobe, and install both from one release",
	    version, SP_VERSION);
}

static __noreturn void refuse_open(int error)
{
	if (error == EACCES || error == EPERM || (error == ENOENT && geteuid()))
		die("tracing needs root, outside any user namespace; run this with sudo");
	if (error != ENOENT)
		die("cannot open " MODULE_PROC "/instance: %s", strerror(error));
	if (access("/proc/version", F_OK))
		die("cannot find " MODULE_PROC "; mount /proc");
	if (module_exists())
		refuse_version();
	die("the module is not loaded; run modprobe schedprobe");
}

static bool try_command(const char *command)
{
	ssize_t written;

	do
		written = write(instance, command, strlen(command));
	while (written < 0 && errno == EINTR);
	return written >= 0;
}

int instance_open(bool load)
{
	char hello[32];

	atexit(instance_close);
	/* Another run can be loading or unloading the module just now. */
	for (int tries = 0;; tries++) {
		instance = open(MODULE_PROC "/instance", O_RDWR | O_CLOEXEC);
		if (instance >= 0)
			break;
		if ((errno != ENOENT && errno != ENODEV) || !load || geteuid() ||
		    tries == OPEN_TRIES)
			refuse_open(errno);
		if (module_exists())
			usleep(20000);
		else
			load_module();
	}

	snprintf(hello, sizeof(hello), "hello %d", SP_PROTOCOL);
	if (try_command(hello))
		return instance;
	if (errno == EPROTONOSUPPORT)
		refuse_version();
	refuse_open(errno);
}

static bool awaits_rcu(void)
{
	FILE *stats = fopen(MODULE_PROC "/stats", "re");
	bool waiting = false;
	char line[256];

	if (!stats)
		return false;
	while (fgets(line, sizeof(line), stats))
		waiting |= streq(line, "hooks.awaiting_rcu 1\n");
	fclose(stats);
	return waiting;
}

/* Unloading waits for RCU too, and meanwhile no other trace could start. */
static void unload_module(void)
{
	for (int tries = 0; awaits_rcu(); tries++) {
		if (tries == UNLOAD_TRIES) {
			notice("the module stays loaded, because RCU is stalled; rmmod schedprobe later");
			return;
		}
		usleep(50000);
	}
	/* The kernel refuses while another instance or a report is open. */
	syscall(SYS_delete_module, "schedprobe", O_NONBLOCK);
}

void instance_close(void)
{
	char tracers[64];

	if (instance >= 0)
		close(instance);
	instance = -1;
	if (loader == getpid() && read_line(MODULE_PROC "/tracers", tracers, sizeof(tracers)) &&
	    streq(tracers, "none"))
		unload_module();
	loader = 0;
}

static const char *explain(const char *setting, int error)
{
	static const struct {
		const char *setting;
		int error;
		const char *text;
	} causes[] = {
		{ "pid", ESRCH, "no such process; for a thread's id, use --tid" },
		{ "tid", ESRCH, "no such thread; ps -eL lists them" },
		{ "cgroup", ENOENT, "no such directory; give one under /sys/fs/cgroup" },
		{ "cgroup", ENOTDIR, "not a cgroup; give a directory under /sys/fs/cgroup" },
		{ "cgroup", EOPNOTSUPP, "this v1 hierarchy has no controller; use one that has" },
		{ "cpu", ERANGE, "no such CPU; see /sys/devices/system/cpu/possible" },
		{ "cpu", EINVAL, "give a list of CPUs, such as 0,4-7" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		if (causes[i].error == error && streq(causes[i].setting, setting))
			return causes[i].text;
	}
	return xasprintf("%s; the kernel log has the cause", strerror(error));
}

void instance_set(const char *name, const char *fmt, ...)
{
	const struct setting *setting = setting_find(name);
	char *command, *value;
	va_list args;

	va_start(args, fmt);
	value = xvasprintf(fmt, args);
	va_end(args);

	command = xasprintf("%s=%s", name, value);
	if (!try_command(command)) {
		if (setting && setting->flag)
			die("--%s %s: %s", setting->flag, value, explain(name, errno));
		die("the module refused %s: %s", command, explain(name, errno));
	}
	free(command);
	free(value);
}

void instance_configure(const struct query *query, struct profile *profile)
{
	char *text = xzalloc(1);

	for (int i = 0; i < SP_NR_TRACERS; i++) {
		if (query->tracers & BIT(i))
			append(&text, "%s%s", *text ? "," : "", tracer_names[i]);
	}
	instance_set("tracers", "%s", text);
	free(text);

	/* Each id goes alone first, so that an error names the one that is wrong. */
	for (size_t i = 0; i < query->pids.nr; i++)
		instance_set("pid", "%d", query->pids.ids[i]);
	for (size_t i = 0; i < query->tids.nr; i++)
		instance_set("tid", "%d", query->tids.ids[i]);
	for (const struct setting *setting = settings; setting->name; setting++) {
		text = setting_text(setting, query);
		if (text) {
			instance_set(setting->name, "%s", text);
			profile_set_setting(profile, setting->name, text);
		}
		free(text);
	}
}

static __noreturn void refuse_command(const char *command)
{
	if (errno == EBUSY && streq(command, "start"))
		die("all %d instances of the module are in use; end another run of schedprobe",
		    SP_MAX_INSTANCES);
	if (errno == EXDEV)
		die("the module remembers tasks by the host's ids; run this outside any PID namespace");
	if (errno == ENOMEM && starts_with(command, "past"))
		die("the host cannot spare the memory to read that much; give a later --since");
	if (errno == ENOMEM)
		die("the host cannot spare the memory for the tables; free some, or lower --max-rows, --max-tasks, --stack-storage-size or --events-kb");
	die("the module refused '%s': %s; the kernel log has the cause", command, strerror(errno));
}

void instance_command(const char *command)
{
	if (!try_command(command))
		refuse_command(command);
}

bool instance_try_start(void)
{
	if (try_command("start"))
		return true;
	if (errno != ENOMEM)
		refuse_command("start");
	return false;
}

void instance_stop_on_signal(int number)
{
	int error = errno;

	try_command("stop");
	errno = error;
}

void instance_stop_in(u64 ns)
{
	struct sigaction action = { .sa_handler = instance_stop_on_signal, .sa_flags = SA_RESTART };
	struct itimerval timer = {
		.it_value = { (time_t)(ns / NSEC_PER_SEC),
			      (long)(ns % NSEC_PER_SEC / NSEC_PER_USEC) }
	};

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

static struct snapshot read_snapshot(void)
{
	struct snapshot snapshot = {};
	size_t room = 0;
	ssize_t got;

	do {
		snapshot.data = grow(snapshot.data, &room, snapshot.size + 65536, 1);
		got = read(instance, (char *)snapshot.data + snapshot.size, room - snapshot.size);
		if (got < 0 && errno != EINTR)
			die("cannot read from the module: %s", strerror(errno));
		if (got > 0)
			snapshot.size += got;
	} while (got);

	instance_check(snapshot_check(&snapshot));
	return snapshot;
}

struct snapshot instance_snapshot(const char *command)
{
	instance_command(command);
	return read_snapshot();
}

/* What a host that thrashes has available changes by the moment. A failed drain loses nothing. */
struct snapshot instance_drain(bool ongoing)
{
	const char *command = ongoing ? "drain ongoing" : "drain";
	u64 until_ns = monotonic_ns() + DRAIN_PATIENCE_NS;

	while (!try_command(command)) {
		if (errno != ENOMEM)
			return instance_snapshot(command);
		if (monotonic_ns() >= until_ns)
			die("the host cannot spare the memory to read the trace; free some, or narrow it with a filter");
		usleep(DRAIN_RETRY_US);
	}
	return read_snapshot();
}

struct snapshot instance_try_snapshot(const char *command)
{
	return try_command(command) ? read_snapshot() : (struct snapshot){};
}

void instance_check(const char *fault)
{
	if (fault)
		die("the module sent a bad snapshot (%s); please report this", fault);
}
