/// A link within the specification's bit error rate of 1e-12 corrects fewer than this.
const CORRECTED_ERRORS_THAT_MATTER = 1/s;
/// A single corrected error shows no rate, however short the run.
const FEWEST_CORRECTED_ERRORS = 2;

/// A link's error counts rose during the run. Each bad packet is sent again, and a marginal link
/// may retrain to a lower speed or width.
property pcie_errors (PciDevice device) {
  topic: "PCIe";
  source: "The kernel's AER counts, before and after the run.";
  how: "xio diagnose -- COMMAND, on a machine whose firmware leaves AER to the kernel";
  applies: known(device.corrected_errors);

  let uncorrected = (device.nonfatal_errors ?? 0) + (device.fatal_errors ?? 0);
      corrects_often =
        device.corrected_errors >= FEWEST_CORRECTED_ERRORS
        and rate(device.corrected_errors) >= CORRECTED_ERRORS_THAT_MATTER;
      // A port reports the errors that it receives, so either end of a disk's link may show them.
      in_use = count(disk in device.served with disk.in_use) > 0;
  in
  condition: uncorrected > 0 or corrects_often;
  confidence: 1;
  severity: if in_use then UNSIZED_SEVERITY else HARMLESS_SEVERITY;
  unsized: "a second run with the device in another slot";
  title: "{{ device }} had PCIe errors during the run";
  advice: """
    It corrected {{ device.corrected_errors }} errors
    {%- if uncorrected | number > 0 %}, and could not correct {{ uncorrected }}{% endif %}.
    Try: reseat the device, check its riser or cable, and see which errors they are:
      grep . /sys/bus/pci/devices/{{ device | shell }}/aer_dev_*
  """;

  test "a noisy link to a busy drive" {
    given device.corrected_errors = 500, run.duration = 10 s;
    given device.disks.reads = 1 M, device.disks.writes = 0;
    expect holds and level == "medium";
  }
  test "a device that the run does not use" {
    given device.corrected_errors = 0, device.fatal_errors = 1, run.duration = 10 s;
    expect holds and level == "low";
  }
  test "one stray error" { given device.corrected_errors = 1, run.duration = 0.5 s; expect passes; }
  test "counts over an unknown time" { given device.corrected_errors = 500; expect not checked; }
}
