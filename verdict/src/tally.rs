//! Adds up the judgements of many vectors. The result is the same in any order.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{
    Answer, Api, Call, Input, Kind, Origin, PortEnd, Reason, Signature, Type, Vector, VectorId,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::compare::Allowance;
use crate::counts::Count;
use crate::errors::Failing;
use crate::findings::Groups;
use crate::gaps::Gaps;
use crate::judge::Case;
use crate::ledger::Column;
use crate::sequence::{Judged, Sequence};
use crate::variety::Variety;
use crate::{Counts, ErrorPair, Judgement, Narrowing, Rules, Tolerance, ValuePath, VectorSets};

/// How many pairs of errors, and narrowed parameters, a function lists.
const LISTED: usize = 64;

/// Holds a few bytes for each call, and otherwise a bounded amount for each function.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub(crate) functions: BTreeMap<String, FunctionTally>,
    /// By index into the critical inputs: whether every call matched.
    pub(crate) critical: BTreeMap<usize, bool>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct FunctionTally {
    pub seen: FunctionTotals,
    /// For coverage, whether every call of the function matched in a sequence. The ledger tells that
    /// of a lone call.
    pub sequences: BTreeMap<VectorId, bool>,
    /// The calls of witnesses, which enter the ledger only if the corpus keeps them.
    pub witnesses: Vec<(Column, VectorId, usize)>,
}

/// What the vectors of one function showed.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct FunctionTotals {
    pub counts: Counts,
    /// The calls on which the Python succeeded, and whether it came to another end on some.
    pub returned: u64,
    pub raised: bool,
    /// Whether a call went uncounted because it followed a divergence.
    pub shadowed: bool,
    pub groups: Groups,
    pub gaps: Gaps,
    /// The vectors under each waiver, by its index.
    pub waivers: BTreeMap<usize, u64>,
    /// The largest errors, sorted by the path whose rule allowed them.
    pub slack: Vec<(Option<ValuePath>, Tolerance)>,
    /// The largest error that only the tolerance of float32 numbers allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub single_slack: Option<Tolerance>,
    pub error_pairs: BTreeSet<ErrorPair>,
    pub narrowed: Vec<Narrowing>,
    pub ledger: VectorSets,
    pub variety: Variety,
}

