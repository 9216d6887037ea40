# Alerts on the file that `gpu-doctor --output prometheus=FILE` writes, for a check that runs every 5 minutes.
groups:
  - name: gpu-doctor
    rules:
      - alert: GpuFault
        expr: gpu_doctor_findings{severity="fail", blame=~"hardware|driver"} > 0
        # Two checks must agree, since a node that is booting fails for a moment.
        for: 6m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} has a fault of the {{ $labels.blame }}: {{ $labels.code }}'
      - alert: GpuNodeNotReady
        expr: >-
          gpu_doctor_verdict{verdict="not-ready"} == 1
          unless on (instance) gpu_doctor_findings{severity="fail", blame=~"hardware|driver"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} is not ready; run gpu-doctor there to see why'
      - alert: GpuWarning
        expr: gpu_doctor_findings{severity="warn", blame="hardware"} > 0
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} keeps warning of {{ $labels.code }}'
      - alert: GpuCountFell
        expr: gpu_doctor_gpus < max_over_time(gpu_doctor_gpus[1d])
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} has fewer GPUs than it had in the last day'
      - alert: GpuCheckStopped
        expr: time() - gpu_doctor_last_run_timestamp_seconds > 1800
        # A node that was switched off needs time for its first check.
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has not been checked for half an hour'
