//! Finds the limits on requests that a service's sources have and its vectors do not reach. A port without
//! such a limit would match on every one of them.

use std::collections::BTreeMap;

use pyrity_corpora::service::{Limit, LimitKind};
use serde::{Deserialize, Serialize};

use crate::evidence::{FunctionEvidence, Subject};

/// Those that may bear on one route, with the paths that a report shows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Limits {
    pub own: Vec<Limit>,
    /// Of a helper, a middleware or the settings. Any route may show these.
    pub shared: Vec<Limit>,
}

/// Adds a doubt to each route for each limit that it has not been shown to keep.
pub(crate) fn doubt_unreached(functions: &mut BTreeMap<String, FunctionEvidence>) {
    let by_any = functions.values().filter_map(|it| it.seen.variety.refused_after).max();
    // A divergence cuts short the vectors that would reach a shared one, and says enough until it is mended.
    let has_diverged = functions.values().any(|it| it.seen.counts.diverged > 0);
    for function in functions.values_mut().filter(|it| it.subject == Subject::Command) {
        let FunctionEvidence { limits: Limits { own, shared }, seen, reach, doubts, .. } = function;
        let own = own.iter().map(|limit| (limit, seen.variety.refused_after));
        let shared = shared.iter().filter(|_| !has_diverged).map(|limit| (limit, by_any));
        for (Limit { path, line, kind }, admitted) in own.chain(shared) {
            let is_reached = match kind {
                LimitKind::Refusal => reach.as_ref().is_none_or(|it| !it.misses(path, *line)),
                LimitKind::Rate(rate) => !rate.outruns_a_burst() && admitted >= Some(rate.count),
                LimitKind::Unknown => admitted.is_some(),
            };
            let doubt = format!("no vector reaches the limit on requests at {path}:{line}");
            if !is_reached && !doubts.contains(&doubt) {
                doubts.push(doubt);
            }
        }
    }
}