impl Tally {
    /// `answers` may be short or empty where the port was not run.
    pub fn add(&mut self, rules: &Rules, api: &Api, vector: &Vector, answers: &[Answer]) {
        let Vector { id, origin, input, outcomes } = vector;
        let mut matched_calls = 0;
        for judged in
            Sequence::new(rules, api, input, origin.is_generated(), outcomes, answers).measuring()
        {
            let (signature, index) = (judged.owner, judged.case.index);
            let adds_nothing =
                judged.case.call().on.is_some() && judged.judgement == Judgement::Uncounted;
            matched_calls += usize::from(
                judged.judgement == Judgement::Matched || adds_nothing || !signature.in_scope,
            );
            if !signature.in_scope {
                continue;
            }
            let tally = match self.functions.get_mut(&signature.name) {
                Some(tally) => tally,
                None => self.functions.entry(signature.name.clone()).or_default(),
            };
            let column = tally.seen.add(rules, *id, judged);
            match (origin, column) {
                (Origin::Witness, Column::Diverged) => {
                    tally.witnesses.push((Column::Other, *id, index))
                }
                (Origin::Witness, _) => tally.witnesses.push((column, *id, index)),
                _ => tally.seen.ledger.add(column, *id, index),
            }
            if input.calls.len() > 1 && !adds_nothing {
                *tally.sequences.entry(*id).or_insert(true) &= column == Column::Matched;
            }
        }
        for (index, critical) in rules.critical.iter().enumerate() {
            if let Some(calls) = critical_calls(api, vector, critical) {
                *self.critical.entry(index).or_insert(true) &=
                    matched_calls == outcomes.len() && matched_calls >= calls;
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (name, mut added) in other.functions {
            let sum = self.functions.entry(name).or_default();
            sum.seen.merge(added.seen);
            sum.sequences.append(&mut added.sequences);
            sum.witnesses.append(&mut added.witnesses);
        }
        for (index, matched) in other.critical {
            *self.critical.entry(index).or_insert(true) &= matched;
        }
    }

    /// The vectors so far.
    pub fn counts(&self) -> Counts {
        self.functions.values().map(|function| function.seen.counts).sum()
    }
}

/// If a vector is of a critical input, how many of its calls must have been made. It may add the
/// reads that end a sequence and, to a lone method of the config, the call that makes its instance.
fn critical_calls(api: &Api, vector: &Vector, critical: &Input) -> Option<usize> {
    let signature = |call: &Call| api.functions.get(&call.function);
    let is_read = |call: &Call| {
        call.on.is_some() || signature(call).is_some_and(|read| read.kind == Kind::Attribute)
    };
    let is_lone = signature(critical.calls.first()?).is_some_and(Signature::needs_instance);
    let start = usize::from(is_lone && vector.origin == Origin::Config);
    let rest = vector.input.calls.get(start..)?.strip_prefix(critical.calls.as_slice())?;
    rest.iter().all(is_read).then_some(start + critical.calls.len())
}

impl FunctionTotals {
    fn add(&mut self, rules: &Rules, id: VectorId, judged: Judged<'_>) -> Column {
        let Judged { case, judgement, blocker, slack, .. } = judged;
        let count = match &judgement {
            Judgement::Matched => Count::Matched,
            Judgement::Outside => Count::Outside,
            Judgement::Uncounted => {
                self.shadowed |= blocker.is_some();
                return Column::Other;
            }
            _ if self.waive(rules, &case, blocker.as_ref(), &judgement) => Count::Waived,
            Judgement::Diverged(_) => Count::Diverged,
            Judgement::Quarantined => Count::Quarantined,
            Judgement::NotRun { .. } => Count::NotRun,
        };
        self.counts.add(count);
        if count == Count::Outside {
            return Column::Other;
        }
        let waived = count == Count::Waived;
        self.returned += u64::from(case.outcome.end.is_success());
        self.raised |= case.outcome.end.is_comparable() && !case.outcome.end.is_success();
        self.note_errors(&case, waived);
        if case.call().on.is_none() {
            self.variety.add(&case);
        }
        match judgement {
            Judgement::Matched => {
                slack.into_iter().for_each(|(allowance, error)| self.note_slack(allowance, error))
            }
            Judgement::Diverged(difference) => {
                self.groups.add(rules, &case, id, &difference, waived)
            }
            Judgement::NotRun { reason, detail } => {
                if reason == Reason::Narrowed && !waived && blocker.is_none() {
                    self.note_narrowing(&case);
                }
                self.gaps.add(rules, &case, id, (reason, detail), waived);
            }
            _ => {}
        }
        match count {
            Count::Matched => Column::Matched,
            Count::Diverged => Column::Diverged,
            _ => Column::Other,
        }
    }

    /// Counts the call for every waiver that covers it, and tells whether one does.
    fn waive(
        &mut self,
        rules: &Rules,
        case: &Case<'_>,
        blocker: Option<&Case<'_>>,
        judgement: &Judgement,
    ) -> bool {
        let mut waived = false;
        for (index, waiver) in rules.waivers.iter().enumerate() {
            let covers = |case: &Case<'_>| {
                waiver.covers(case.signature, case.call(), case.outcome, judgement.divergence())
            };
            if covers(case) || blocker.is_some_and(covers) {
                *self.waivers.entry(index).or_default() += 1;
                waived = true;
            }
        }
        waived
    }

    fn note_errors(&mut self, case: &Case<'_>, waived: bool) {
        let raised = case.raised();
        let Some(failing) =
            case.answer.and_then(|answer| Failing::of(&answer.end)).filter(|_| !raised.is_empty())
        else {
            return;
        };
        let is_known = |pair: &ErrorPair| {
            pair.raised == raised && pair.waived == waived && pair.port.borrowed() == failing
        };
        if !self.error_pairs.iter().any(is_known) {
            self.note_pair(ErrorPair { raised: raised.to_vec(), port: failing.owned(), waived });
        }
    }

    fn note_pair(&mut self, pair: ErrorPair) {
        if self.error_pairs.insert(pair) && self.error_pairs.len() > LISTED {
            self.error_pairs.pop_last();
        }
    }

    fn note_slack(&mut self, allowance: Allowance<'_>, error: Tolerance) {
        let Allowance::Rule(path) = allowance else {
            return self.single_slack.get_or_insert_default().widen(error);
        };
        match self.slack.binary_search_by(|(known, _)| known.as_ref().cmp(&path)) {
            Ok(at) => self.slack[at].1.widen(error),
            Err(at) => self.slack.insert(at, (path.cloned(), error)),
        }
    }

    fn note_narrowing(&mut self, case: &Case<'_>) {
        let Some(PortEnd::Inexpressible { param, detail, range }) =
            case.answer.map(|answer| &answer.end)
        else {
            return;
        };
        let passed = case.call().args.get(param).map(|value| match Type::of(value) {
            Type::List(_) => "list".into(),
            Type::Tuple(_) => "tuple".into(),
            Type::Set(_) => "set".into(),
            Type::Dict(..) => "dict".into(),
            Type::Iter(_) => "Iterator".into(),
            Type::Array(_) => "ndarray".into(),
            other => other.to_string(),
        });
        self.note_narrowed(Narrowing {
            param: param.clone(),
            detail: detail.clone(),
            range: *range || case.has_another_dtype(param),
            given: !case.generated,
            types: passed.into_iter().collect(),
        });
    }

    fn note_narrowed(&mut self, mut new: Narrowing) {
        match self.narrowed.binary_search_by(|known| {
            (&known.param, &known.detail, known.range).cmp(&(&new.param, &new.detail, new.range))
        }) {
            Ok(at) => {
                self.narrowed[at].given |= new.given;
                self.narrowed[at].types.append(&mut new.types);
            }
            Err(at) => self.narrowed.insert(at, new),
        }
        self.narrowed.truncate(LISTED);
    }

    pub fn merge(&mut self, other: Self) {
        self.counts += other.counts;
        self.returned = self.returned.saturating_add(other.returned);
        self.raised |= other.raised;
        self.shadowed |= other.shadowed;
        self.groups.merge(other.groups);
        self.gaps.merge(other.gaps);
        for (index, vectors) in other.waivers {
            let sum = self.waivers.entry(index).or_default();
            *sum = sum.saturating_add(vectors);
        }
        for (path, error) in &other.slack {
            self.note_slack(Allowance::Rule(path.as_ref()), *error);
        }
        other.single_slack.into_iter().for_each(|error| self.note_slack(Allowance::Single, error));
        other.error_pairs.into_iter().for_each(|pair| self.note_pair(pair));
        other.narrowed.into_iter().for_each(|narrowing| self.note_narrowed(narrowing));
        self.ledger.merge(other.ledger);
        self.variety.merge(other.variety);
    }

    /// Counts the matched vectors as `not_run` after all, under the waivers given by index.
    pub fn unmatch(&mut self, reason: Reason, detail: &str, waivers: &[usize]) {
        let matched = std::mem::take(&mut self.counts.matched);
        self.counts.total -= matched;
        (0..matched).for_each(|_| self.count_one(reason, detail, waivers));
        self.ledger.unmatch();
    }

    /// Counts one `not_run` vector that stands for no call, under the waivers given by index.
    pub fn count_one(&mut self, reason: Reason, detail: &str, waivers: &[usize]) {
        self.counts.add(if waivers.is_empty() { Count::NotRun } else { Count::Waived });
        self.gaps.add_one(reason, detail, !waivers.is_empty());
        waivers.iter().for_each(|&index| *self.waivers.entry(index).or_default() += 1);
    }
}
