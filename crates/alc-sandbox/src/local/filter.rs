//! The system calls that a child is denied, as seccomp programs.

use std::collections::BTreeMap;

use alc_ir::SandboxPolicy;
use seccompiler::SeccompCmpOp::{MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// Programs that are told that these do not exist use an older way.
const ABSENT: &[libc::c_long] = &[
    // A filter cannot read the flags of the first, nor see what the second does.
    libc::SYS_clone3,
    libc::SYS_io_uring_setup,
    // Memory that belongs to no process, and so would not be counted.
    libc::SYS_memfd_create,
    libc::SYS_memfd_secret,
    libc::SYS_msgget,
    libc::SYS_semget,
    libc::SYS_shmget,
    // The user's keys and the kernel's log, which no namespace hides.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    libc::SYS_syslog,
    // Common ways to attack the kernel.
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
];

/// On x86-64 each call has a second number, with this bit set.
const X32: i64 = 0x4000_0000;

/// A call with no rule is always denied.
type Denied = Vec<(libc::c_long, Vec<SeccompRule>)>;

fn argument(index: u8, test: SeccompCmpOp, value: i32) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value as u64)
}

fn compile(denied: Denied, errno: i32) -> Result<BpfProgram, BackendError> {
    let mut rules = BTreeMap::from_iter(denied);
    if cfg!(target_arch = "x86_64") {
        rules.extend(rules.clone().into_iter().map(|(call, rules)| (call | X32, rules)));
    }
    let (denial, machine) = (SeccompAction::Errno(errno as u32), std::env::consts::ARCH);
    SeccompFilter::new(rules, SeccompAction::Allow, denial, machine.try_into()?)?.try_into()
}

pub(super) fn programs(policy: SandboxPolicy) -> Result<[BpfProgram; 2], BackendError> {
    // In a user namespace of its own, a child would have every capability again.
    let new_user = MaskedEq(libc::CLONE_NEWUSER as u64);
    let new_user = vec![SeccompRule::new(vec![argument(0, new_user, libc::CLONE_NEWUSER)?])?];
    let mut refused = vec![(libc::SYS_clone, new_user.clone()), (libc::SYS_unshare, new_user)];
    if policy == SandboxPolicy::Strict {
        // One of a pair of datagram sockets can still send to a socket among the inputs.
        let of_type = |kind| SeccompRule::new(vec![argument(1, MaskedEq(0xf), kind)?]);
        let datagrams = vec![of_type(libc::SOCK_DGRAM)?, of_type(libc::SOCK_RAW)?];
        refused.extend([(libc::SYS_socket, Vec::new()), (libc::SYS_socketpair, datagrams)]);
    } else {
        // Other families, such as vsock, lead out of a network namespace.
        let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let other = families.map(|family| argument(0, Ne, family)).into_iter();
        refused.push((libc::SYS_socket, vec![SeccompRule::new(other.collect::<Result<_, _>>()?)?]));
    }
    let absent = ABSENT.iter().map(|call| (*call, Vec::new())).collect();
    Ok([compile(absent, libc::ENOSYS)?, compile(refused, libc::EPERM)?])
}
