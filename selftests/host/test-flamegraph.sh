#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The flame graph in a browser. The cases are in flamegraph.py.
# slow: it needs Chromium
# packages: chromium chromium-driver python3-selenium fonts-dejavu-core

. "$(dirname "$0")/../lib/lib.sh"

recordings=$SELFTESTS/host/recordings

# browse CASE RECORDING COMMAND...: Debian's Python is the one that has Selenium.
browse()
{
	name=$1 file=$2
	shift 2
	schedprobe report "$recordings/$file" "$@" --format flamegraph --output page.html
	/usr/bin/python3 "$SELFTESTS/host/flamegraph.py" "$name" page.html
}

compare()
{
	schedprobe diff "$recordings/known.txt" "$recordings/v2.rec" --format flamegraph --output page.html
	/usr/bin/python3 "$SELFTESTS/host/flamegraph.py" compared page.html
}

check compare
for name in layout zoom search keyboard names_stay_text; do
	check "$name" browse "$name" known.txt offwaketime
done
check real browse real v1.rec offwaketime --comm reader
check empty browse empty known.txt offcputime -p 1
finish
