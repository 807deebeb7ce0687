//! What a sandbox tells the process that started it: one record, over a pipe.

use std::os::fd::BorrowedFd;

use alc_ports::{Exit, Limit};

const LIMITS: [Limit; 3] = [Limit::Memory, Limit::CpuTime, Limit::Processes];

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Namespaces,
    Root,
    Proc,
    Loopback,
    Limits,
    Privileges,
    Start,
}

impl Stage {
    const ALL: [Stage; 7] = {
        use Stage::*;
        [Namespaces, Root, Proc, Loopback, Limits, Privileges, Start]
    };
}

#[derive(Clone, Copy)]
pub(super) enum Report {
    Ended(Exit),
    Exceeded(Limit),
    FailedAt(Stage),
    /// The index of a step of the layout.
    FailedStep(usize),
}

impl Report {
    pub(super) fn send(self, pipe: BorrowedFd<'_>) {
        let (kind, value) = match self {
            Report::Ended(Exit::Code(code)) => (0, code),
            Report::Ended(Exit::Signal(signal)) => (1, signal),
            Report::Exceeded(limit) => {
                (2, LIMITS.iter().take_while(|known| **known != limit).count() as i32)
            }
            Report::FailedAt(stage) => (3, stage as i32),
            Report::FailedStep(index) => (4, index as i32),
        };
        let [a, b, c, d] = value.to_ne_bytes();
        rustix::io::write(pipe, &[kind, a, b, c, d]).ok();
    }

    /// It does not wait: the sender has ended.
    pub(super) fn receive(pipe: BorrowedFd<'_>) -> Option<Report> {
        let mut record = [0; 5];
        rustix::io::read(pipe, &mut record).ok().filter(|read| *read == 5)?;
        let [kind, value @ ..] = record;
        let value = i32::from_ne_bytes(value);
        Some(match kind {
            0 => Report::Ended(Exit::Code(value)),
            1 => Report::Ended(Exit::Signal(value)),
            2 => Report::Exceeded(*LIMITS.get(value as usize)?),
            3 => Report::FailedAt(*Stage::ALL.get(value as usize)?),
            _ => Report::FailedStep(value as usize),
        })
    }
}
