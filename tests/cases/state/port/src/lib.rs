pub mod switch {
    pub fn enable(on: bool) -> bool {
        on
    }
}

pub mod labels {
    pub fn label(text: &str) -> String {
        text.into()
    }
}

pub mod hidden {
    pub fn put(flag: bool) -> bool {
        flag
    }

    pub fn take(count: bool) -> i64 {
        count.into()
    }

    pub fn tick(flag: bool) -> bool {
        flag
    }

    pub fn last(flag: bool) -> bool {
        flag
    }
}

pub mod objects {
    use std::collections::BTreeSet;
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    #[derive(Debug)]
    pub struct Missing {
        pub status: u16,
    }

    pub fn find(known: bool) -> Result<u8, Missing> {
        if known { Ok(1) } else { Err(Missing { status: 500 }) }
    }

    pub fn keys(flags: &[bool]) -> Vec<bool> {
        BTreeSet::from_iter(flags).into_iter().rev().copied().collect()
    }

    pub fn sizes(flags: &[bool]) -> usize {
        flags.len()
    }

    static COUNT: AtomicU32 = AtomicU32::new(0);

    pub struct Queue(());

    impl Queue {
        pub fn new() -> Self {
            COUNT.store(0, Relaxed);
            Self(())
        }

        pub fn push(&mut self) {
            COUNT.fetch_add(1, Relaxed);
        }

        pub fn count(&self) -> u32 {
            COUNT.load(Relaxed)
        }
    }

    #[derive(Default)]
    pub struct Chain {
        length: u32,
    }

    impl Chain {
        pub fn link(&mut self) -> &mut Self {
            self.length += 1;
            self
        }

        pub fn links(&self) -> u32 {
            self.length
        }
    }

    pub struct Ticket {
        pub is_paid: bool,
        left: u32,
    }

    impl Ticket {
        pub fn new(is_paid: bool) -> Self {
            Self { is_paid, left: 0 }
        }

        pub fn rides(&self) -> u32 {
            self.left
        }
    }

    pub fn single(is_paid: bool) -> Ticket {
        Ticket { is_paid, left: 1 }
    }

    pub fn double(is_paid: bool) -> Ticket {
        single(is_paid)
    }
}
