# Cases for `promtool test rules`, with a sample a minute. In each, the job named bad fires and the others stay quiet.
# Its series move from pod a to pod b after a gap, as in a change of leader, which must not restart the alert's clock.
rule_files: [../../helm/trainingjob-operator/monitoring/alerts.yaml]
tests:
  - name: TrainingJobStalled
    interval: 1m
    input_series:
      - {series: 'trainingjob_stalled{namespace="ml", trainingjob="bad", pod="a"}', values: 1x2 stale}
      - {series: 'trainingjob_stalled{namespace="ml", trainingjob="bad", pod="b"}', values: _x4 1x5}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="a"}', values: 1x2 stale}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="b"}', values: _x4 1x20}
      - {series: 'trainingjob_stalled{namespace="ml", trainingjob="moving"}', values: 0x20}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="moving", phase="Running"}', values: 1x20}
      - {series: 'trainingjob_stalled{namespace="other", trainingjob="bad"}', values: 1x20}
      - {series: 'trainingjob_phase{namespace="other", trainingjob="bad", phase="Running"}', values: 0x20}
      - {series: 'trainingjob_stalled{namespace="ml", trainingjob="failed"}', values: 1x20}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Running"}', values: 1x2 0x20}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Failed"}', values: 0x2 1x20}
      - {series: 'trainingjob_stalled{namespace="ml", trainingjob="suspended"}', values: 1x20}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Running"}', values: 0x20}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Suspended"}', values: 1x20}
    alert_rule_test:
      - {alertname: TrainingJobStalled, eval_time: 4m, exp_alerts: []}
      - alertname: TrainingJobStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad}
            exp_annotations:
              summary: ml/bad has stopped moving.
              description: It still holds its nodes. See its Stalled condition and its log.
      - {alertname: TrainingJobStalled, eval_time: 15m, exp_alerts: []}

  - name: TrainingJobRestartingWithoutProgress
    interval: 1m
    input_series:
      - {series: 'trainingjob_restarts_without_progress{namespace="ml", trainingjob="bad", pod="a"}', values: 2x2 stale}
      - {series: 'trainingjob_restarts_without_progress{namespace="ml", trainingjob="bad", pod="b"}', values: _x4 2x70}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="a"}', values: 1x2 stale}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="b"}', values: _x4 1x70}
      - {series: 'trainingjob_restarts_without_progress{namespace="ml", trainingjob="once"}', values: 1x70}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="once", phase="Running"}', values: 1x70}
      - {series: 'trainingjob_restarts_without_progress{namespace="ml", trainingjob="recovered"}', values: 2x3 0x70}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="recovered", phase="Running"}', values: 1x70}
      - {series: 'trainingjob_restarts_without_progress{namespace="ml", trainingjob="failed"}', values: 3x70}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Running"}', values: 1x2 0x70}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Failed"}', values: 0x2 1x70}
      - {series: 'trainingjob_restarts_without_progress{namespace="ml", trainingjob="suspended"}', values: 3x70}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Running"}', values: 0x70}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Suspended"}', values: 1x70}
    alert_rule_test:
      - {alertname: TrainingJobRestartingWithoutProgress, eval_time: 4m, exp_alerts: []}
      - alertname: TrainingJobRestartingWithoutProgress
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad}
            exp_annotations:
              summary: ml/bad has restarted 2 times without progress.
              description: See status.failures for the cause.
      - {alertname: TrainingJobRestartingWithoutProgress, eval_time: 61m, exp_alerts: []}

  - name: TrainingJobNoRecentCheckpoint
    interval: 1m
    input_series:
      - series: 'trainingjob_last_checkpoint_timestamp_seconds{namespace="ml", trainingjob="bad", pod="a"}'
        values: 0x2 stale
      - series: 'trainingjob_last_checkpoint_timestamp_seconds{namespace="ml", trainingjob="bad", pod="b"}'
        values: _x4 0x125 7800x10
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="a"}', values: 1x2 stale}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="b"}', values: _x4 1x140}
      - series: 'trainingjob_last_checkpoint_timestamp_seconds{namespace="ml", trainingjob="hourly"}'
        values: 0x59 3600x59 7200x20
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="hourly", phase="Running"}', values: 1x140}
      - {series: 'trainingjob_last_checkpoint_timestamp_seconds{namespace="ml", trainingjob="resumed"}', values: 0x140}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="resumed", phase="Running"}', values: 0x99 1x40}
      - {series: 'trainingjob_last_checkpoint_timestamp_seconds{namespace="ml", trainingjob="failed"}', values: 0x140}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Running"}', values: 1x2 0x140}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Failed"}', values: 0x2 1x140}
      - series: 'trainingjob_last_checkpoint_timestamp_seconds{namespace="ml", trainingjob="suspended"}'
        values: 0x140
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Running"}', values: 0x140}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Suspended"}', values: 1x140}
    alert_rule_test:
      - {alertname: TrainingJobNoRecentCheckpoint, eval_time: 124m, exp_alerts: []}
      - alertname: TrainingJobNoRecentCheckpoint
        eval_time: 125m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad}
            exp_annotations:
              summary: ml/bad has saved no checkpoint in two hours.
              description: A restart would lose that work. Save more often, under spec.checkpoint.dir.
      - {alertname: TrainingJobNoRecentCheckpoint, eval_time: 131m, exp_alerts: []}

  - name: TrainingJobNoRecentCheckpoint, with a restart and no checkpoint ever
    interval: 1m
    input_series:
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running"}', values: 1x59 0x4 1x60}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Restarting"}', values: 0x59 1x4 0x60}
    alert_rule_test:
      - {alertname: TrainingJobNoRecentCheckpoint, eval_time: 119m, exp_alerts: []}
      - alertname: TrainingJobNoRecentCheckpoint
        eval_time: 120m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad}
            exp_annotations:
              summary: ml/bad has saved no checkpoint in two hours.
              description: A restart would lose that work. Save more often, under spec.checkpoint.dir.

  - name: TrainingJobSharedMemoryNearlyFull
    interval: 1m
    input_series:
      - series: 'trainingjob_shared_memory_used_ratio{namespace="ml", trainingjob="bad", role="worker", pod="a"}'
        values: 0.95x2 stale
      - series: 'trainingjob_shared_memory_used_ratio{namespace="ml", trainingjob="bad", role="worker", pod="b"}'
        values: _x4 0.95x5
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="a"}', values: 1x2 stale}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="b"}', values: _x4 1x5}
      - series: 'trainingjob_shared_memory_used_ratio{namespace="ml", trainingjob="roomy", role="worker"}'
        values: 0.85x9
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="roomy", phase="Running"}', values: 1x9}
      - series: 'trainingjob_shared_memory_used_ratio{namespace="ml", trainingjob="spike", role="worker"}'
        values: 0.99x2 0.5x6
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="spike", phase="Running"}', values: 1x9}
      - series: 'trainingjob_shared_memory_used_ratio{namespace="ml", trainingjob="failed", role="worker"}'
        values: 1x9
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Running"}', values: 1x2 0x9}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Failed"}', values: 0x2 1x9}
      - series: 'trainingjob_shared_memory_used_ratio{namespace="ml", trainingjob="suspended", role="worker"}'
        values: 1x9
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Running"}', values: 0x9}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Suspended"}', values: 1x9}
    alert_rule_test:
      - {alertname: TrainingJobSharedMemoryNearlyFull, eval_time: 4m, exp_alerts: []}
      - alertname: TrainingJobSharedMemoryNearlyFull
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad, role: worker}
            exp_annotations:
              summary: /dev/shm of ml/bad is 95% full.
              description: Raise spec.sharedMemory.size, or prefetch less.

  - name: TrainingJobDiverged
    interval: 1m
    input_series:
      - {series: 'trainingjob_restarts_total{namespace="ml", trainingjob="restarted", cause="Diverged"}', values: 0 0 1x60}
      - {series: 'trainingjob_diverged{namespace="ml", trainingjob="failed"}', values: 0 0 1x60}
      - {series: 'trainingjob_restarts_total{namespace="ml", trainingjob="sound", cause="Transient"}', values: 0 0 1x60}
      - {series: 'trainingjob_diverged{namespace="ml", trainingjob="sound"}', values: 0x62}
    alert_rule_test:
      - alertname: TrainingJobDiverged
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: restarted}
            exp_annotations:
              summary: ml/restarted has diverged.
              description: &diverged Its loss or its gradient's norm stayed NaN or infinite. See its Diverged condition.
          - exp_labels: {severity: warning, namespace: ml, trainingjob: failed}
            exp_annotations: {summary: ml/failed has diverged., description: *diverged}
      - {alertname: TrainingJobDiverged, eval_time: 40m, exp_alerts: []}

  - name: TrainingJobLossIsNaN
    interval: 1m
    input_series:
      - series: 'trainingjob_metric{namespace="ml", trainingjob="bad", name="loss", pod="a"}'
        values: NaN NaN NaN stale
      - {series: 'trainingjob_metric{namespace="ml", trainingjob="bad", name="loss", pod="b"}', values: _x4 NaN NaN NaN}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="a"}', values: 1x2 stale}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running", pod="b"}', values: _x4 1x5}
      - {series: 'trainingjob_metric{namespace="ml", trainingjob="fine", name="loss"}', values: 0.5 0.2 0 -1 -2 -3}
      - series: 'trainingjob_metric{namespace="ml", trainingjob="fine", name="loss_scale"}'
        values: NaN NaN NaN NaN NaN NaN
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="fine", phase="Running"}', values: 1x9}
      - {series: 'trainingjob_metric{namespace="ml", trainingjob="blip", name="loss"}', values: NaN NaN 0.5x5}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="blip", phase="Running"}', values: 1x9}
      - series: 'trainingjob_metric{namespace="ml", trainingjob="failed", name="loss"}'
        values: NaN NaN NaN NaN NaN NaN
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Running"}', values: 1x2 0x9}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="failed", phase="Failed"}', values: 0x2 1x9}
      - series: 'trainingjob_metric{namespace="ml", trainingjob="suspended", name="loss"}'
        values: NaN NaN NaN NaN NaN NaN
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Running"}', values: 0x9}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Suspended"}', values: 1x9}
    alert_rule_test:
      - {alertname: TrainingJobLossIsNaN, eval_time: 4m, exp_alerts: []}
      - alertname: TrainingJobLossIsNaN
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad, name: loss}
            exp_annotations:
              summary: loss of ml/bad is NaN or infinite.
              description: The run has probably diverged, and its new checkpoints with it.

  - name: TrainingJobLossIsNaN, with an infinite loss of another name
    interval: 1m
    input_series:
      - series: 'trainingjob_metric{namespace="ml", trainingjob="bad", name="train/Loss"}'
        values: Inf Inf Inf Inf Inf Inf
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Running"}', values: 1x9}
    alert_rule_test:
      - {alertname: TrainingJobLossIsNaN, eval_time: 4m, exp_alerts: []}
      - alertname: TrainingJobLossIsNaN
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad, name: train/Loss}
            exp_annotations:
              summary: train/Loss of ml/bad is NaN or infinite.
              description: The run has probably diverged, and its new checkpoints with it.

  - name: TrainingJobPendingTooLong
    interval: 1m
    input_series:
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Pending", pod="a"}', values: 1x2 stale}
      - series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Pending", pod="b"}'
        values: _x4 1x10 0x30
      - series: 'trainingjob_phase{namespace="ml", trainingjob="bad", phase="Restarting", pod="b"}'
        values: _x4 0x10 1x20 0x5
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="started", phase="Pending"}', values: 1x20 0x20}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="started", phase="Running"}', values: 0x20 1x20}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Pending"}', values: 0x40}
      - {series: 'trainingjob_phase{namespace="ml", trainingjob="suspended", phase="Suspended"}', values: 1x40}
    alert_rule_test:
      - {alertname: TrainingJobPendingTooLong, eval_time: 29m, exp_alerts: []}
      - alertname: TrainingJobPendingTooLong
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad}
            exp_annotations:
              summary: ml/bad has waited 30 minutes to run.
              description: Its Running condition says for what.
      - {alertname: TrainingJobPendingTooLong, eval_time: 37m, exp_alerts: []}

  - name: TrainingJobControllerHasNoLeader
    interval: 1m
    input_series:
      - {series: 'trainingjob_controller_leader{pod="a"}', values: 1x2 0x20}
      - {series: 'trainingjob_controller_leader{pod="b"}', values: 0x4 1x4 0x6 1x5}
    alert_rule_test:
      - {alertname: TrainingJobControllerHasNoLeader, eval_time: 8m, exp_alerts: []}
      - alertname: TrainingJobControllerHasNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No TrainingJob controller leads, or the leader is not scraped.
              description: Without one no job starts, restarts or finishes, and no other TrainingJob alert can fire.
      - {alertname: TrainingJobControllerHasNoLeader, eval_time: 17m, exp_alerts: []}

  - name: TrainingJobControllerHasNoLeader, with no controller at all
    interval: 1m
    input_series:
      - {series: 'trainingjob_controller_leader{pod="a"}', values: 1x2 stale}
    alert_rule_test:
      - {alertname: TrainingJobControllerHasNoLeader, eval_time: 7m, exp_alerts: []}
      - alertname: TrainingJobControllerHasNoLeader
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No TrainingJob controller leads, or the leader is not scraped.
              description: Without one no job starts, restarts or finishes, and no other TrainingJob alert can fire.

  - name: TrainingJobFailed
    interval: 1m
    input_series:
      - {series: 'trainingjob_phase{namespace="n",trainingjob="j",phase="Failed",pod="a"}', values: 0x4 1x5 stale}
      - {series: 'trainingjob_phase{namespace="n",trainingjob="j",phase="Failed",pod="b"}', values: _x12 1x80}
    alert_rule_test:
      - {alertname: TrainingJobFailed, eval_time: 4m, exp_alerts: []}
      - alertname: TrainingJobFailed
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: n, trainingjob: j}
            exp_annotations:
              summary: n/j has failed.
              description: "`kubectl trainingjob status` says why, and `rerun` goes on from its checkpoint."
      - {alertname: TrainingJobFailed, eval_time: 71m, exp_alerts: []}

  - name: TrainingJobGpusIdle
    interval: 1m
    input_series:
      - {series: 'trainingjob_pod_gpus{namespace="ml", trainingjob="bad", holder="bad-0", replica="worker-0", pod="a"}', values: 8x9 stale}
      - {series: 'trainingjob_pod_gpus{namespace="ml", trainingjob="bad", holder="bad-0", replica="worker-0", pod="b"}', values: _x11 8x40}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{gpu="0", UUID="GPU-0", exported_namespace="ml", exported_pod="bad-0", namespace="gpu-operator", pod="dcgm-1"}', values: 98x50}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{gpu="1", UUID="GPU-1", exported_namespace="ml", exported_pod="bad-0", namespace="gpu-operator", pod="dcgm-1"}', values: 0x50}
      - {series: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="1", UUID="GPU-1", exported_namespace="ml", exported_pod="bad-0", namespace="gpu-operator", pod="dcgm-1"}', values: 0x50}
      - {series: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE{gpu="2", UUID="GPU-2", GPU_I_ID="7", namespace="ml", pod="bad-0"}', values: 0x50}
      # One evaluates on its CPUs for 25 minutes, one has a spare, one has ended, and one is not ours.
      - {series: 'trainingjob_pod_gpus{namespace="ml", trainingjob="evaluates", holder="evaluates-0", replica="worker-0", pod="a"}', values: 1x50}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{gpu="3", UUID="GPU-3", namespace="ml", pod="evaluates-0"}', values: 0x25 90 0x25}
      - {series: 'trainingjob_pod_gpus{namespace="ml", trainingjob="standby", holder="standby-0", replica="spare", pod="a"}', values: 1x50}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{gpu="4", UUID="GPU-4", namespace="ml", pod="standby-0"}', values: 0x50}
      - {series: 'trainingjob_pod_gpus{namespace="ml", trainingjob="ended", holder="ended-0", replica="worker-0", pod="a"}', values: 1x20 stale}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{gpu="5", UUID="GPU-5", namespace="ml", pod="ended-0"}', values: 0x50}
      - {series: 'DCGM_FI_DEV_GPU_UTIL{gpu="6", UUID="GPU-6", namespace="ml", pod="notebook"}', values: 0x50}
    alert_rule_test:
      - {alertname: TrainingJobGpusIdle, eval_time: 29m, exp_alerts: []}
      - alertname: TrainingJobGpusIdle
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ml, trainingjob: bad}
            exp_annotations:
              summary: ml/bad has left 2 of its GPUs idle for half an hour.
              description: Start one process for each GPU, as torchrun does, or ask for fewer.
