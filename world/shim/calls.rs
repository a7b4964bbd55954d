//! The system calls that are watched, and the filter that hands them to the listener.

use crate::kernel::number;
use crate::record::{event, look};

/// What a system call means.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// It looks at a path in this way. With `true`, a folder's descriptor comes before the path.
    Looks(u8, bool),
    /// It opens a path, whose flags follow it.
    Opens(bool),
    /// It makes, changes or removes a path.
    Changes(bool),
    /// It lists the folder of the descriptor that is its first argument.
    Lists,
    /// It changes the file of the descriptor that is the argument with this index.
    WritesTo(usize),
    /// It runs the program at a path.
    Executes(bool),
    /// It is this event, whatever its arguments.
    Is(u32),
}

/// The calls of one number that need not be seen, by the low half of one argument.
#[derive(Clone, Copy)]
enum Unless {
    Never,
    Equals(u32, u32),
    Differs(u32, u32),
    HasBit(u32, u32),
    LacksBit(u32, u32),
}

use Meaning::{Changes, Executes, Is, Lists, Looks, Opens, WritesTo};
use Unless::{Differs, Equals, HasBit, LacksBit, Never};

const EMPTY_PATH: u32 = 0x1000;
const CLONE_THREAD: u32 = 0x1_0000;
/// The bit that datagram and raw sockets have in their type.
const DATAGRAMS: u32 = 2;
/// A spare argument of `connect`, by which the shim says that the world is at the other end.
pub const TO_THE_WORLD: u32 = 0x7079_7269;

const STDOUT: Unless = Equals(0, 1);

/// Each with its number on x86-64 and on AArch64, which lacks the oldest ones.
#[rustfmt::skip]
const WATCHED: &[(u32, Option<u32>, Meaning, Unless)] = &[
    (1, Some(64), WritesTo(0), STDOUT),                               // write
    (0, Some(63), Is(event::STDIN), Differs(0, 0)),                   // read
    (257, Some(56), Opens(true), Never),                              // openat
    (262, Some(79), Looks(look::PROBED, true), HasBit(3, EMPTY_PATH)), // newfstatat
    (332, Some(291), Looks(look::PROBED, true), HasBit(2, EMPTY_PATH)), // statx
    (2, None, Opens(false), Never),                                   // open
    (437, Some(437), Looks(look::READ, true), Never),                 // openat2
    (4, None, Looks(look::PROBED, false), Never),                     // stat
    (6, None, Looks(look::PROBED, false), Never),                     // lstat
    (21, None, Looks(look::PROBED, false), Never),                    // access
    (269, Some(48), Looks(look::PROBED, true), Never),                // faccessat
    (439, Some(439), Looks(look::PROBED, true), Never),               // faccessat2
    (89, None, Looks(look::PROBED, false), Never),                    // readlink
    (267, Some(78), Looks(look::PROBED, true), Never),                // readlinkat
    (217, Some(61), Lists, Never),                                    // getdents64
    (19, Some(65), Is(event::STDIN), Differs(0, 0)),                  // readv
    (18, Some(68), WritesTo(0), STDOUT),                              // pwrite64
    (20, Some(66), WritesTo(0), STDOUT),                              // writev
    (296, Some(70), WritesTo(0), STDOUT),                             // pwritev
    (328, Some(287), WritesTo(0), STDOUT),                            // pwritev2
    (40, Some(71), WritesTo(0), STDOUT),                              // sendfile
    (326, Some(285), WritesTo(2), Never),                             // copy_file_range
    (77, Some(46), WritesTo(0), STDOUT),                              // ftruncate
    (285, Some(47), WritesTo(0), Never),                              // fallocate
    (91, Some(52), WritesTo(0), Never),                               // fchmod
    (85, None, Changes(false), Never),                                // creat
    (76, Some(45), Changes(false), Never),                            // truncate
    (82, None, Changes(false), Never),                                // rename
    (264, Some(38), Changes(true), Never),                            // renameat
    (316, Some(276), Changes(true), Never),                           // renameat2
    (83, None, Changes(false), Never),                                // mkdir
    (258, Some(34), Changes(true), Never),                            // mkdirat
    (84, None, Changes(false), Never),                                // rmdir
    (87, None, Changes(false), Never),                                // unlink
    (263, Some(35), Changes(true), Never),                            // unlinkat
    (90, None, Changes(false), Never),                                // chmod
    (268, Some(53), Changes(true), Never),                            // fchmodat
    (92, None, Changes(false), Never),                                // chown
    (260, Some(54), Changes(true), Never),                            // fchownat
    (86, None, Is(event::WROTE), Never),                              // link
    (265, Some(37), Is(event::WROTE), Never),                         // linkat
    (88, None, Is(event::WROTE), Never),                              // symlink
    (266, Some(36), Is(event::WROTE), Never),                         // symlinkat
    (259, Some(33), Is(event::WROTE), Never),                         // mknodat
    (280, Some(88), Is(event::WROTE), Never),                         // utimensat
    (188, Some(5), Is(event::WROTE), Never),                          // setxattr
    (26, Some(227), Is(event::WROTE), Never),                         // msync
    (56, Some(220), Is(event::PROCESS), HasBit(0, CLONE_THREAD)),     // clone
    (57, None, Is(event::PROCESS), Never),                            // fork
    (58, None, Is(event::PROCESS), Never),                            // vfork
    (59, Some(221), Executes(false), Never),                          // execve
    (322, Some(281), Executes(true), Never),                          // execveat
    // A stream socket does nothing until it is connected or bound.
    (41, Some(198), Is(event::SOCKET), LacksBit(1, DATAGRAMS)),       // socket
    (42, Some(203), Is(event::SOCKET), Equals(3, TO_THE_WORLD)),      // connect
    (49, Some(200), Is(event::SOCKET), Never),                        // bind
    (44, Some(206), Is(event::SOCKET), Equals(5, 0)),                 // sendto, with an address
    // A worker wakes its supervisor, which is process 1.
    (62, Some(129), Is(event::SIGNAL), Equals(0, 1)),                 // kill
    (80, Some(49), Is(event::SETTINGS), Never),                       // chdir
    (81, Some(50), Is(event::SETTINGS), Never),                       // fchdir
];

