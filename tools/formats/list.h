/* SPDX-License-Identifier: GPL-2.0 */
/* Every format. Included more than once. */
FORMAT(text),
FORMAT(json),
FORMAT(folded),
FORMAT(flamegraph),
FORMAT(pprof),
FORMAT(perfetto)
