# docs/operations/monitoring.md says what to do about each. Metrics that every worker reads from Redis are
# taken with `max`, after `rate`.
groups:
  - name: streamproc
    rules:
      - alert: StreamprocNoWorkers
        expr: absent(streamproc_worker_ready)
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No worker answers, so no post is being labelled.
      - alert: StreamprocWorkerStuck
        expr: streamproc_worker_stuck == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} is alive but getting nowhere."
      - alert: StreamprocRedisDown
        expr: max by (job) (streamproc_redis_up) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker can reach Redis.
      - alert: StreamprocFallingBehind
        expr: >
          sum by (job) (streamproc_worker_lag_messages) > 10000
          and sum by (job) (deriv(streamproc_worker_lag_messages[10m])) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Posts come faster than they are labelled.
      - alert: StreamprocNoPosts
        expr: sum by (job) (rate(streamproc_worker_posts_total[15m])) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No post has been read for half an hour.
      - alert: StreamprocDeadLetters
        expr: >
          max by (job) (rate(streamproc_dead_letters_total[10m]))
          > 0.01 * max by (job) (rate(streamproc_posts_total[10m]))
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: There is more than one dead letter for every hundred posts.
      - alert: StreamprocManyUnsure
        expr: >
          sum by (job, term) (max without (instance, pod) (rate(streamproc_labels_total{status="unsure"}[1h])))
          > 0.5 * sum by (job, term) (max without (instance, pod) (rate(streamproc_labels_total[1h])))
          and on (job, term) streamproc_model_age_seconds
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "Most posts with {{ $labels.term }} are unsure, though it has a model."
      - alert: StreamprocLearnerBehind
        expr: min by (job, term) (min_over_time(streamproc_learner_waiting_posts[1h])) > 200
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The learner is not keeping up with {{ $labels.term }}."
      - alert: StreamprocSenseRising
        expr: max by (job, term, name) (streamproc_sense_rising) == 1
        labels: { severity: info }
        annotations:
          summary: "Posts about {{ $labels.term }} ({{ $labels.name }}) have suddenly risen."
      - alert: StreamprocFeedWorse
        expr: max by (job, term, name) (streamproc_feed_worse) == 1
        labels: { severity: warning }
        annotations:
          summary: "The feed of {{ $labels.term }} ({{ $labels.name }}) has clearly got worse."
