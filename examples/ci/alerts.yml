# Prometheus alert rules for the file that `xio watch --output DIR/xio.prom` keeps.
groups:
  - name: xio
    rules:
      - alert: XioBottleneck
        expr: xio_finding_severity{level="high", rule!="cpu_bound"} and xio_finding_rank == 1
        for: 10m
        annotations:
          summary: "{{ $labels.rule }} on {{ $labels.instance }} costs {{ $value | humanizePercentage }} of the time"
      - alert: XioStale
        expr: time() - xio_last_run_timestamp_seconds > 600
        annotations:
          summary: "xio has stopped reporting on {{ $labels.instance }}"
