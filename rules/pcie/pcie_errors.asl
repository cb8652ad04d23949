/// A link within the specification's bit error rate of 1e-12 corrects fewer than this.
const CORRECTED_ERRORS_THAT_MATTER = 1/s;

/// A link's error counts rose during the run. Each error is sent again, and a marginal link may retrain lower.
property pcie_errors (PciDevice l) {
  topic: "PCIe";
  source: "The kernel's AER counts, before and after the run.";
  how: "xio diagnose -- COMMAND, on a machine whose firmware leaves AER to the kernel";
  applies: known(l.corrected_errors);

  let uncorrected = (l.nonfatal_errors ?? 0) + (l.fatal_errors ?? 0);
      // A port reports the errors that it receives, so either end may be the one.
      in_use = count(d in l.served with d.in_use) > 0;
  in
  condition: uncorrected > 0 or l.corrected_errors >= 2 and rate(l.corrected_errors) >= CORRECTED_ERRORS_THAT_MATTER;
  confidence: 1;
  severity: if in_use then UNSIZED_SEVERITY else 0.05;
  unsized: "a second run with the device in another slot";
  title: "{{ l }} had PCIe errors during the run";
  advice: """
    It corrected {{ l.corrected_errors }}{% if uncorrected | number > 0 %}, and could not correct {{ uncorrected }}{% endif %}.
    Try: reseat the device, check its riser or cable, and see which errors they are:
      grep . /sys/bus/pci/devices/{{ l | shell }}/aer_dev_*
  """;

  test "a noisy link to a busy drive" { given l.corrected_errors = 500, l.disks.reads = 1 M, l.disks.writes = 0, run.duration = 10 s; expect holds and level == "medium"; }
  test "a device that the run does not use" { given l.corrected_errors = 0, l.fatal_errors = 1, run.duration = 10 s; expect holds and level == "low"; }
  test "one stray error" { given l.corrected_errors = 1, run.duration = 0.5 s; expect passes; }
  test "counts over an unknown time" { given l.corrected_errors = 500; expect not checked; }
}
