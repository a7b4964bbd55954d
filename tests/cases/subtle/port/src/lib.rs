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
