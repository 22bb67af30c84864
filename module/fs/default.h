/* SPDX-License-Identifier: GPL-2.0 */
/* The default instance, which the report files show and the controls set. */
#ifndef SP_DEFAULT_H
#define SP_DEFAULT_H

#include "../core/snapshot.h"

/* Start it, with the module's parameters. */
int sp_default_init(void);
void sp_default_uninit(void);

/*
 * Replace it by one with @setting changed to @text, or with NULL by one that is
 * just empty. A failure changes nothing. Under sp_locks.change.
 */
int sp_default_change(const struct sp_setting *setting, char *text);
void sp_default_show(const struct sp_setting *setting, struct seq_file *m);

/* A copy of its settings, for sp_settings_free(), or NULL. */
struct sp_settings *sp_default_settings(void);

/* As sp_snapshot_take(), with what is ongoing. */
int sp_default_snapshot(struct sp_snapshot *snap, unsigned int flags, unsigned int types);

#endif /* SP_DEFAULT_H */
