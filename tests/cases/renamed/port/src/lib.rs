pub mod stock {
    pub fn boxes(items: i64) -> i64 {
        items / 12
    }
}

pub mod current {
    pub fn boxes(items: i64) -> i64 {
        (items + 11).div_euclid(12)
    }

    pub struct Bin {
        pub items: i64,
    }

    impl Bin {
        pub fn new(count: i64) -> Self {
            Self { items: count }
        }

        pub fn put(&mut self, more: i64) -> i64 {
            self.items += more;
            self.items
        }

        pub fn take(&mut self, wanted: i64) -> i64 {
            let taken = wanted.min(self.items);
            self.items -= wanted;
            taken
        }
    }
}
