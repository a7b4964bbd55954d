use std::time::{Duration, Instant};

pub struct Cooldown(Instant);

impl Cooldown {
    pub fn new() -> Self {
        Self(Instant::now())
    }

    pub fn is_over(&self) -> bool {
        self.0.elapsed() >= Duration::from_millis(2500)
    }
}

pub struct Lease(Instant);

impl Lease {
    pub fn new() -> Self {
        Self(Instant::now())
    }

    pub fn is_over(&self) -> bool {
        self.0.elapsed() >= Duration::from_secs(2500)
    }
}
