# For `promtool test rules`.
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - name: a healthy stream, working off a backlog, with a term that is still learning
    interval: 1m
    input_series:
      - { series: 'streamproc_worker_ready{job="s", instance="a"}', values: 1x180 }
      - { series: 'streamproc_worker_stuck{job="s", instance="a"}', values: 0x180 }
      - { series: 'streamproc_redis_up{job="s", instance="a"}', values: 1x180 }
      - { series: 'streamproc_worker_lag_messages{job="s", instance="a"}', values: 900000-1000x180 }
      - { series: 'streamproc_worker_posts_total{job="s", instance="a"}', values: 0+1000x180 }
      - { series: 'streamproc_posts_total{job="s", instance="a"}', values: 0+1000x180 }
      - { series: 'streamproc_dead_letters_total{job="s", instance="a"}', values: 0+1x180 }
      - { series: 'streamproc_labels_total{job="s", instance="a", term="new", status="unsure"}', values: 0+1x180 }
      - { series: 'streamproc_learner_waiting_posts{job="s", instance="a", term="new"}', values: 5x180 }
      - { series: 'streamproc_feed_worse{job="s", instance="a", term="new", sense="new-1", name="news"}', values: 0x180 }
    promql_expr_test:
      - { expr: "count_over_time(ALERTS[3h])", eval_time: 3h, exp_samples: [] }

  - name: everything wrong at once
    interval: 1m
    input_series:
      - { series: 'streamproc_worker_stuck{job="s", instance="a"}', values: 1x180 }
      - { series: 'streamproc_redis_up{job="s", instance="a"}', values: 0x180 }
      - { series: 'streamproc_worker_lag_messages{job="s", instance="a"}', values: 0+1000x180 }
      - { series: 'streamproc_worker_posts_total{job="s", instance="a"}', values: 7x180 }
      - { series: 'streamproc_posts_total{job="s", instance="a"}', values: 0+100x180 }
      - { series: 'streamproc_dead_letters_total{job="s", instance="a"}', values: 0+2x180 }
      - { series: 'streamproc_labels_total{job="s", instance="a", term="fox", status="unsure"}', values: 0+6x180 }
      - { series: 'streamproc_labels_total{job="s", instance="a", term="fox", status="labelled", sense="fox-1"}', values: 0+4x180 }
      - { series: 'streamproc_model_age_seconds{job="s", instance="a", term="fox"}', values: 0+60x180 }
      - { series: 'streamproc_learner_waiting_posts{job="s", instance="a", term="fox"}', values: 0+10x180 }
      - { series: 'streamproc_sense_rising{job="s", instance="a", term="fox", sense="fox-1", name="news"}', values: 1x180 }
      - { series: 'streamproc_feed_worse{job="s", instance="a", term="fox", sense="fox-1", name="news"}', values: 1x180 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 3h
        exp_samples:
          - { labels: '{alertname="StreamprocNoWorkers"}', value: 1 }
          - { labels: '{alertname="StreamprocWorkerStuck"}', value: 1 }
          - { labels: '{alertname="StreamprocRedisDown"}', value: 1 }
          - { labels: '{alertname="StreamprocFallingBehind"}', value: 1 }
          - { labels: '{alertname="StreamprocNoPosts"}', value: 1 }
          - { labels: '{alertname="StreamprocDeadLetters"}', value: 1 }
          - { labels: '{alertname="StreamprocManyUnsure"}', value: 1 }
          - { labels: '{alertname="StreamprocLearnerBehind"}', value: 1 }
          - { labels: '{alertname="StreamprocSenseRising"}', value: 1 }
          - { labels: '{alertname="StreamprocFeedWorse"}', value: 1 }
