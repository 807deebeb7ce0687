//! The sandbox's first process, which adds up what all the others use. It may not allocate.
//!
//! A resource limit binds each process alone, and does not say that it was reached. A control
//! group would do both, but few users may make one.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use alc_ir::SandboxLimits;
use alc_ports::{Exit, Limit};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{self, Mode, OFlags, RawDir};
use rustix::io::{Errno, Result};
use rustix::process::{Pid, WaitOptions, wait};

use super::report::Report;

const INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };
/// Long enough for a child that borrows its parent's memory to start its own program.
const SECOND_LOOK: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
/// `/proc` counts time in these on every machine that the filter supports.
const TICKS_A_SECOND: u64 = 100;
const FORKED_WITHOUT_EXEC: u64 = 0x40;

/// A file of `/proc`, and those of its lines that count. Mapped files do not.
type Measure = (&'static CStr, [&'static [u8]; 3]);
/// It counts a page once for each process that shares it.
const QUICK: Measure = (c"status", [b"RssAnon:", b"RssShmem:", b"VmSwap:"]);
const EXACT: Measure = (c"smaps_rollup", [b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:"]);

pub(super) struct Watch<'a> {
    pub program: Pid,
    pub limits: SandboxLimits,
    pub report: BorrowedFd<'a>,
    pub processes: BorrowedFd<'a>,
    pub scratch: BorrowedFd<'a>,
    pub signals: BorrowedFd<'a>,
}

#[derive(Default)]
struct Usage {
    threads: u64,
    ticks: u64,
    kilobytes: u64,
}

impl Watch<'_> {
    /// It returns when the sandbox is to end, which it is as soon as it cannot be watched.
    pub(super) fn run(&self) {
        if let Ok(report) = self.verdict() {
            report.send(self.report);
        }
    }

    fn verdict(&self) -> Result<Report> {
        loop {
            let mut events = [
                PollFd::new(&self.signals, PollFlags::IN),
                PollFd::new(&self.report, PollFlags::empty()),
            ];
            poll(&mut events, Some(&INTERVAL))?;
            // Nobody holds the other end, so the run is over, even if it was killed.
            if !events[1].revents().is_empty() {
                return Err(Errno::PIPE);
            }
            rustix::io::read(self.signals, &mut [0; 128]).ok();
            // Before they are reaped, so that a program which gave up on a fork still counts.
            if let Some(limit) = self.exceeded()? {
                return Ok(Report::Exceeded(limit));
            }
            while let Ok(Some((id, status))) = wait(WaitOptions::NOHANG) {
                if id == self.program {
                    let signal = status.terminating_signal().map(Exit::Signal);
                    let code = Exit::Code(status.exit_status().unwrap_or(-1));
                    return Ok(Report::Ended(signal.unwrap_or(code)));
                }
            }
        }
    }

    fn exceeded(&self) -> Result<Option<Limit>> {
        let (usage, limits) = (self.usage(QUICK)?, self.limits);
        let is_large = |usage: &Usage| usage.kilobytes > u64::from(limits.memory_mb) << 10;
        if usage.threads > limits.processes.into() {
            return Ok(Some(Limit::Processes));
        } else if usage.ticks > u64::from(limits.cpu_seconds) * TICKS_A_SECOND {
            return Ok(Some(Limit::CpuTime));
        } else if is_large(&usage) {
            poll(&mut [], Some(&SECOND_LOOK))?;
            return Ok(is_large(&self.usage(EXACT)?).then_some(Limit::Memory));
        }
        Ok(None)
    }

    fn usage(&self, measure: Measure) -> Result<Usage> {
        let scratch = fs::fstatvfs(self.scratch)?;
        let kilobytes = ((scratch.f_blocks - scratch.f_bfree) * scratch.f_frsize) >> 10;
        let mut usage = Usage { kilobytes, ..Usage::default() };
        each_process(self.processes, c".", |id, process| {
            let mut buffer = [0; 1024];
            let stat = read(process, c"stat", &mut buffer)?;
            // The second field is a name, which may hold anything.
            let fields = stat.rsplit(|byte| *byte == b')').next().unwrap_or_default();
            let field = |n: usize| fields.split(|byte| *byte == b' ').nth(n - 2).map_or(0, number);
            usage.ticks += field(16) + field(17);
            let is_still_ours =
                id == self.program.as_raw_pid() as u64 && field(9) & FORKED_WITHOUT_EXEC != 0;
            if id != 1 && !is_still_ours {
                usage.ticks += field(14) + field(15);
                usage.threads += field(20).max(1);
                usage.kilobytes += memory(process, measure)?;
            }
            Ok(())
        })?;
        Ok(usage)
    }
}

fn memory(process: BorrowedFd<'_>, measure: Measure) -> Result<u64> {
    let of = |task: BorrowedFd<'_>, (file, names): Measure| -> Result<u64> {
        let mut buffer = [0; 16 << 10];
        let lines = read(task, file, &mut buffer)?.split(|byte| *byte == b'\n');
        Ok(lines.filter(|line| names.iter().any(|name| line.starts_with(name))).map(number).sum())
    };
    let mut found = of(process, measure).or_else(|_| of(process, QUICK))?;
    if found == 0 {
        // The first thread has ended, and the others may hold the memory.
        each_process(process, c"task", |_, task| {
            found = found.max(of(task, QUICK)?);
            Ok(())
        })?;
    }
    Ok(found)
}

/// One that ends meanwhile is passed over.
fn each_process(
    parent: BorrowedFd<'_>,
    folder: &CStr,
    mut visit: impl FnMut(u64, BorrowedFd<'_>) -> Result<()>,
) -> Result<()> {
    let (folder, mut buffer) = (open(parent, folder)?, [MaybeUninit::uninit(); 4096]);
    let mut entries = RawDir::new(&folder, &mut buffer);
    while let Some(entry) = entries.next().transpose()? {
        let name = entry.file_name();
        if name.to_bytes().iter().all(u8::is_ascii_digit) {
            let process = open(folder.as_fd(), name);
            match process.and_then(|process| visit(number(name.to_bytes()), process.as_fd())) {
                Ok(()) | Err(Errno::NOENT | Errno::SRCH) => {}
                Err(errno) => return Err(errno),
            }
        }
    }
    Ok(())
}

fn open(folder: BorrowedFd<'_>, name: &CStr) -> Result<OwnedFd> {
    fs::openat(folder, name, OFlags::RDONLY, Mode::empty())
}

fn read<'a>(folder: BorrowedFd<'_>, name: &CStr, buffer: &'a mut [u8]) -> Result<&'a [u8]> {
    let length = rustix::io::read(open(folder, name)?, &mut *buffer)?;
    Ok(&buffer[..length])
}

/// The digits in it.
fn number(text: &[u8]) -> u64 {
    let digits = text.iter().filter(|byte| byte.is_ascii_digit());
    digits.fold(0, |sum: u64, digit| sum.saturating_mul(10).saturating_add((digit - b'0').into()))
}
