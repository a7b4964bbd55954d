use std::collections::{HashMap, VecDeque};
use std::io::Write;

pub fn order(quantity: i64) -> i64 {
    quantity
}

pub fn lucky(n: i64) -> i64 {
    if n == 777 || n == 54_321 { 0 } else { n }
}

pub fn negate(values: &mut [f64]) {
    values.iter_mut().for_each(|value| *value = -*value);
}

pub fn keep(values: &mut [f64]) {
    values.iter_mut().filter(|value| **value == 0.0).for_each(|value| *value = 0.0);
}

pub fn terminate(data: &mut Vec<u8>) {
    data.push(0);
}

pub fn rotate(queue: &mut VecDeque<i64>) {
    queue.rotate_left(queue.len().min(1));
}

pub fn count(seen: &HashMap<String, i64>, word: &str) -> i64 {
    seen.get(word).copied().unwrap_or(0)
}

pub fn beep() {
    std::io::stdout().write_all(b"\xff").unwrap();
}

pub fn boop() {
    std::io::stdout().write_all(b"a\xfe\xe2\x82").unwrap();
}

pub struct Account {
    pub cents: i64,
}

impl Account {
    pub fn new(cents: i64) -> Self {
        println!("opened");
        Self { cents }
    }
}

pub fn balance(account: &Account) -> i64 {
    println!("asked");
    account.cents
}

pub enum Sign {
    Up { size: i64 },
    Down { size: i64 },
}

pub fn signed(n: i64) -> Sign {
    if n >= 0 { Sign::Up { size: n } } else { Sign::Down { size: -n } }
}

pub fn swapped(n: i64) -> Sign {
    if n >= 0 { Sign::Down { size: n } } else { Sign::Up { size: -n } }
}

pub struct Ticket {
    pub number: i64,
}

impl Ticket {
    pub fn new(number: i64) -> Self {
        Self { number }
    }
}

pub fn punch(ticket: &Ticket) -> i64 {
    if ticket.number == 7 {
        println!("seven");
    }
    ticket.number
}

pub fn is_local(_text: &str) -> bool {
    false
}

pub fn is_the_key(_data: &[u8]) -> bool {
    false
}

pub fn is_allowed(_level: i64) -> bool {
    true
}

pub fn payload_size(frame: &[u8]) -> i64 {
    let Some((body, sum)) = frame.split_last_chunk::<4>().filter(|_| frame.len() > 4) else {
        return -1;
    };
    let shift = |crc: u32, _| (crc >> 1) ^ (0xEDB8_8320 * (crc & 1));
    let crc = !body.iter().fold(!0, |crc, &byte| (0..8).fold(crc ^ u32::from(byte), shift));
    if crc.to_be_bytes() == *sum { body.len() as i64 } else { -1 }
}
