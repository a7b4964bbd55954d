fn main() -> Result<(), Box<dyn std::error::Error>> {
    Ok(std::fs::write("stamp", std::time::UNIX_EPOCH.elapsed()?.as_secs().to_string())?)
}
