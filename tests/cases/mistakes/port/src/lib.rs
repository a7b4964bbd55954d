pub mod several;
pub mod single;

#[derive(Debug)]
pub struct Refused;

fn require(holds: bool) -> Result<(), Refused> {
    holds.then_some(()).ok_or(Refused)
}
