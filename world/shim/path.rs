//! The paths that a watched process names, made absolute without allocating.

use crate::kernel::{File, WORKING_FOLDER, read_link};

const LONGEST: usize = 4096;

pub struct Path {
    bytes: [u8; 2 * LONGEST],
    length: usize,
}

impl Path {
    /// What a descriptor of a process stands for, such as `/tmp/a.txt` or `pipe:[7]`.
    pub fn of_descriptor(process: u32, descriptor: i32) -> Option<Self> {
        let mut link = Self::in_proc(process);
        match u32::try_from(descriptor) {
            Ok(number) => link.push(b"/fd/").push_number(number),
            Err(_) => link.push(b"/cwd"),
        };
        let mut path = Self { bytes: [0; 2 * LONGEST], length: 0 };
        path.length = read_link(link.push(b"\0").as_bytes(), &mut path.bytes[..LONGEST])?;
        Some(path)
    }

    /// The path at an address of a process, from a folder's descriptor or else its working folder.
    pub fn in_memory(process: u32, folder: Option<i32>, address: usize) -> Option<Self> {
        let memory = File::open(Self::in_proc(process).push(b"/mem\0").as_bytes(), 0)?;
        let mut buffer = [0; LONGEST];
        // Reading a page at a time would mostly copy what follows the path.
        let mut length = memory.read_at(&mut buffer[..256], address)?;
        if !buffer.get(..length)?.contains(&0) {
            length = memory.read_at(&mut buffer, address)?;
        }
        let given = buffer.get(..length)?.split(|&byte| byte == 0).next()?;
        let mut path = match given.first()? {
            b'/' => Self { bytes: [0; 2 * LONGEST], length: 0 },
            _ => Self::of_descriptor(process, folder.unwrap_or(WORKING_FOLDER))?,
        };
        path.length -= usize::from(path.as_bytes() == b"/");
        for part in given.split(|&byte| byte == b'/') {
            match part {
                b"" | b"." => {}
                b".." => {
                    path.length = path.as_bytes().iter().rposition(|&it| it == b'/').unwrap_or(0);
                }
                _ => _ = path.push(b"/").push(part),
            }
        }
        Some(path)
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    pub fn new(start: &[u8]) -> Self {
        let mut path = Self { bytes: [0; 2 * LONGEST], length: 0 };
        path.push(start);
        path
    }

    pub fn in_proc(process: u32) -> Self {
        let mut path = Self::new(b"/proc/");
        path.push_number(process);
        path
    }

    pub fn push(&mut self, more: &[u8]) -> &mut Self {
        if let Some(room) = self.bytes.get_mut(self.length..self.length + more.len()) {
            room.copy_from_slice(more);
            self.length += more.len();
        }
        self
    }

    pub fn push_number(&mut self, number: u32) -> &mut Self {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push(&[b'0' + (number % 10) as u8])
    }
}

/// Whether `path` is the folder or lies in it.
pub fn is_within(path: &[u8], folder: &[u8]) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| matches!(rest.first(), None | Some(b'/')))
}
