//! Stands in for the differ's functions until they land.
use pyrity_corpora::{
    Input, Port,
    store::{Index, Store},
};
use pyrity_differ::{Built, Error, Progress, Settings};
use pyrity_verdict::*;
type S = std::sync::Arc<dyn pyrity_sandbox::Sandbox>;
type R<T> = Result<T, Error>;
fn soon<T>() -> R<T> {
    Err(Error::Worker("is not written yet".into()))
}
pub fn replay(_: &dyn Port, _: &Rules, _: &Store, _: &Index, _: &Part, _: Progress) -> R<Tally> {
    soon()
}
pub fn cargo_test(_: &Settings, _: S, _: Progress) -> R<Lane> {
    soon()
}
pub fn mutants(_: &Settings, _: S, _: &Rules, _: &Store, _: &Index, _: Progress) -> R<Mutants> {
    soon()
}
pub fn time(_: &Built, _: &[&Input]) -> R<std::time::Duration> {
    soon()
}
