#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The metrics, alert rules and units, as promtool, node_exporter and systemd read them.
# slow: it needs Prometheus
# packages: curl systemd

. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/../lib/metrics.sh"

recordings=$SELFTESTS/host/recordings
packaging=$TOP/tools/packaging

# Unpacked and not installed, since these packages start servers for the whole network.
PATH=$(bash -c '. "$0/common.sh"; . "$0/debian.sh"
	unpack() { debian_unpack bookworm amd64 "$1" prometheus prometheus-node-exporter; }
	once "$cache/prometheus" unpack >&2
	echo "$cache/prometheus/usr/bin"' "$SELFTESTS/vm"):$PATH

# promtool_takes RECORDING
promtool_takes()
{
	schedprobe report "$recordings/$1" export >file
	promtool check metrics <file
	assert_cumulative file
}

# node_exporter_serves RECORDING
node_exporter_serves()
{
	schedprobe report "$recordings/$1" export -o schedprobe.prom
	spawn prometheus-node-exporter --web.listen-address=127.0.0.1:0 \
		--collector.disable-defaults --collector.textfile \
		--collector.textfile.directory="$TMP" 2>log
	wait_for grep -q 'Listening on' log
	address=$(grep -m 1 -oE '127\.0\.0\.1:[1-9][0-9]*' log)
	curl -sSf --noproxy '*' "http://$address/metrics" >served

	assert_grep '^node_textfile_scrape_error 0$' served
	assert_cumulative served
	for file in schedprobe.prom served; do
		awk '/^schedprobe_/ { $NF = sprintf("%.12g", $NF); print }' "$file" |
			sort >"$file.values"
	done
	diff schedprobe.prom.values served.values
}

alerts_fire()
{
	cp "$packaging/schedprobe-alerts.yml" "$SELFTESTS/host/alerts-test.yml" .
	promtool check rules schedprobe-alerts.yml
	promtool test rules alerts-test.yml
}

alerts_use_real_metrics()
{
	schedprobe report "$recordings/v1.rec" export >metrics
	grep -o 'schedprobe_[a-z_]*' "$packaging/schedprobe-alerts.yml" >names
	while read -r name; do
		assert_grep "^${name}[{ ]" metrics
	done <names
}

units_are_valid()
{
	cp "$packaging"/schedprobe-export.* .
	sed -i "s|^ExecStart=[^ ]*|ExecStart=$(command -v schedprobe)|" schedprobe-export.service
	systemd-analyze --man=no verify "$TMP"/schedprobe-export.* >stderr 2>&1
	assert_no_grep schedprobe stderr
}

check promtool_takes_known promtool_takes known.txt
check promtool_takes_real promtool_takes v1.rec
check node_exporter_serves_known node_exporter_serves known.txt
check node_exporter_serves_real node_exporter_serves v1.rec
check alerts_fire
check alerts_use_real_metrics
check units_are_valid
finish
