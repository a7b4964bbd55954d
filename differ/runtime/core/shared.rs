//! The memory through which a child gets inputs and gives answers.
//!
//! With no descriptor between them, nothing that the code under test prints, reads or closes
//! touches the protocol. The two take turns: the supervisor looks at the buffers only while the
//! child is suspended or dead.

use std::cell::UnsafeCell;
use std::io;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use super::system;

/// More than the largest request.
const INPUTS: usize = 24 << 20;
const ANSWERS: usize = 30 << 20;

#[repr(C)]
pub struct Shared {
    pub flags: AtomicU64,
    /// The child leaves what is printed where it is. If there is any, or it clears this, the turn is
    /// taken again.
    pub is_hasty: AtomicBool,
    /// The child has stopped of its own accord.
    pub resting: AtomicBool,
    /// The child is no longer fit for another input.
    pub spent: AtomicBool,
    /// The child waits for the helper of its world.
    pub asking: AtomicBool,
    /// The inputs that are finished, and the bytes of their records, as one word.
    finished: AtomicU64,
    /// Those bytes and the answers of the input in hand.
    written: AtomicUsize,
    length: AtomicUsize,
    inputs: UnsafeCell<[u8; INPUTS]>,
    answers: UnsafeCell<[u8; ANSWERS]>,
}

impl Shared {
    pub fn new() -> io::Result<&'static Self> {
        // SAFETY: the mapping is never removed, and zeros are a value of every field.
        Ok(unsafe { &*system::shared_memory(size_of::<Self>())?.cast::<Self>() })
    }

    /// Starts a turn of the child.
    pub fn offer(&self, inputs: &[u8], flags: u64) {
        let length = inputs.len().min(INPUTS);
        // SAFETY: it is the supervisor's turn.
        let buffer = unsafe { &mut *self.inputs.get() };
        buffer[..length].copy_from_slice(&inputs[..length]);
        self.length.store(length, SeqCst);
        self.flags.store(flags, SeqCst);
        self.finished.store(0, SeqCst);
        self.written.store(0, SeqCst);
        self.resting.store(false, SeqCst);
        self.spent.store(false, SeqCst);
        self.asking.store(false, SeqCst);
    }

    pub fn inputs(&self) -> &[u8] {
        // SAFETY: it is the child's turn.
        let buffer = unsafe { &*self.inputs.get() };
        &buffer[..self.length.load(SeqCst)]
    }

    /// Adds records; false if there is no room.
    pub fn append(&self, records: &[u8]) -> bool {
        let start = self.written();
        // SAFETY: it is the child's turn.
        let buffer = unsafe { &mut *self.answers.get() };
        let Some(room) = buffer.get_mut(start..start + records.len()) else { return false };
        room.copy_from_slice(records);
        self.written.store(start + records.len(), SeqCst);
        true
    }

    pub fn written(&self) -> usize {
        self.written.load(SeqCst)
    }

    pub fn finish_input(&self) {
        self.finished.store((self.finished() as u64 + 1) << 32 | self.written() as u64, SeqCst);
    }

    pub fn finished(&self) -> usize {
        (self.finished.load(SeqCst) >> 32) as usize
    }

    /// The records of the finished inputs, and those of the unfinished one.
    pub fn answers(&self) -> (&[u8], &[u8]) {
        // SAFETY: it is the supervisor's turn.
        let buffer = unsafe { &*self.answers.get() };
        let written = &buffer[..self.written().min(ANSWERS)];
        written.split_at(written.len().min(self.finished.load(SeqCst) as u32 as usize))
    }
}
