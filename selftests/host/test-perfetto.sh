#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# A guest's timeline in Perfetto's own engine. The checks are in perfetto.py.
# slow: it needs Chromium
# packages: chromium chromium-driver python3-selenium fonts-dejavu-core

. "$(dirname "$0")/../lib/lib.sh"

bundle=${XDG_CACHE_HOME:-$HOME/.cache}/schedprobe/perfetto-47

# No distribution packages Perfetto, but VizTracer comes with its web application.
fetch_perfetto()
{
	[ ! -e "$bundle/.complete" ] || return 0
	needs "micromamba, which Debian does not package" command -v micromamba
	flock "$bundle.lock" micromamba create -qy -p "$bundle" --override-channels -c conda-forge \
		--no-deps viztracer=0.17.1
	touch "$bundle/.complete"
}

sums_are_ours()
{
	fetch_perfetto
	"$SELFTESTS/vm/run" --icount -g /tmp/spike.rec -- 'cd /tmp; insmod /schedprobe/schedprobe.ko
		spike sleep 1000 & sleep 0.1; schedprobe record -o spike.rec 2'
	file=$(find . -name spike.rec)
	schedprobe report "$file" timeline --format perfetto --output trace
	schedprobe report "$file" timeline --format json >waits.json
	schedprobe report "$file" top --format json >threads.json
	# shellcheck disable=SC2086
	/usr/bin/python3 "$SELFTESTS/host/perfetto.py" "$(find "$bundle" -name web_dist -print -quit)" \
		trace waits.json threads.json ${SCREENSHOT-}
}

check sums_are_ours
finish
