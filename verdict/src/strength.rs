//! How much of the Python the matched vectors reach.

use std::collections::BTreeMap;

use pyrity_corpora::{Coverage, Point, VectorId};
use serde::{Deserialize, Serialize};

use crate::{CoverageReport, Lines, Share};

/// Lines and branches, each with whether a matched vector reaches it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<(Point, bool)>", into = "Vec<(Point, bool)>")]
pub(crate) struct Reach(BTreeMap<Point, bool>);

impl Reach {
    pub fn new(
        coverage: &Coverage,
        has_matched: impl Fn(&VectorId) -> bool,
        path: impl Fn(&str) -> String,
    ) -> Self {
        let mut reached = vec![false; coverage.points.len()];
        let taken = coverage.routes.iter().filter(|route| route.vectors.iter().any(&has_matched));
        for &index in taken.flat_map(|route| &route.points) {
            if let Some(point) = reached.get_mut(index as usize) {
                *point = true;
            }
        }
        let points =
            coverage.points.iter().map(|point| Point { path: path(&point.path), ..*point });
        Self(points.zip(reached).collect())
    }

    /// Functions share helpers, whose lines count once.
    pub fn merge(&mut self, other: &Self) {
        for (point, &reached) in &other.0 {
            *self.0.entry(point.clone()).or_default() |= reached;
        }
    }

    /// Forgets what it misses and the `whole` reaches. Subcommands and routes share most of their code.
    pub fn leave_to_others(&mut self, whole: &Self) {
        self.0.retain(|point, reached| *reached || whole.0.get(point) != Some(&true));
    }

    /// Whether a line, or a way out of a decision on it, could be reached and is not.
    pub fn misses(&self, path: &str, line: u32) -> bool {
        self.0.iter().any(|(point, reached)| !reached && point.line == line && point.path == path)
    }

    pub fn lines(&self) -> Share {
        self.share(false)
    }

    pub fn branches(&self) -> Share {
        self.share(true)
    }

    fn share(&self, branches: bool) -> Share {
        let points = self.0.iter().filter(|(point, _)| point.branch.is_some() == branches);
        points.fold(Share::default(), |share, (_, &reached)| Share {
            reached: share.reached + u64::from(reached),
            total: share.total + 1,
        })
    }

    pub fn report(&self) -> CoverageReport {
        let mut unreached: BTreeMap<&str, Vec<u32>> = BTreeMap::new();
        for (point, _) in
            self.0.iter().filter(|(point, reached)| point.branch.is_none() && !**reached)
        {
            unreached.entry(&point.path).or_default().push(point.line);
        }
        CoverageReport {
            lines: self.lines(),
            branches: self.branches(),
            unreached: unreached
                .into_iter()
                .map(|(path, lines)| Lines { path: path.into(), lines })
                .collect(),
        }
    }
}

impl From<Vec<(Point, bool)>> for Reach {
    fn from(points: Vec<(Point, bool)>) -> Self {
        Self(points.into_iter().collect())
    }
}

impl From<Reach> for Vec<(Point, bool)> {
    fn from(reach: Reach) -> Self {
        reach.0.into_iter().collect()
    }
}
