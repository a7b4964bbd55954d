//! The vectors that were not run, by reason.

use pyrity_corpora::{Reason, VectorId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::findings::Size;
use crate::judge::Case;
use crate::redact::Redaction;
use crate::show::{LONGEST, cut};
use crate::{NotRun, ReasonText, Rules};

/// How many details of one reason a function lists. The code under test may make up any number.
const DETAILS: usize = 8;

/// Sorted by reason, waiver and detail.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Gaps(Vec<Gap>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Gap {
    reason: Reason,
    waived: bool,
    /// Absent for all the details past the first few.
    detail: Option<String>,
    vectors: u64,
    smallest: Option<(Size, String)>,
}

impl Gap {
    fn key(&self) -> (Reason, bool, Option<&str>) {
        (self.reason, self.waived, self.detail.as_deref())
    }
}

impl Gaps {
    pub fn add(
        &mut self,
        rules: &Rules,
        case: &Case<'_>,
        id: VectorId,
        (reason, detail): (Reason, String),
        waived: bool,
    ) {
        let redaction = || Redaction::new(rules, case.api, case.input, case.index);
        let secret =
            reason == Reason::Environment && !rules.redact.is_empty() && redaction().is_secret();
        let detail =
            if secret { "the Python fails; how is redacted".into() } else { cut(detail, LONGEST) };
        let mut gap = Gap { reason, waived, detail: Some(detail), vectors: 1, smallest: None };
        if !is_about_binding(reason) {
            let size = Size::of(case, id);
            let known = self.position(&gap).ok().and_then(|at| self.0[at].smallest.as_ref());
            if known.is_none_or(|(least, _)| size < *least) {
                gap.smallest = Some((size, redaction().call(case.api)));
            }
        }
        self.insert(gap);
    }

    /// Adds a vector that stands for no call.
    pub fn add_one(&mut self, reason: Reason, detail: &str, waived: bool) {
        self.insert(Gap {
            reason,
            waived,
            detail: Some(cut(detail.into(), LONGEST)),
            vectors: 1,
            smallest: None,
        });
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|gap| self.insert(gap));
    }

    fn position(&self, gap: &Gap) -> Result<usize, usize> {
        self.0.binary_search_by(|known| known.key().cmp(&gap.key()))
    }

    /// The details that sort first are the ones kept, which makes the result the same in any order.
    fn insert(&mut self, gap: Gap) {
        match self.position(&gap) {
            Ok(at) => {
                let known = &mut self.0[at];
                known.vectors = known.vectors.saturating_add(gap.vectors);
                known.smallest = known.smallest.take().into_iter().chain(gap.smallest).min();
            }
            Err(at) => {
                let (reason, waived) = (gap.reason, gap.waived);
                self.0.insert(at, gap);
                let alike = |known: &Gap| {
                    (known.reason, known.waived) == (reason, waived) && known.detail.is_some()
                };
                if let Some((surplus, _)) =
                    self.0.iter().enumerate().filter(|(_, known)| alike(known)).nth(DETAILS)
                {
                    let surplus = self.0.remove(surplus);
                    self.insert(Gap { detail: None, smallest: None, ..surplus });
                }
            }
        }
    }

    /// A function without a binding is not run for that reason, whatever call came before it.
    pub fn blame(&mut self, reason: Reason, detail: &str) {
        for gap in std::mem::take(&mut self.0) {
            self.insert(match gap.reason {
                Reason::Environment => gap,
                _ => {
                    Gap { reason, detail: Some(cut(detail.into(), LONGEST)), smallest: None, ..gap }
                }
            });
        }
    }

    pub fn has(&self, reason: Reason) -> bool {
        self.0.iter().any(|gap| gap.reason == reason)
    }

    pub fn entries<'a>(
        &'a self,
        module: &'a str,
        function: Option<&'a str>,
    ) -> impl Iterator<Item = NotRun> + 'a {
        let (listed, others): (Vec<_>, Vec<_>) =
            self.0.iter().partition(|gap| gap.detail.is_some());
        listed.into_iter().chain(others).map(move |gap| NotRun {
            module: module.into(),
            function: function.map(Into::into),
            reason: gap.reason,
            detail: gap.detail.clone().unwrap_or("other cases of the same kind".into()),
            risk: ReasonText::of(gap.reason).risk.into(),
            vectors: gap.vectors,
            waived: gap.waived,
            call: gap.smallest.as_ref().map(|(_, call)| call.clone()),
        })
    }
}

/// Whether a reason holds for every call, so that an example would say nothing.
pub(crate) fn is_about_binding(reason: Reason) -> bool {
    matches!(
        reason,
        Reason::Unbound | Reason::Signature | Reason::Build | Reason::Unsupported | Reason::Stub
    )
}
