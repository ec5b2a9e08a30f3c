# Sample alert rules. Every console reports the same figures, so each rule takes `max` before it adds anything up.
groups:
  - name: signalbox
    rules:
      - alert: SignalboxUnreachable
        expr: absent(signalbox_nodes)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No console answers, or none can reach the database.

      - alert: SignalboxNoNodeRunning
        expr: max(signalbox_nodes{state="running"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No node is taking jobs.

      - alert: SignalboxDatabaseUnwritable
        expr: max(signalbox_database_unwritable) == 1
        labels: { severity: critical }
        annotations:
          summary: The database's disk is full, or it is read-only.

      - alert: SignalboxHeld
        expr: max(signalbox_engine_held) == 1
        labels: { severity: critical }
        annotations:
          summary: The database looks like a copy, so no job starts until someone releases it.

      # The finding's own severity becomes the alert's.
      - alert: SignalboxFinding
        expr: max by (kind, severity) (signalbox_findings_open - signalbox_findings_muted) > 0
        annotations:
          summary: 'A {{ $labels.kind }} finding is open. "signalbox status" gives its cause and its remedies.'

      - alert: SignalboxQueueIsBehind
        expr: >
          max by (queue) (signalbox_queue_oldest_job_age_seconds) > 900
          unless max by (queue) (signalbox_queue_paused) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The oldest job of queue {{ $labels.queue }} has waited {{ $value | humanizeDuration }}.

      - alert: SignalboxSlowToStart
        expr: histogram_quantile(0.95, max by (queue, le) (rate(signalbox_attempt_wait_seconds_bucket[10m]))) > 65
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: One job in twenty of queue {{ $labels.queue }} waits over a minute to start.

      - alert: SignalboxTaskIsFailing
        expr: >
          sum by (task) (max by (task, queue) (rate(signalbox_attempts_total{outcome="failed"}[10m])))
          / sum by (task) (max by (task, queue, outcome) (rate(signalbox_attempts_total[10m]))) > 0.2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the attempts of {{ $labels.task }} fail."

      - alert: SignalboxDeliveriesUndelivered
        expr: max by (state) (signalbox_deliveries_undelivered{state=~"failed|missed"}) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} deliveries of the last day are {{ $labels.state }}."

      - alert: SignalboxEventsDropped
        expr: max(signalbox_events_dropped_recently) > 0
        labels: { severity: warning }
        annotations:
          summary: Tracked events have been dropped in the last hour.
