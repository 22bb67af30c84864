// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/utsname.h>
#include <generated/utsrelease.h>

#include "core/locals.h"
#include "core/names.h"
#include "core/unload.h"
#include "fs/default.h"
#include "fs/files.h"
#include "hooks/hooks.h"
#include "lib/work.h"
#include "lib/worker.h"
#include "tracers/tracers.h"

/*
 * With CONFIG_MODVERSIONS, the kernel takes a module of another release if its
 * imports match. That says nothing of the other structures that this one reads.
 */
static int __init sp_check_release(void)
{
	const char *running = init_utsname()->release;

	if (!strcmp(running, UTS_RELEASE))
		return 0;
	pr_err("built for kernel %s, not for %s; build it again with this kernel's headers\n",
	       UTS_RELEASE, running);
	return -ENOEXEC;
}

static int __init sp_init(void)
{
	int err = sp_check_release();

	if (err)
		return err;
	sp_compat_init();
	sp_probes_init();
	sp_tracers_init();
	sp_names_init();
	err = sp_work_init();
	if (err)
		return err;
	sp_worker_init();
	err = sp_locals_init();
	if (err)
		goto err_work;
	err = sp_unload_init();
	if (err)
		goto err_locals;
	err = sp_hooks_init();
	if (err)
		goto err_unload;
	err = sp_default_init();
	if (err)
		goto err_hooks;
	err = sp_files_init();
	if (err)
		goto err_default;
	return 0;

err_default:
	sp_default_uninit();
err_hooks:
	sp_hooks_uninit();
err_unload:
	sp_unload_uninit();
err_locals:
	sp_locals_uninit();
err_work:
	sp_work_uninit();
	return err;
}

static void __exit sp_exit(void)
{
	sp_files_uninit();
	sp_default_uninit();
	sp_hooks_uninit();
	sp_unload_uninit();
	sp_locals_uninit();
	sp_work_uninit();
}

module_init(sp_init);
module_exit(sp_exit);
MODULE_DESCRIPTION("Tells why tasks wait");
MODULE_LICENSE("GPL v2");
MODULE_VERSION(SP_VERSION);
