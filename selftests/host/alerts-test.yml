# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules": every alert fires for the host "ill", and none for "well".
rule_files: [schedprobe-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'schedprobe_runq_wait_seconds_bucket{host="ill",le="0.065536"}', values: 0+95x60 }
      - { series: 'schedprobe_runq_wait_seconds_bucket{host="ill",le="+Inf"}', values: 0+100x60 }
      - { series: 'schedprobe_runq_wait_seconds_bucket{host="well",le="0.001024"}', values: 0+999x60 }
      - { series: 'schedprobe_runq_wait_seconds_bucket{host="well",le="0.065536"}', values: 0+999x60 }
      - { series: 'schedprobe_runq_wait_seconds_bucket{host="well",le="+Inf"}', values: 0+1000x60 }
      - { series: 'schedprobe_longest_ongoing_seconds{host="ill",kind="runq"}', values: 0+60x60 }
      - { series: 'schedprobe_longest_ongoing_seconds{host="ill",kind="uninterruptible"}', values: 0+60x60 }
      - { series: 'schedprobe_longest_ongoing_seconds{host="well",kind="run"}', values: 0+60x60 }
      - { series: 'schedprobe_longest_ongoing_seconds{host="well",kind="uninterruptible"}', values: 20+0x60 }
      - { series: 'schedprobe_longest_ongoing_seconds{host="well",kind="killable"}', values: 0+60x60 }
      - { series: 'schedprobe_longest_ongoing_seconds{host="well",kind="mutex"}', values: 0+60x60 }
      - { series: 'schedprobe_lost_total{host="ill",stat="a"}', values: 0+0x60 }
      - { series: 'schedprobe_lost_seconds_total{host="ill",stat="b"}', values: 0+1x60 }
      - { series: 'schedprobe_lost_total{host="well",stat="a"}', values: 5+0x60 }
      - { series: 'schedprobe_tracer_failed{host="ill"}', values: 1+0x60 }
      - { series: 'schedprobe_tracer_failed{host="well"}', values: 0+0x60 }
      - { series: 'schedprobe_snapshot_time_seconds{host="ill"}', values: 0+0x60 }
      - { series: 'schedprobe_snapshot_time_seconds{host="well"}', values: 0+60x60 }
    promql_expr_test:
      - expr: count by (alertname, host) (ALERTS{alertstate="firing"})
        eval_time: 50m
        exp_samples:
          - { labels: '{alertname="SchedprobeRunQueueSlow",host="ill"}', value: 1 }
          - { labels: '{alertname="SchedprobeTaskStarved",host="ill"}', value: 1 }
          - { labels: '{alertname="SchedprobeTaskStuck",host="ill"}', value: 1 }
          - { labels: '{alertname="SchedprobeLosingData",host="ill"}', value: 1 }
          - { labels: '{alertname="SchedprobeTracerFailed",host="ill"}', value: 1 }
          - { labels: '{alertname="SchedprobeExportStale",host="ill"}', value: 1 }
    alert_rule_test:
      - { alertname: SchedprobeTaskStarved, eval_time: 0m, exp_alerts: [] }
