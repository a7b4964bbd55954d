//! The system calls that a native job may not make. They are those that Docker's profile refuses to a
//! process without capabilities, and they get the same errors.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

macro_rules! named {
    ($($call:ident)*) => { &[$((stringify!($call), libc::$call)),*] };
}

/// Each with the name of its constant.
pub const FORBIDDEN: &[(&str, libc::c_long)] = named! {
    SYS_acct SYS_add_key SYS_bpf SYS_chroot SYS_clock_settime SYS_delete_module SYS_fanotify_init
    SYS_finit_module SYS_fsconfig SYS_fsmount SYS_fsopen SYS_fspick SYS_init_module
    SYS_io_uring_enter SYS_io_uring_register SYS_io_uring_setup SYS_kcmp SYS_kexec_load SYS_keyctl
    SYS_mbind SYS_migrate_pages SYS_mount SYS_mount_setattr SYS_move_mount SYS_move_pages
    SYS_open_by_handle_at SYS_open_tree SYS_perf_event_open SYS_pidfd_getfd SYS_pivot_root
    SYS_process_vm_readv SYS_process_vm_writev SYS_ptrace SYS_quotactl SYS_reboot SYS_request_key
    SYS_set_mempolicy SYS_setdomainname SYS_sethostname SYS_setns SYS_settimeofday SYS_swapoff
    SYS_swapon SYS_syslog SYS_umount2 SYS_unshare SYS_userfaultfd SYS_vhangup
};

/// A network namespace does not confine every other family: `AF_VSOCK` reaches the hypervisor.
pub const FAMILIES: [i32; 4] = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// The filters to install, one for each error number.
pub fn filters(memory: u64) -> Result<Vec<BpfProgram>, BackendError> {
    let mut forbidden: Rules = FORBIDDEN.iter().map(|&(_, call)| (call, Vec::new())).collect();
    // Without a new user namespace, a job has no right to make any other.
    forbidden.insert(libc::SYS_clone, vec![SeccompRule::new(vec![has(0, libc::CLONE_NEWUSER)?])?]);
    let other_family = FAMILIES.map(|family| {
        SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, family as u64)
    });
    let other_family = SeccompRule::new(other_family.into_iter().collect::<Result<_, _>>()?)?;
    forbidden.insert(libc::SYS_socket, vec![other_family]);

    // Its flags lie behind a pointer, where a filter cannot look. libc falls back to `clone`.
    let absent = Rules::from([(libc::SYS_clone3, Vec::new())]);

    // RLIMIT_DATA does not count shared memory.
    let too_large = SeccompRule::new(vec![
        SeccompCondition::new(1, SeccompCmpArgLen::Qword, SeccompCmpOp::Gt, memory)?,
        has(3, libc::MAP_SHARED | libc::MAP_ANONYMOUS)?,
    ])?;
    let too_large = Rules::from([(libc::SYS_mmap, vec![too_large])]);

    Ok(vec![
        refuse(forbidden, libc::EPERM)?,
        refuse(absent, libc::ENOSYS)?,
        refuse(too_large, libc::ENOMEM)?,
        refuse_x32(),
    ])
}

fn has(argument: u8, flags: i32) -> Result<SeccompCondition, BackendError> {
    let flags = flags as u64;
    SeccompCondition::new(argument, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(flags), flags)
}

fn refuse(rules: Rules, errno: i32) -> Result<BpfProgram, BackendError> {
    let (action, arch) = (SeccompAction::Errno(errno as u32), std::env::consts::ARCH.try_into()?);
    SeccompFilter::new(rules, SeccompAction::Allow, action, arch)?.try_into()
}

/// On x86-64 every call has a second number, with bit 30 set, which a list of refusals would miss.
fn refuse_x32() -> BpfProgram {
    let instruction = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    vec![
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, 1, 1 << 30),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ]
}
