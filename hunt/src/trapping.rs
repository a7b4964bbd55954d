//! Decides when an input is given the known traps of a part of its world.

use std::collections::HashSet;
use std::mem::discriminant;

use pyrity_corpora::Touch;

/// For so many touches of one kind, all the known traps are tried.
const MOST_PATHS: usize = 4;
const MOST_VARIABLES: usize = 24;

/// Each touch that has had its traps, with its scope and whether the Python succeeded.
#[derive(Default)]
pub struct Trapped(HashSet<(String, Touch, bool)>);

impl Trapped {
    /// Whether this touch gets its traps now. The `scope` is empty for functions. For a program it
    /// is a subcommand, or one of its arguments, and there are many of those.
    pub fn admit(&mut self, scope: &str, touch: &Touch, succeeded: bool) -> bool {
        let is_alike = |known: &&(String, Touch, bool)| {
            known.0 == scope
                && discriminant(&known.1) == discriminant(touch)
                && known.2 == succeeded
        };
        let most = match (touch, succeeded) {
            (Touch::Variable(_), _) => MOST_VARIABLES,
            _ if !scope.is_empty() => 1 + usize::from(succeeded),
            (_, true) => MOST_PATHS,
            (_, false) => 2,
        };
        self.0.iter().filter(is_alike).count() < most
            && self.0.insert((scope.into(), touch.clone(), succeeded))
    }

    pub fn has(&self, touch: &Touch) -> bool {
        self.0.iter().any(|known| known.1 == *touch)
    }
}
