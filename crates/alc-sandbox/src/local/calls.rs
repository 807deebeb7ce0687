//! The system calls for which rustix has no safe form. None allocates or takes a lock.
#![allow(unsafe_code)]

use std::mem::zeroed;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};

use rustix::io::{Errno, Result};
use rustix::process::Pid;

fn checked(result: impl Into<i64>) -> Result<i64> {
    match result.into() {
        -1 => Err(Errno::from_io_error(&std::io::Error::last_os_error()).unwrap_or(Errno::IO)),
        value => Ok(value),
    }
}

/// Has `enter` run between the fork and the exec. It must neither allocate nor take a lock.
pub(super) fn before_exec(
    command: &mut tokio::process::Command,
    enter: impl FnMut() -> std::io::Result<()> + Send + Sync + 'static,
) {
    // SAFETY: the one caller passes `enter::enter`, which keeps to that.
    unsafe { command.pre_exec(enter) };
}

pub(super) fn unshare(namespaces: i32) -> Result<()> {
    // SAFETY: it takes no pointer, and the caller has one thread.
    checked(unsafe { libc::unshare(namespaces) }).map(drop)
}

/// Gives `None` in the child.
pub(super) fn fork() -> Result<Option<Pid>> {
    // SAFETY: the caller is itself a fresh fork, with one thread.
    checked(unsafe { libc::fork() }).map(|id| Pid::from_raw(id as i32))
}

pub(super) fn exit() -> ! {
    // SAFETY: it runs none of the handlers that belong to the process that was forked.
    unsafe { libc::_exit(0) }
}

/// While they are blocked, no handler of the process that was forked can run.
pub(super) fn block_signals(all: bool) -> Result<()> {
    // SAFETY: the set is plain data, and outlives the calls.
    checked(unsafe {
        let mut set = zeroed();
        if all {
            libc::sigfillset(&mut set);
        }
        libc::sigprocmask(libc::SIG_SETMASK, &set, std::ptr::null_mut())
    })
    .map(drop)
}

/// It is readable once a child has ended.
pub(super) fn child_signals() -> Result<OwnedFd> {
    // SAFETY: the set is plain data, and the descriptor is new.
    unsafe {
        let mut set = zeroed();
        libc::sigaddset(&mut set, libc::SIGCHLD);
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        let fd = checked(libc::signalfd(-1, &set, libc::SFD_CLOEXEC | libc::SFD_NONBLOCK))?;
        Ok(OwnedFd::from_raw_fd(fd as RawFd))
    }
}

fn close_range(first: RawFd, last: RawFd, flags: u32) -> Result<()> {
    // SAFETY: the callers never again use, or drop, what they close.
    checked(unsafe { libc::syscall(libc::SYS_close_range, first, last, flags) }).map(drop)
}

/// For a process that ends by [`exit`].
pub(super) fn close_all_but<const N: usize>(kept: [BorrowedFd<'_>; N]) {
    let (mut kept, mut first) = (kept.map(|fd| fd.as_raw_fd()), 0);
    kept.sort_unstable();
    for fd in kept.into_iter().chain([RawFd::MAX]) {
        if first < fd {
            close_range(first, fd - 1, 0).ok();
        }
        first = fd.saturating_add(1);
    }
}

pub(super) fn close_all_but_streams_on_exec() -> Result<()> {
    close_range(3, RawFd::MAX, libc::CLOSE_RANGE_CLOEXEC)
}

pub(super) fn restrict_mount(mount: BorrowedFd<'_>, attributes: u64, deep: bool) -> Result<()> {
    let change =
        libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = libc::AT_EMPTY_PATH | if deep { libc::AT_RECURSIVE } else { 0 };
    let (fd, size) = (mount.as_raw_fd(), size_of_val(&change));
    // SAFETY: both pointers outlive the call, which only reads them.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, fd, c"".as_ptr(), flags, &raw const change, size)
    })
    .map(drop)
}

pub(super) fn raise_loopback() -> Result<()> {
    // SAFETY: the request is plain data, and the descriptor is new.
    unsafe {
        let socket = checked(libc::socket(libc::AF_INET, libc::SOCK_DGRAM, 0))?;
        let socket = OwnedFd::from_raw_fd(socket as RawFd);
        let mut request: libc::ifreq = zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)).map(drop)
    }
}
