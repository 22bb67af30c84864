/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SP_FLAMEGRAPH_H
#define SP_FLAMEGRAPH_H

/* The text of flamegraph.html, and the place in it where the data goes. */
extern const char flamegraph_page[];
#define DATA_MARK	"@DATA@"

#endif /* SP_FLAMEGRAPH_H */
