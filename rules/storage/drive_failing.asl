/// Whether one flag is set among several. `flag` is a power of two.
function has_flag(float flags, float flag) = floor(flags / flag) > 2 * floor(flags / flag / 2);

/// A drive's own log says that it is failing: a critical warning, media errors, or too little
/// spare capacity.
property drive_failing (Disk disk) {
  topic: "drive health";
  tags: defect;
  source: "The NVM Express Base Specification, SMART / Health Information log.";
  how: "its log: sudo nvme smart-log /dev/nvme0";
  // A recording reads the log of every drive, and most are no part of the run.
  applies:
    (known(disk.critical_warning ?? disk.lifetime_media_errors ?? disk.spare)
      or known(disk.predicts_failure))
    and (not known(run.recorded_time) or possibly(disk.in_use));

  let warning = disk.critical_warning;
      has_media_errors = surely(disk.lifetime_media_errors > 0);
      lacks_spare = surely(disk.spare < disk.spare_threshold);
      warns = surely(warning > 0);
      is_too_hot = surely(has_flag(warning, 2));
      is_unreliable = surely(has_flag(warning, 4));
      is_read_only = surely(has_flag(warning, 8));
      lost_backup = surely(has_flag(warning, 16));
  in
  condition: surely(disk.predicts_failure) or warns or has_media_errors or lacks_spare;
  confidence: 1;
  severity: 1;
  level: high;
  explains: slow_device, below_rating, slow_requests, tail_latency on disk.jobs;
  title: "{{ disk }} reports that it is failing";
  advice: """
    {% if disk.predicts_failure %}It fails its own assessment of its health.{% endif %}
    {% if warns %}Its critical warning is {{ warning }}.{% endif %}
    {% if is_too_hot %}Its temperature is out of bounds.{% endif %}
    {% if is_unreliable %}Its reliability is degraded.{% endif %}
    {% if is_read_only %}It has become read-only.{% endif %}
    {% if lost_backup %}Its power-loss protection has failed.{% endif %}
    {% if lacks_spare %}
    Only {{ disk.spare }} of its spare capacity is left, under its threshold of
    {{ disk.spare_threshold }}.
    {% endif %}
    {% if has_media_errors %}It has had {{ disk.lifetime_media_errors }} media errors.{% endif %}
    Try: {% if is_too_hot %}cool it, and if the warning stays, {% endif %}copy its data off and
    replace it.
  """;

  test "a critical warning" {
    given disk.critical_warning = 5;
    expect holds and is_unreliable and not is_too_hot;
  }
  test "media errors" {
    given disk.critical_warning = 0, disk.lifetime_media_errors = 3;
    expect holds;
  }
  test "little spare" { given disk.spare = 4%, disk.spare_threshold = 10%; expect holds; }
  test "a clean log" {
    given disk.critical_warning = 0, disk.lifetime_media_errors = 0;
    given disk.spare = 100%, disk.spare_threshold = 10%;
    expect passes;
  }
  test "no log" { given disk.iops = 1k IOPS; expect does not apply; }
}
