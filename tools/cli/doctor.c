// SPDX-License-Identifier: GPL-2.0
/* doctor: whether this host can build, load and run the module. */
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/cli.h"
#include "doctor/doctor.h"

struct doctor_options {
	struct options common;
	bool no_load;
};

static const struct flag flags[] = {
	{ "no-load", 0, FLAG_BOOL, NULL, "try the tracers only if the module is loaded",
	  offsetof(struct doctor_options, no_load) },
	{}
};

static int doctor_run(const struct options *options)
{
	const struct doctor_options *own = (const void *)options;
	struct facts facts = { .root = geteuid() == 0 };
	unsigned int failures;
	struct utsname host;

	uname(&host);
	snprintf(facts.release, sizeof(facts.release), "%s", host.release);
	snprintf(facts.machine, sizeof(facts.machine), "%s", host.machine);
	doctor_gather(&facts, "");
	if (facts.root && (facts.loaded.present || (facts.installed.present && !own->no_load)))
		doctor_try(&facts.trial);
	doctor_read_log(&facts, "");

	failures = doctor_check(stdout, &facts);
	if (fflush(stdout))
		die("cannot write the report: %m");
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Checks that this host can trace, and gives a remedy for what fails",
	.flags = flags,
	.options_size = sizeof(struct doctor_options),
	.run = doctor_run,
};
