//! The bytes between pyrity and the harness. Both compile this file.
//!
//! A request is a length of four bytes, flags, the time limit, the hangs so far, the base world, and
//! counted inputs, each of which starts with its own world.
//! The harness answers in lines of records: each input's answers, then its `END`.

#![allow(dead_code, reason = "each side reads what the other writes")]

pub mod flag {
    /// Start in a new process.
    pub const FRESH: u64 = 1;
    /// Report features, and seed hash maps alike in every process.
    pub const GUIDED: u64 = 2;
    pub const OPERANDS: u64 = 4;
    /// Give each input a process of its own, as its calls share the port's statics.
    pub const ISOLATED: u64 = 8;
    /// Follow iterators to their end.
    pub const LONG: u64 = 16;
    /// Report what is written to stderr.
    pub const STDERR: u64 = 32;
    /// Report known features too.
    pub const PATH: u64 = 64;
}

/// What a call is made on.
pub mod receiver {
    /// The instance of its sequence, which the first call makes.
    pub const SEQUENCE: u8 = 0;
    /// Nothing; an instance that it makes is kept for follow-ups.
    pub const NONE: u8 = 1;
    /// The result of the call whose place follows.
    pub const RESULT: u8 = 2;
    /// The same, but its argument for the parameter whose index follows too.
    pub const ARGUMENT: u8 = 3;
}

pub mod tag {
    pub const NONE: u8 = b'n';
    pub const TRUE: u8 = b't';
    pub const FALSE: u8 = b'f';
    pub const INT: u8 = b'i';
    /// An int beyond 64 bits, in decimal digits.
    pub const DIGITS: u8 = b'I';
    pub const FLOAT: u8 = b'd';
    pub const STR: u8 = b's';
    pub const BYTES: u8 = b'b';
    pub const LIST: u8 = b'[';
    pub const TUPLE: u8 = b'(';
    pub const SET: u8 = b'<';
    pub const DICT: u8 = b'{';
    /// A map that has no order.
    pub const HASHED: u8 = b'#';
    pub const ITER: u8 = b'*';
    pub const CUT: u8 = b'.';
    pub const SCALAR: u8 = b'$';
    pub const ARRAY: u8 = b'A';
    pub const MEMBER: u8 = b'm';
    pub const OBJECT: u8 = b'o';
    pub const NEW: u8 = b'+';
    /// A file object, a connection or a callable.
    pub const STAND_IN: u8 = b'@';
    pub const OPAQUE: u8 = b'?';
    /// An omitted argument whose default cannot be stored.
    pub const UNKNOWN: u8 = b'_';
}

/// How an array lies in memory.
pub mod layout {
    pub const ROWS: u8 = 0;
    pub const COLUMNS: u8 = 1;
    pub const STRIDED: u8 = 2;
    pub const REVERSED: u8 = 3;
}

pub mod record {
    pub const RETURNED: u8 = b'R';
    pub const ABSENT: u8 = b'A';
    pub const ERROR: u8 = b'E';
    pub const PANIC: u8 = b'P';
    pub const REFUSED: u8 = b'X';
    pub const SKIPPED: u8 = b'S';
    pub const CRASH: u8 = b'C';
    pub const TIMEOUT: u8 = b'T';
    /// The input crashed after others and not alone, so its answers do not hold.
    pub const UNSTABLE: u8 = b'U';
    /// The input took long to fail.
    pub const HANG: u8 = b'H';
    pub const END: u8 = b';';
}

const ESCAPE: u8 = 0xf5;

/// Any bytes as one line.
pub fn to_line(bytes: &[u8]) -> Vec<u8> {
    let mut line = Vec::with_capacity(bytes.len() + bytes.len() / 16 + 1);
    for &byte in bytes {
        match byte {
            b'\n' | ESCAPE => line.extend([ESCAPE, byte ^ 1]),
            _ => line.push(byte),
        }
    }
    line.push(b'\n');
    line
}

/// The bytes of a line that has lost its newline.
pub fn from_line(line: &[u8]) -> Vec<u8> {
    let mut parts = line.split(|&byte| byte == ESCAPE);
    let mut bytes = Vec::with_capacity(line.len());
    bytes.extend_from_slice(parts.next().unwrap_or_default());
    for (first, rest) in parts.filter_map(<[u8]>::split_first) {
        bytes.push(first ^ 1);
        bytes.extend_from_slice(rest);
    }
    bytes
}

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    pub fn number(&mut self, mut number: u64) -> &mut Self {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8)
    }

    pub fn signed(&mut self, number: i64) -> &mut Self {
        self.number((number << 1 ^ number >> 63) as u64)
    }

    pub fn count(&mut self, count: usize) -> &mut Self {
        self.number(count as u64)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.count(bytes.len()).0.extend_from_slice(bytes);
        self
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    pub fn maybe_text(&mut self, text: Option<&str>) -> &mut Self {
        match text {
            Some(text) => self.byte(1).text(text),
            None => self.byte(0),
        }
    }
}

/// Every read is `None` where the bytes do not hold what is asked for.
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn byte(&mut self) -> Option<u8> {
        let (first, rest) = self.0.split_first()?;
        self.0 = rest;
        Some(*first)
    }

    pub fn flag(&mut self) -> Option<bool> {
        Some(self.byte()? != 0)
    }

    pub fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f).checked_shl(shift)?;
            if byte < 0x80 {
                return Some(number);
            }
            shift += 7;
        }
    }

    pub fn signed(&mut self) -> Option<i64> {
        let number = self.number()?;
        Some((number >> 1) as i64 ^ -((number & 1) as i64))
    }

    pub fn count(&mut self) -> Option<usize> {
        self.number()?.try_into().ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.count()?;
        let (bytes, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(bytes)
    }

    pub fn text(&mut self) -> Option<String> {
        Some(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    /// A count, and that many items.
    pub fn many<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let count = self.count()?;
        let mut items = Vec::with_capacity(count.min(256));
        while items.len() < count {
            items.push(item(self)?);
        }
        Some(items)
    }

    /// A flag, and the item if it is set.
    pub fn maybe<T>(&mut self, item: impl FnOnce(&mut Self) -> Option<T>) -> Option<Option<T>> {
        if self.flag()? { item(self).map(Some) } else { Some(None) }
    }
}
