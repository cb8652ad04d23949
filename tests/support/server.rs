//! The /proc and /sys of a two-socket Xeon with an NVMe drive on socket 0. The formats are those of
//! Linux's arch/x86/events/intel/uncore_snbep.c.

// Each suite uses its own part of this.
#![allow(dead_code)]

use std::fs;
use std::path::Path;

/// perfmon's name for each, and its model number.
pub const GENERATIONS: [(&str, u32); 7] = [
    ("SKX", 0x55),
    ("CLX", 0x55),
    ("ICX", 0x6a),
    ("SPR", 0x8f),
    ("EMR", 0xcf),
    ("GNR", 0xad),
    ("SRF", 0xaf),
];
/// A unit's `type` is its family's, plus its number.
pub const IIO: u32 = 1000;
pub const CHA: u32 = 2000;
pub const IMC: u32 = 3000;
pub const UPI: u32 = 4000;
pub const CORE: u32 = 5000;
pub const IRP: u32 = 6000;
pub const UNITS: u32 = 4;
/// The I/O unit that the drive hangs off, on its part 1.
pub const DRIVES_UNIT: u32 = 2;
pub const DRIVE: &str = "0000:3b:00.0";

pub fn build(root: &Path, model: u32) {
    let write = |path: &str, text: &str| {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("{text}\n")).unwrap();
    };
    write(
        "proc/cpuinfo",
        &format!("vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: {model}\nflags\t\t: fpu"),
    );
    for cpu in 0..4 {
        write(
            &format!("sys/devices/system/cpu/cpu{cpu}/topology/physical_package_id"),
            &(cpu / 2).to_string(),
        );
    }
    ["online", "possible", "present"]
        .iter()
        .for_each(|file| write(&format!("sys/devices/system/cpu/{file}"), "0-3"));

    let (iio, cha) = match model {
        0x55 => ("ch_mask=config:36-43 fc_mask=config:44-46", "filter_opc0=config1:41-50"),
        0x6a => ("ch_mask=config:36-47 fc_mask=config:48-50", "umask=config:8-15,32-57"),
        _ => ("ch_mask=config:36-47 fc_mask=config:48-50", "umask=config:8-15,32-63"),
    };
    let pmu = |name: &str, kind: u32, formats: &str| {
        let folder = format!("sys/bus/event_source/devices/{name}");
        write(&format!("{folder}/type"), &kind.to_string());
        for format in
            "event=config:0-7 umask=config:8-15".split(' ').chain(formats.split_whitespace())
        {
            let (term, bits) = format.split_once('=').unwrap();
            write(&format!("{folder}/format/{term}"), bits);
        }
        if kind != CORE {
            write(&format!("{folder}/cpumask"), "0,2");
        }
    };
    pmu("cpu", CORE, "cmask=config:24-31");
    pmu("uncore_iio_free_running_0", 999, "");
    for unit in 0..UNITS {
        for (family, kind, formats) in [
            ("iio", IIO, iio),
            ("cha", CHA, cha),
            ("imc", IMC, ""),
            ("upi", UPI, ""),
            ("irp", IRP, ""),
        ] {
            pmu(&format!("uncore_{family}_{unit}"), kind + unit, formats);
        }
    }
    // Later kernels do not say which bus a unit serves.
    if model <= 0x6a {
        write(&format!("sys/bus/event_source/devices/uncore_iio_{DRIVES_UNIT}/die0"), "0000:3a");
    }

    if model <= 0x6a {
        write("sys/bus/event_source/devices/uncore_iio_0/die0", "0000:00");
        write("sys/devices/pci0000:00/0000:00:1c.0/0000:01:00.0/class", "0x030000");
    }

    let port = format!("0000:3a:0{}.0", port_number(model));
    fs::create_dir_all(root.join("sys/bus/pci/devices")).unwrap();
    for (path, class) in [(port.clone(), "0x060400"), (format!("{port}/{DRIVE}"), "0x010802")] {
        let folder = format!("sys/devices/pci0000:3a/{path}");
        for (file, text) in [
            ("class", class),
            ("numa_node", "0"),
            ("current_link_speed", "16.0 GT/s PCIe"),
            ("max_link_speed", "16.0 GT/s PCIe"),
            ("current_link_width", "4"),
            ("max_link_width", "4"),
        ] {
            write(&format!("{folder}/{file}"), text);
        }
        std::os::unix::fs::symlink(
            root.join(folder),
            root.join("sys/bus/pci/devices").join(path.rsplit('/').next().unwrap()),
        )
        .unwrap();
    }
}

/// The device number of the root port on an I/O unit's part 1.
fn port_number(model: u32) -> u32 {
    match model {
        0x55 => 1,
        0x8f | 0xcf => 2,
        _ => 3,
    }
}

/// Adds what root can read from Sapphire Rapids on: the function that lists each stack's bus. It
/// gives the drive's bus to `stack`. The offsets and the die's type are those in Intel's PCM.
pub fn add_stack_list(root: &Path, stack: usize) {
    let mut stacks = vec![0_u8; 4096];
    stacks[0x1a0] = 1 << stack;
    stacks[0x190 + stack] = 0x3a;
    let mut extreme_core_count = vec![0_u8; 4096];
    extreme_core_count[0x94] = 0b11 << 6;
    for (address, device, space) in
        [("0000:6a:03.0", "0x09a6", stacks), ("0000:7f:1e.3", "0x325b", extreme_core_count)]
    {
        let folder = root.join("sys/bus/pci/devices").join(address);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("config"), space).unwrap();
        for (file, text) in [("vendor", "0x8086"), ("device", device), ("local_cpulist", "0-1")] {
            fs::write(folder.join(file), format!("{text}\n")).unwrap();
        }
    }
}
