/* SPDX-License-Identifier: GPL-2.0 */
/* The default instance's settings as module parameters. */
#ifndef SP_PARAMS_H
#define SP_PARAMS_H

struct sp_settings;

/* Change @settings as the module's parameters say. */
int sp_params_apply(struct sp_settings *settings);

#endif /* SP_PARAMS_H */
