//! The system calls that a native job may not make. They are those that Docker's profile refuses to a
//! process without capabilities, and they get the same errors.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule, sock_filter,
};

const FORBIDDEN: &[libc::c_long] = &[
    libc::SYS_acct,
    libc::SYS_add_key,
    libc::SYS_bpf,
    libc::SYS_chroot,
    libc::SYS_clock_settime,
    libc::SYS_delete_module,
    libc::SYS_fanotify_init,
    libc::SYS_finit_module,
    libc::SYS_fsconfig,
    libc::SYS_fsmount,
    libc::SYS_fsopen,
    libc::SYS_fspick,
    libc::SYS_init_module,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_io_uring_setup,
    libc::SYS_kcmp,
    libc::SYS_kexec_load,
    libc::SYS_keyctl,
    libc::SYS_mbind,
    libc::SYS_migrate_pages,
    libc::SYS_mount,
    libc::SYS_mount_setattr,
    libc::SYS_move_mount,
    libc::SYS_move_pages,
    libc::SYS_open_by_handle_at,
    libc::SYS_open_tree,
    libc::SYS_perf_event_open,
    libc::SYS_pidfd_getfd,
    libc::SYS_pivot_root,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_ptrace,
    libc::SYS_quotactl,
    libc::SYS_reboot,
    libc::SYS_request_key,
    libc::SYS_set_mempolicy,
    libc::SYS_setdomainname,
    libc::SYS_sethostname,
    libc::SYS_setns,
    libc::SYS_settimeofday,
    libc::SYS_swapoff,
    libc::SYS_swapon,
    libc::SYS_syslog,
    libc::SYS_umount2,
    libc::SYS_unshare,
    libc::SYS_userfaultfd,
    libc::SYS_vhangup,
];

/// A network namespace does not confine every other family: `AF_VSOCK` reaches the hypervisor.
const FAMILIES: [i32; 4] = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];

type Rules = BTreeMap<i64, Vec<SeccompRule>>;

/// The filters to install, one for each error number.
pub fn filters(memory: u64) -> Result<Vec<BpfProgram>, BackendError> {
    let mut forbidden: Rules = FORBIDDEN.iter().map(|&call| (call, Vec::new())).collect();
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
