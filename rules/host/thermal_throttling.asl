/// Brief throttling is how a CPU keeps to its limits.
const THROTTLED_SHARE = 5%;
/// Where the spells cannot be timed, this many of them are more than that.
const MANY_THROTTLES = 10;
/// Where nothing says how long a drive has been busy, this much throttling is a habit.
const LONG_THROTTLING = 10 min;
const HOW_THROTTLING = "sudo xio diagnose -- COMMAND, on an Intel server or with an NVMe drive";

/// The CPU or a drive slowed itself down during the run, to cool.
property thermal_throttling (Experiment experiment) {
  topic: "throttling";
  source: "The kernel's thermal_throttle counts, and the NVMe SMART log, before and after the run.";
  how: HOW_THROTTLING;

  let time =
        max_known(max(cpu.core_throttled_time, cpu.package_throttled_time ?? 0)
          where cpu in Cpu with possibly(cpu.allowed));
      spells =
        max_known(cpu.core_throttles + (cpu.package_throttles ?? 0)
          where cpu in Cpu with possibly(cpu.allowed));
      // The kernel adds a spell's time when it ends, so one that began before the run or is not
      // over cannot be timed.
      untimed = surely(time > experiment.duration or (time == 0 and spells > 0));
      ratio share = if untimed then unknown else time / experiment.duration;
      ratio on_cpu = min(experiment.workload.cpu_time / experiment.workload.span, 1) ?? 1;
  in
  explains: cpu_bound on Workload;

  evidence time { condition: share >= THROTTLED_SHARE; confidence: 0.9; severity: share * on_cpu; }
  evidence transitions {
    condition: spells >= MANY_THROTTLES or (if untimed then unknown else false);
    confidence: 0.7;
    severity: UNSIZED_SEVERITY;
    unsized: "Linux 5.5 or later, which counts the time";
  }
  title: "The CPU is too hot to run at full speed";
  advice: """
    It was throttled
    {% if share %}for {{ share }} of the run{% else %}{{ spells }} times{% endif %}.
    Try: check the fans, the heat sink and the air at the inlet.
  """;

  test "for half the run" {
    given Cpu.core_throttled_time = 5 s, run.duration = 10 s;
    expect holds and severity == 0.5;
  }
  test "for a moment" {
    given Cpu.core_throttled_time = 20 ms, Cpu.core_throttles = 40, run.duration = 10 s;
    expect passes;
  }
  test "a spell that is not over" {
    given Cpu.core_throttled_time = 0, Cpu.core_throttles = 1, run.duration = 10 s;
    expect not checked;
  }
  test "an old kernel" {
    given Cpu.core_throttles = 40, run.duration = 10 s;
    expect holds and evidence == "transitions";
  }
  test "no counts" { given run.duration = 10 s; expect not checked; }
}

property thermal_throttling (Disk disk) {
  topic: "throttling";
  how: HOW_THROTTLING;
  applies:
    (disk.in_use and known(disk.throttled_time))
    or (not known(run.recorded_time) and known(disk.lifetime_throttles));

  let ratio share = min(disk.throttled_time / run.duration, 1);
      is_timed = known(rate(disk.throttled_time));
      lifetime = disk.lifetime_throttled_time;
      ratio of_life = min(lifetime / disk.lifetime_busy_time ?? lifetime / disk.power_on_time, 1);
  in
  explains: device_bound, below_rating, slow_device, io_wait on Workload, tail_latency on disk.jobs;

  evidence run {
    when: is_timed;
    condition: share >= THROTTLED_SHARE;
    confidence: 0.9;
    severity: share * (disk.utilization ?? 1);
  }
  // One log cannot say when it happened.
  evidence life {
    condition:
      surely(disk.is_throttling)
      or (disk.lifetime_throttles >= MANY_THROTTLES
        and (of_life >= THROTTLED_SHARE ?? possibly(lifetime >= LONG_THROTTLING)));
    confidence: if surely(disk.is_throttling) then 0.9 else 0.6;
    severity: UNSIZED_SEVERITY;
    unsized: "its log from before the run and from after it";
  }
  title: """
    {{ "The drive" if disk.id == "disk" else disk }} {{ "is" if is_timed else "has been" }} too hot
    to run at full speed
  """;
  advice: """
    {% if is_timed %}It was throttled for {{ share }} of the run.
    {% else %}It has been throttled {{ disk.lifetime_throttles }} times in its life
    {%- if lifetime %}, for {{ lifetime }} in all{% endif %}.{% endif %}
    Try: more air over the drive, or a heat sink. To see its temperature:
      sudo nvme smart-log {{ "DEVICE" if disk.id == "disk" else ("/dev/" ~ disk) | shell }}
  """;

  test "one log of a drive that throttles whenever it is busy" {
    given disk.lifetime_throttles = 700, disk.lifetime_throttled_time = 1000 s;
    given disk.lifetime_busy_time = 2000 s;
    expect holds and level == "medium";
  }
  test "an old drive that was hot now and then" {
    given disk.lifetime_throttles = 30, disk.lifetime_throttled_time = 1000 s;
    given disk.lifetime_busy_time = 1000 h;
    expect passes;
  }
  test "a drive, for most of the run" {
    given disk.throttled_time = 8 s, run.duration = 10 s;
    expect holds and severity == 0.8;
  }
  test "a cool drive" { given disk.throttled_time = 0, run.duration = 10 s; expect passes; }
}
