# A Prometheus rule file, which the chart also ships as a PrometheusRule.
#
# A job's series move to another pod with the lead, after a gap. So each rule drops the pod's labels and looks back
# three minutes, or a change of leader would resolve the alert and restart its clock. Every `for` must be longer.
# Finished and suspended jobs keep their series, so each rule also asks for the phase.
groups:
  - name: trainingjob
    rules:
      # A failed job keeps its phase for good, so this resolves after an hour.
      - alert: TrainingJobFailed
        expr: |
          max by (namespace, trainingjob) (last_over_time(trainingjob_phase{phase="Failed"}[3m])) == 1
          unless max by (namespace, trainingjob) (last_over_time(trainingjob_phase{phase="Failed"}[3m] offset 1h)) == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.trainingjob }} has failed."
          description: "`kubectl trainingjob status` says why, and `rerun` goes on from its checkpoint."
      - alert: TrainingJobStalled
        expr: |
          max by (namespace, trainingjob) (last_over_time(trainingjob_stalled[3m])) == 1
          and on (namespace, trainingjob) last_over_time(trainingjob_phase{phase="Running"}[3m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.trainingjob }} has stopped moving."
          description: It still holds its nodes. See its Stalled condition and its log.

      # A count that has stood for an hour belongs to an attempt that has stopped failing.
      - alert: TrainingJobRestartingWithoutProgress
        expr: |
          max by (namespace, trainingjob) (last_over_time(trainingjob_restarts_without_progress[3m])) >= 2
          and on (namespace, trainingjob)
            last_over_time(trainingjob_phase{phase=~"Pending|Running|Restarting"}[3m]) == 1
          unless
            max by (namespace, trainingjob) (last_over_time(trainingjob_restarts_without_progress[3m]))
            == max by (namespace, trainingjob) (last_over_time(trainingjob_restarts_without_progress[3m] offset 1h))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.trainingjob }} has restarted {{ $value }} times without progress."
          description: See status.failures for the cause.

      # The two hours are in `for`, so that time spent pending or suspended does not count.
      - alert: TrainingJobNoRecentCheckpoint
        expr: |
          max by (namespace, trainingjob) (last_over_time(trainingjob_phase{phase=~"Running|Restarting"}[3m])) == 1
          unless on (namespace, trainingjob)
            time() - last_over_time(trainingjob_last_checkpoint_timestamp_seconds[3m]) < 300
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.trainingjob }} has saved no checkpoint in two hours."
          description: A restart would lose that work. Save more often, under spec.checkpoint.dir.

      - alert: TrainingJobSharedMemoryNearlyFull
        expr: |
          max by (namespace, trainingjob, role) (last_over_time(trainingjob_shared_memory_used_ratio[3m])) > 0.9
          and on (namespace, trainingjob) last_over_time(trainingjob_phase{phase="Running"}[3m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "/dev/shm of {{ $labels.namespace }}/{{ $labels.trainingjob }} is {{ $value | humanizePercentage }} full."
          description: Raise spec.sharedMemory.size, or prefetch less.

      # A restart ends the condition within seconds, so the restart is counted too.
      - alert: TrainingJobDiverged
        expr: |
          group by (namespace, trainingjob) (
            increase(trainingjob_restarts_total{cause="Diverged"}[30m]) > 0
            or last_over_time(trainingjob_diverged[3m]) == 1 unless min_over_time(trainingjob_diverged[3m] offset 30m) == 1
          )
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.trainingjob }} has diverged."
          description: Its loss or its gradient's norm stayed NaN or infinite. See its Diverged condition.

      # Only NaN and the infinities are not 0 when multiplied by 0.
      - alert: TrainingJobLossIsNaN
        expr: |
          group by (namespace, trainingjob, name) (last_over_time(trainingjob_metric{name=~"(?i).*loss"}[3m]) * 0 != 0)
          and on (namespace, trainingjob) last_over_time(trainingjob_phase{phase="Running"}[3m]) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.name }} of {{ $labels.namespace }}/{{ $labels.trainingjob }} is NaN or infinite."
          description: The run has probably diverged, and its new checkpoints with it.

      # A job whose next attempt finds no room stays Restarting.
      - alert: TrainingJobPendingTooLong
        expr: |
          max by (namespace, trainingjob) (last_over_time(trainingjob_phase{phase=~"Pending|Restarting"}[3m])) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.trainingjob }} has waited 30 minutes to run."
          description: Its Running condition says for what.

      # The DCGM exporter names a GPU's pod in `pod`, which a scrape may rename. A MIG slice has only the second metric.
      - alert: TrainingJobGpusIdle
        expr: |
          count by (namespace, trainingjob) (
            label_replace(label_replace(
              (max_over_time(DCGM_FI_DEV_GPU_UTIL[5m]) / 100 or max_over_time(DCGM_FI_PROF_GR_ENGINE_ACTIVE[5m])) < 0.05,
              "holder", "$1", "pod", "(.+)"), "holder", "$1", "exported_pod", "(.+)")
            * on (holder) group_left (namespace, trainingjob)
              group by (holder, namespace, trainingjob) (last_over_time(trainingjob_pod_gpus{replica!="spare"}[3m]))
          )
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.trainingjob }} has left {{ $value }} of its GPUs idle for half an hour."
          description: Start one process for each GPU, as torchrun does, or ask for fewer.

      - alert: TrainingJobControllerHasNoLeader
        expr: absent(trainingjob_controller_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No TrainingJob controller leads, or the leader is not scraped.
          description: Without one no job starts, restarts or finishes, and no other TrainingJob alert can fire.
