//! What differs between processors: where a core keeps each register, and which survive a call.

use object::elf;

/// DWARF numbers the general registers below this.
const GENERAL: usize = 32;

pub struct Machine {
    /// For each DWARF register, its place in the kernel's list.
    order: &'static [usize],
    pc: usize,
    /// The place of the thread pointer, where thread-local variables lie just below it.
    thread_pointer: Option<usize>,
    /// DWARF's number for the stack pointer.
    pub sp: u16,
    pub callee_saved: &'static [u16],
    /// The register in which a call leaves its return address, unless that is pushed.
    pub link: Option<u16>,
}

const X86_64: Machine = Machine {
    order: &[10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16],
    pc: 16,
    thread_pointer: Some(21),
    sp: 7,
    callee_saved: &[3, 6, 12, 13, 14, 15],
    link: None,
};

const AARCH64: Machine = Machine {
    order: &[
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
        25, 26, 27, 28, 29, 30, 31,
    ],
    pc: 32,
    thread_pointer: None,
    sp: 31,
    callee_saved: &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30],
    link: Some(30),
};

/// The registers of one frame, as far as they are known.
#[derive(Clone, Debug, Default)]
pub struct Registers {
    pub pc: u64,
    pub thread_pointer: Option<u64>,
    general: [Option<u64>; GENERAL],
}

impl Registers {
    pub fn get(&self, number: u16) -> Option<u64> {
        *self.general.get(usize::from(number))?
    }

    pub fn set(&mut self, number: u16, value: Option<u64>) {
        if let Some(register) = self.general.get_mut(usize::from(number)) {
            *register = value;
        }
    }
}

impl Machine {
    pub fn of(code: u16) -> Option<&'static Machine> {
        match code {
            elf::EM_X86_64 => Some(&X86_64),
            elf::EM_AARCH64 => Some(&AARCH64),
            _ => None,
        }
    }

    pub fn registers(&self, saved: &[u64]) -> Registers {
        let at = |place: usize| saved.get(place).copied();
        Registers {
            pc: at(self.pc).unwrap_or(0),
            thread_pointer: self.thread_pointer.and_then(at),
            general: std::array::from_fn(|number| at(*self.order.get(number)?)),
        }
    }

    /// What a caller can still count on of its callee's registers.
    pub fn preserved(&self, callee: &Registers) -> Registers {
        let mut caller = Registers { thread_pointer: callee.thread_pointer, ..Default::default() };
        for &number in self.callee_saved {
            caller.set(number, callee.get(number));
        }
        caller
    }
}
