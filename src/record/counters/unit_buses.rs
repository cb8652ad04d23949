//! Which root bus each I/O unit serves, on the CPUs for which the kernel does not say.

use std::collections::HashMap;

use crate::lang::counters::{Platform, StackLayout};
use crate::linux::sysfs::Sysfs;

/// Each of the function's blocks of bus numbers has a byte for this many stacks.
const STACKS_IN_A_BLOCK: usize = 16;

/// By the socket and the unit's number, a bus such as `0000:3a`.
#[derive(Default)]
pub struct UnitBuses(HashMap<(String, u32), String>);

impl UnitBuses {
    /// It is empty without root, and for a die that no layout describes.
    pub fn read(platform: &Platform, sysfs: &Sysfs) -> Self {
        let mut buses = Self::default();
        let Some(stacks) = &platform.io_stacks else { return buses };
        let Some(layout) = stacks.layouts.iter().find(|layout| fits(layout, sysfs)) else {
            return buses;
        };
        for function in sysfs.intel_functions(stacks.device) {
            let Some(socket) = function.first_cpu.and_then(|cpu| sysfs.socket_of(cpu)) else {
                continue;
            };
            let valid_stacks = register(&function.space, stacks.valid).unwrap_or(0);
            for (&stack, &unit) in &layout.units {
                let is_valid =
                    valid_stacks.checked_shr(stack.into()).is_some_and(|bits| bits & 1 == 1);
                let stack = usize::from(stack);
                let block = stacks.buses.get(stack / STACKS_IN_A_BLOCK).filter(|_| is_valid);
                let offset = block.map(|&block| usize::from(block) + stack % STACKS_IN_A_BLOCK);
                if let Some(bus) = offset.and_then(|offset| function.space.get(offset)) {
                    let bus = format!("{:04x}:{bus:02x}", function.address.domain);
                    buses.0.insert((socket.clone(), unit), bus);
                }
            }
        }
        buses
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, socket: &str, unit: u32) -> Option<&str> {
        self.0.get(&(socket.to_owned(), unit)).map(String::as_str)
    }
}

fn fits(layout: &StackLayout, sysfs: &Sysfs) -> bool {
    let Some(die) = &layout.die else { return true };
    let function = sysfs.intel_functions(die.device).into_iter().next();
    let value = function.and_then(|function| register(&function.space, die.register));
    value.is_some_and(|value| value & die.mask == die.value)
}

fn register(space: &[u8], offset: u16) -> Option<u32> {
    Some(u32::from_le_bytes(*space.get(offset.into()..)?.first_chunk()?))
}
