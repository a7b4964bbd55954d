pub mod keep {
    pub fn save(number: i64) -> std::io::Result<()> {
        std::fs::write("number", number.to_string())
    }
}

/// Wrong on purpose, and only in the file that it leaves.
pub mod spoil {
    pub fn save(number: i64) -> std::io::Result<()> {
        std::fs::write("number", format!("{number}\n"))
    }
}
