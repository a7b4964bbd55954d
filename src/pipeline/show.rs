//! Runs the vectors of some functions again, and keeps both sides of the calls that are of interest.

use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use pyrity_corpora::{Answer, Reason, Vector};
use pyrity_verdict::{Approval, CallSet, Judgement, Part, Report, ShownCall, judgements};

use super::{BuiltPort, Corpus, Verification, VerifyOptions, rules};

pub struct Shown {
    /// The verdict on the part, which is written nowhere.
    pub report: Report,
    /// The smallest first.
    pub calls: Vec<ShownCall>,
}

impl Shown {
    /// Keeps each call that diverges, and each of `wanted` whatever has become of it. If none is
    /// wanted, it keeps those that the port has a function for and that were not compared.
    pub fn new(corpus: &Corpus, port: &BuiltPort, part: Part, wanted: &[&CallSet]) -> Result<Self> {
        let api = &corpus.index.api;
        let rules = rules(corpus.source, api)?;
        let options = VerifyOptions { part, ..VerifyOptions::default() };
        let calls = Mutex::new(Vec::new());
        let watch = |vector: &Vector, answers: &[Answer]| {
            let Vector { id, origin, input, outcomes } = vector;
            let judged = judgements(&rules, api, input, origin.is_generated(), outcomes, answers);
            for (index, judgement) in judged.enumerate() {
                let is_open = match judgement {
                    Judgement::Diverged(_) => true,
                    Judgement::NotRun {
                        reason: Reason::Unbound | Reason::Build | Reason::Stub,
                        ..
                    } => false,
                    Judgement::NotRun { .. } | Judgement::Quarantined => {
                        wanted.is_empty() && options.part.has_function(&input.calls[index].function)
                    }
                    _ => false,
                };
                if is_open || wanted.iter().any(|calls| calls.contains(*id, index)) {
                    let call = ShownCall::new(&rules, api, vector, index, answers, &judgement);
                    let mut calls = calls.lock().unwrap_or_else(PoisonError::into_inner);
                    calls.push((input.up_to(index).weight(), call));
                }
            }
        };
        let report = Verification::watched(corpus, port, &options, Approval::None, &watch)?;
        let mut calls = calls.into_inner().unwrap_or_else(PoisonError::into_inner);
        calls.sort_by_key(|(weight, call)| (*weight, call.id, call.index));
        Ok(Self { report, calls: calls.into_iter().map(|(_, call)| call).collect() })
    }
}
