/// Brief throttling is how a CPU keeps to its limits.
const THROTTLED_SHARE = 5%;
const HOW_THROTTLING = "sudo xio diagnose -- COMMAND, on an Intel server or with an NVMe drive";

/// The CPU or a drive slowed itself down during the run, to cool.
property thermal_throttling (Experiment e) {
  topic: "throttling";
  source: "The kernel's thermal_throttle counts, and the NVMe SMART log, before and after the run.";
  how: HOW_THROTTLING;

  let time = max_known(max(c.core_throttled_time, c.package_throttled_time ?? 0) where c in Cpu with c.allowed ?? true);
      times = max_known(c.core_throttles + (c.package_throttles ?? 0) where c in Cpu with c.allowed ?? true);
      // The kernel adds a spell's time when it ends, so one that is not over, or began earlier, cannot be timed.
      untimed = time > e.duration or (time == 0 and times > 0) ?? false;
      ratio share = if untimed then unknown else time / e.duration;
  in
  explains: cpu_bound on Workload;

  evidence time {
    condition: share >= THROTTLED_SHARE;
    confidence: 0.9;
    severity: share * (min(e.workload.cpu_time / e.workload.span, 1) ?? 1);
  }
  evidence transitions {
    condition: times >= 10 or (if untimed then unknown else false);
    confidence: 0.7;
    severity: UNSIZED_SEVERITY;
    unsized: "Linux 5.5 or later, which counts the time";
  }
  title: "The CPU is too hot to run at full speed";
  advice: """
    It was throttled {% if share %}for {{ share }} of the run{% else %}{{ times }} times{% endif %}.
    Try: check the fans, the heat sink and the air at the inlet.
  """;

  test "for half the run" { given Cpu.core_throttled_time = 5 s, run.duration = 10 s; expect holds and severity == 0.5; }
  test "for a moment" { given Cpu.core_throttled_time = 20 ms, Cpu.core_throttles = 40, run.duration = 10 s; expect passes; }
  test "a spell that is not over" { given Cpu.core_throttled_time = 0, Cpu.core_throttles = 1, run.duration = 10 s; expect not checked; }
  test "an old kernel" { given Cpu.core_throttles = 40, run.duration = 10 s; expect holds and evidence == "transitions"; }
  test "no counts" { given run.duration = 10 s; expect not checked; }
}

property thermal_throttling (Disk d) {
  topic: "throttling";
  how: HOW_THROTTLING;
  applies: d.in_use and known(d.throttled_time);

  let ratio share = min(d.throttled_time / run.duration, 1); in
  condition: share >= THROTTLED_SHARE;
  confidence: 0.9;
  severity: share * (d.utilization ?? 1);
  explains: device_bound, io_wait on Workload, tail_latency on d.jobs;
  title: "{{ d }} is too hot to run at full speed";
  advice: """
    It was throttled for {{ share }} of the run.
    Try: more air over the drive, or a heat sink. To see its temperature:
      sudo nvme smart-log {{ ("/dev/" ~ d) | shell }}
  """;

  test "a drive, for most of the run" { given d.throttled_time = 8 s, run.duration = 10 s; expect holds and severity == 0.8; }
  test "a cool drive" { given d.throttled_time = 0, run.duration = 10 s; expect passes; }
}
