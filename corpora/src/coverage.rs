//! Which lines and branches of the legacy the vectors reach.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::VectorId;

/// The coverage of one function: its own body, and the private helpers that its vectors enter.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Coverage {
    /// Everything that could be reached, sorted.
    pub points: Vec<Point>,
    pub routes: Vec<CoveredPath>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Point {
    /// Relative to the source root.
    pub path: String,
    pub line: u32,
    /// Which way out of a decision on that line, counting from 0; absent for the line itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<u32>,
}

/// The vectors that reach the same points. Only the first few are listed, so coverage that is
/// computed from routes is a lower bound.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct CoveredPath {
    /// Indexes into [`Coverage::points`].
    pub points: Vec<u32>,
    pub vectors: Vec<VectorId>,
}

impl Coverage {
    /// How many vectors a route lists at most.
    pub const VECTORS_PER_ROUTE: usize = 16;

    /// Adds what other vectors of the same function reached.
    pub fn merge(&mut self, other: Coverage) {
        let parts = [std::mem::take(self), other];
        self.points = parts.iter().flat_map(|part| part.points.iter().cloned()).collect();
        self.points.sort();
        self.points.dedup();
        for Coverage { points, routes } in parts {
            let moved = |&index: &u32| {
                self.points.binary_search(points.get(index as usize)?).ok().map(|at| at as u32)
            };
            for CoveredPath { points, vectors } in routes {
                self.routes.push(CoveredPath {
                    points: points.iter().filter_map(moved).collect(),
                    vectors,
                });
            }
        }
        self.routes.sort();
    }
}
