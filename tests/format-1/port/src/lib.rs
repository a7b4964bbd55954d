pub struct Negative;

pub fn half(n: i64) -> i64 {
    n / 2
}

pub fn root(x: f64) -> Result<f64, Negative> {
    if x < 0.0 { Err(Negative) } else { Ok(x.sqrt()) }
}

pub struct Till {
    pub cents: i64,
}

impl Till {
    pub fn new(cents: i64) -> Self {
        Self { cents }
    }

    pub fn add(&mut self, cents: i64) -> i64 {
        self.cents += cents;
        self.cents
    }
}
