# SPDX-License-Identifier: GPL-2.0
# Example rules for the metrics of "schedprobe export". Fit the thresholds to your service.
groups:
  - name: schedprobe
    rules:
      - alert: SchedprobeRunQueueSlow
        expr: histogram_quantile(0.99, rate(schedprobe_runq_wait_seconds_bucket[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Over 1% of waits for a CPU take more than 50 ms
          description: See who has the CPUs with "schedprobe runqslower --ran".

      - alert: SchedprobeTaskStarved
        expr: schedprobe_longest_ongoing_seconds{kind="runq"} > 10
        labels:
          severity: critical
        annotations:
          summary: A runnable task has had no CPU for over 10 s
          description: /proc/schedprobe/runqslower names it.

      # The kinds "killable" and "mutex" include waits that are meant to last: the parent of a
      # vfork(), or a second reader of a terminal. A plain mutex wait is "uninterruptible" too.
      - alert: SchedprobeTaskStuck
        expr: schedprobe_longest_ongoing_seconds{kind="uninterruptible"} > 120
        labels:
          severity: critical
        annotations:
          summary: A task has been blocked in the kernel for over 2 minutes
          description: Find it with "schedprobe offcputime --state D 1", then ask "schedprobe why PID".

      - alert: SchedprobeLosingData
        expr: >
          sum without (stat) (increase(schedprobe_lost_total[15m])) > 0
          or sum without (stat) (increase(schedprobe_lost_seconds_total[15m])) > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: schedprobe keeps losing data
          description: /proc/schedprobe/stats names the setting to raise.

      - alert: SchedprobeTracerFailed
        expr: schedprobe_tracer_failed == 1
        for: 10m
        labels:
          severity: info
        annotations:
          summary: A tracer of schedprobe cannot run
          description: /proc/schedprobe/stats says why.

      - alert: SchedprobeExportStale
        expr: time() - schedprobe_snapshot_time_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: schedprobe's metrics are over 5 minutes old
          description: See "systemctl status schedprobe-export". The module may be unloaded.