fn watched() -> impl Iterator<Item = (u32, Meaning, Unless)> {
    WATCHED.iter().filter_map(|&(x86, arm, meaning, unless)| {
        Some((if cfg!(target_arch = "x86_64") { x86 } else { arm? }, meaning, unless))
    })
}

pub fn meaning(call: u32) -> Option<Meaning> {
    watched().find(|(number, ..)| *number == call).map(|(_, meaning, _)| meaning)
}

/// An instruction of classic BPF: its code, how far it jumps if true and if false, and a constant.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Instruction(u16, u8, u8, u32);

pub const MOST_INSTRUCTIONS: usize = 5 * WATCHED.len() + 5;

/// The filter, and how many instructions it has.
pub fn filter() -> ([Instruction; MOST_INSTRUCTIONS], usize) {
    const LOAD: u16 = 0x20;
    const IF_EQUAL: u16 = 0x15;
    const IF_ANY_BIT: u16 = 0x45;
    const ALLOW: Instruction = Instruction(0x06, 0, 0, 0x7fff_0000);
    const NOTIFY: Instruction = Instruction(0x06, 0, 0, 0x7fc0_0000);
    let load = |offset| Instruction(LOAD, 0, 0, offset);

    let (mut program, mut length) = ([ALLOW; MOST_INSTRUCTIONS], 0);
    let mut add = |instructions: &[Instruction]| {
        program.iter_mut().skip(length).zip(instructions).for_each(|(slot, one)| *slot = *one);
        length += instructions.len();
    };
    add(&[load(4), Instruction(IF_EQUAL, 1, 0, number::AUDIT_ARCH), ALLOW, load(0)]);
    for (number, _, unless) in watched() {
        let (argument, test) = match unless {
            Never => {
                add(&[Instruction(IF_EQUAL, 0, 1, number), NOTIFY]);
                continue;
            }
            Equals(argument, value) => (argument, Instruction(IF_EQUAL, 0, 1, value)),
            Differs(argument, value) => (argument, Instruction(IF_EQUAL, 1, 0, value)),
            HasBit(argument, bit) => (argument, Instruction(IF_ANY_BIT, 0, 1, bit)),
            LacksBit(argument, bit) => (argument, Instruction(IF_ANY_BIT, 1, 0, bit)),
        };
        add(&[Instruction(IF_EQUAL, 0, 4, number), load(16 + 8 * argument), test, ALLOW, NOTIFY]);
    }
    add(&[ALLOW]);
    (program, length)
}
