//! Block devices' names, in the spellings that tools use.

/// The disk that a partition or an NVMe path belongs to: `sda` for `sda2`, `dev8-0` for `dev8-2`, and `nvme0n1` for `nvme0n1p2` or `nvme0c0n1`.
pub fn whole_disk(name: &str) -> Option<String> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let number: u32 = name[stem.len()..].parse().ok()?;
    let ends_in_digit = |text: &&str| text.ends_with(|c: char| c.is_ascii_digit());
    if let Some(disk) = stem.strip_suffix('p').filter(ends_in_digit) {
        Some(disk.into())
    } else if let Some((controller, _)) = stem.split_once('c').filter(|_| name.starts_with("nvme"))
    {
        Some(format!("{controller}n{number}"))
    } else if stem == "dev8-" {
        (!number.is_multiple_of(16)).then(|| format!("{stem}{}", number / 16 * 16))
    } else {
        ["sd", "vd", "xvd", "hd"].iter().any(|start| stem.starts_with(start)).then(|| stem.into())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn partitions_and_paths() {
        let parts = ["sda2", "xvdb1", "nvme0n1p2", "nvme3c3n1", "mmcblk0p1", "dev8-18"];
        let wholes = ["sda", "xvdb", "nvme0n1", "nvme3n1", "mmcblk0", "dev8-16"];
        assert_eq!(parts.map(|name| super::whole_disk(name).unwrap()), wholes);
        assert!(
            wholes
                .iter()
                .chain(&["loop0", "dm-1", "md0"])
                .all(|name| super::whole_disk(name).is_none())
        );
    }
}
