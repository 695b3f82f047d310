# For `promtool test rules`. Each case lists every alert that fires, so a false one fails too.
rule_files: [rules.json]
evaluation_interval: 1m
tests:
  - name: no pod is ready, and then none is left
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x9 0x9 stale
    promql_expr_test:
      - expr: &firing count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 13m
        exp_samples: []
      - expr: *firing
        eval_time: 17m
        exp_samples:
          - {labels: '{alertname="ReviewlensDown"}', value: 1}
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ReviewlensDown"}', value: 1}

  - name: an idle topic, beside another release's trouble
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_healthy{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_lag{namespace="shop", job="reviewlens"}
        values: 0x60
      - series: reviewlens_stage_seconds_count{namespace="shop", job="reviewlens", stage="commit"}
        values: 9x60
      - series: reviewlens_lag{namespace="shop", job="other"}
        values: 99999x60
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []

  - name: reviews wait and commits stop
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_lag{namespace="shop", job="reviewlens"}
        values: 20x60
      - series: reviewlens_stage_seconds_count{namespace="shop", job="reviewlens", stage="commit"}
        values: 0+5x20 100x39
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: []
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="ReviewlensStuck"}', value: 1}

  - name: a stuck pod keeps restarting
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1 1 0 0 1 1 0 0 1 1 0 0 1 1 0 0 1 1 0 0 1 1 0 0 1 1 0 0 1 1 0
      - series: reviewlens_lag{namespace="shop", job="reviewlens"}
        values: 20 20 stale _ 20 20 stale _ 20 20 stale _ 20 20 stale _ 20 20 stale _ 20 20 stale _ 20 20 stale _ 20 20 stale
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples:
          - {labels: '{alertname="ReviewlensStuck"}', value: 1}

  - name: a passing fault, then one partition that keeps failing
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_faults_total{namespace="shop", job="reviewlens"}
        values: 0 0 3x27 15+12x30
    promql_expr_test:
      - expr: *firing
        eval_time: 10m
        exp_samples: []
      - expr: *firing
        eval_time: 50m
        exp_samples:
          - {labels: '{alertname="ReviewlensFaulting"}', value: 1}

  - name: a paused partition
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_healthy{namespace="shop", job="reviewlens"}
        values: 1x9 0x20
    promql_expr_test:
      - expr: *firing
        eval_time: 11m
        exp_samples: []
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ReviewlensUnhealthy"}', value: 1}

  - name: a backlog, with a partition that two pods report
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_stage_seconds_count{namespace="shop", job="reviewlens", stage="commit"}
        values: 0+5x60
      - series: reviewlens_lag{namespace="shop", job="reviewlens", partition="0", pod="a"}
        values: 30000x60
      - series: reviewlens_lag{namespace="shop", job="reviewlens", partition="0", pod="b"}
        values: 30000x60
      - series: reviewlens_lag{namespace="shop", job="reviewlens", partition="1", pod="b"}
        values: 0x19 30000x40
    promql_expr_test:
      - expr: *firing
        eval_time: 25m
        exp_samples: []
      - expr: *firing
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="ReviewlensLagging"}', value: 1}

  - name: dead letters go from a few to many
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_events_total{namespace="shop", job="reviewlens"}
        values: 0+1000x60
      - series: reviewlens_dead_letters_total{namespace="shop", job="reviewlens"}
        values: 0+1x30 80+50x29
    promql_expr_test:
      - expr: *firing
        eval_time: 30m
        exp_samples: []
      - expr: *firing
        eval_time: 55m
        exp_samples:
          - {labels: '{alertname="ReviewlensDeadLetters"}', value: 1}

  - name: every record is a dead letter
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_dead_letters_total{namespace="shop", job="reviewlens"}
        values: 0+50x60
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="ReviewlensDeadLetters"}', value: 1}

  - name: retention overtakes the consumer
    interval: 1m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x60
      - series: reviewlens_expired_offsets_total{namespace="shop", job="reviewlens"}
        values: 0x9 400x50
    promql_expr_test:
      - expr: *firing
        eval_time: 9m
        exp_samples: []
      - expr: *firing
        eval_time: 12m
        exp_samples:
          - {labels: '{alertname="ReviewlensReviewsExpired"}', value: 1}
      - expr: *firing
        eval_time: 50m
        exp_samples: []

  - name: the mean usefulness_score goes from 0.5 to 0.8
    interval: 5m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x84
      - series: reviewlens_usefulness_score_count{namespace="shop", job="reviewlens"}
        values: 0+100x84
      - series: reviewlens_usefulness_score_sum{namespace="shop", job="reviewlens"}
        values: 0+50x48 2480+80x35
    promql_expr_test:
      - expr: *firing
        eval_time: 4h
        exp_samples: []
      - expr: *firing
        eval_time: 330m
        exp_samples:
          - {labels: '{alertname="ReviewlensScoreDrift"}', value: 1}

  - name: the mean complexity_confidence goes from 0.5 to 0.8
    interval: 5m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x84
      - series: reviewlens_complexity_confidence_count{namespace="shop", job="reviewlens"}
        values: 0+100x84
      - series: reviewlens_complexity_confidence_sum{namespace="shop", job="reviewlens"}
        values: 0+50x48 2480+80x35
    promql_expr_test:
      - expr: *firing
        eval_time: 4h
        exp_samples: []
      - expr: *firing
        eval_time: 330m
        exp_samples:
          - {labels: '{alertname="ReviewlensScoreDrift"}', value: 1}

  - name: the same shift in too few reviews to tell
    interval: 5m
    input_series:
      - series: reviewlens_ready{namespace="shop", job="reviewlens"}
        values: 1x84
      - series: reviewlens_usefulness_score_count{namespace="shop", job="reviewlens"}
        values: 0+20x84
      - series: reviewlens_usefulness_score_sum{namespace="shop", job="reviewlens"}
        values: 0+10x48 496+16x35
    promql_expr_test:
      - expr: *firing
        eval_time: 330m
        exp_samples: []
