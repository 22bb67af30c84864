// SPDX-License-Identifier: GPL-2.0
/* modinfo knows every way in which a module can be compressed and signed. */
#include "capture/modinfo.h"
#include "lib/spawn.h"

void modinfo_parse(struct modinfo *info, FILE *output)
{
	char line[MODINFO_SIZE], key[MODINFO_SIZE], value[MODINFO_SIZE];

	*info = (struct modinfo){};
	while (fgets(line, sizeof(line), output)) {
		if (sscanf(line, "%255[a-z_]: %255s", key, value) != 2)
			continue;
		if (streq(key, "version"))
			snprintf(info->version, MODINFO_SIZE, "%s", value);
		else if (streq(key, "srcversion"))
			snprintf(info->srcversion, MODINFO_SIZE, "%s", value);
		else if (streq(key, "vermagic"))
			snprintf(info->release, MODINFO_SIZE, "%s", value);
		else if (streq(key, "signer") || streq(key, "sig_id"))
			info->is_signed = true;
	}
}

void modinfo_run(struct modinfo *info, const char *module)
{
	struct spawn modinfo = spawn_start((char *[]){ "modinfo", (char *)module, NULL });

	modinfo_parse(info, modinfo.output);
	spawn_finish(&modinfo);
}
