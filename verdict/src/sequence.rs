//! Judges the calls of an input in turn, minding whether both sides still hold the same object.

use std::sync::LazyLock;

use pyrity_corpora::{
    Answer, Api, End, Input, Kind, Outcome, PortEnd, Reason, Receiver, Signature, short_name,
};

use crate::compare::ToleranceUsed;
use crate::difference::DifferenceKind;
use crate::judge::Case;
use crate::{Judgement, Rules};

/// One judgement for each outcome. `generated` is [`pyrity_corpora::Origin::is_generated`].
pub fn judge(
    rules: &Rules,
    api: &Api,
    input: &Input,
    generated: bool,
    outcomes: &[Outcome],
    answers: &[Answer],
) -> Vec<Judgement> {
    judgements(rules, api, input, generated, outcomes, answers).collect()
}

/// Like [`judge`], but calls that match allocate nothing, unless they hold a large or unordered
/// collection that must be sorted first.
pub fn judgements<'a>(
    rules: &'a Rules,
    api: &'a Api,
    input: &'a Input,
    generated: bool,
    outcomes: &'a [Outcome],
    answers: &'a [Answer],
) -> impl Iterator<Item = Judgement> + 'a {
    Sequence::new(rules, api, input, generated, outcomes, answers).map(|judged| judged.judgement)
}

/// Stands for a function that the API does not know, which is out of scope.
static UNKNOWN: LazyLock<Signature> = LazyLock::new(Signature::default);

pub(crate) struct Sequence<'a> {
    rules: &'a Rules,
    api: &'a Api,
    input: &'a Input,
    generated: bool,
    outcomes: &'a [Outcome],
    judged: usize,
    answers: &'a [Answer],
    state: Agreement<'a>,
    /// The last call that was no follow-up and no read of an attribute, if both sides made it alike.
    agreed: Option<Case<'a>>,
    measuring: bool,
}

pub(crate) struct Judged<'a> {
    pub case: Case<'a>,
    /// The function that it counts under: for a follow-up, the one that made or changed the object, and
    /// for a leniency that the port lacks, the program itself.
    pub owner: &'a Signature,
    pub judgement: Judgement,
    /// The earlier call that kept this one from being compared. Its waiver covers this one too.
    pub blocker: Option<Case<'a>>,
    pub slack: Vec<ToleranceUsed<'a>>,
}

enum Agreement<'a> {
    /// Both sides have had the same calls, to the same effect.
    InStep,
    /// Both sides made a call that was not compared and may have parted them. A later match is
    /// still a match, but a later difference shows nothing, and counts as this judgement.
    InDoubt(Case<'a>, Judgement),
    /// The objects have parted, and every later call counts as this judgement.
    Apart(Case<'a>, Judgement),
}

impl<'a> Sequence<'a> {
    pub fn new(
        rules: &'a Rules,
        api: &'a Api,
        input: &'a Input,
        generated: bool,
        outcomes: &'a [Outcome],
        answers: &'a [Answer],
    ) -> Self {
        let outcomes = &outcomes[..outcomes.len().min(input.calls.len())];
        Self {
            rules,
            api,
            input,
            generated,
            outcomes,
            judged: 0,
            answers,
            state: Agreement::InStep,
            agreed: None,
            measuring: false,
        }
    }

    /// Also tells how much of its tolerance each match needed.
    pub fn measuring(self) -> Self {
        Self { measuring: true, ..self }
    }

    fn step(&mut self, case: Case<'a>) -> Judged<'a> {
        let mut slack = self.measuring.then(Vec::new);
        let (judgement, blocker) = match &self.state {
            Agreement::Apart(..) if case.outcome.end == End::Outside => (Judgement::Outside, None),
            Agreement::Apart(blocker, rest) => (rest.clone(), Some(*blocker)),
            Agreement::InDoubt(blocker, doubt) => match case.judge(&mut slack) {
                Judgement::Diverged(_) => (doubt.clone(), Some(*blocker)),
                _ if case.answer.is_none() && case.outcome.end != End::Outside => {
                    (doubt.clone(), Some(*blocker))
                }
                judgement => (judgement, None),
            },
            Agreement::InStep => (case.judge(&mut slack), None),
        };
        if blocker.is_none()
            && self.judged < self.outcomes.len()
            && let Some(state) = self.state_after(case, &judgement)
        {
            self.state = state;
        }
        if case.signature.kind != Kind::Attribute || !case.call().args.is_empty() {
            let agrees = matches!(
                judgement,
                Judgement::Matched | Judgement::NotRun { reason: Reason::Unobserved, .. }
            );
            self.agreed = agrees.then_some(case);
        }
        let lacking = (case.signature.kind == Kind::Constant || case.signature.if_ported)
            && matches!(judgement, Judgement::NotRun { reason: Reason::Unbound, .. });
        let judgement =
            if lacking || !case.signature.in_scope { Judgement::Uncounted } else { judgement };
        let program = self
            .api
            .functions
            .get(&case.signature.module)
            .filter(|_| judgement.is_about_leniency());
        let owner = program.unwrap_or(case.signature);
        Judged { case, owner, judgement, blocker, slack: slack.unwrap_or_default() }
    }

    /// A follow-up that matches adds nothing. Any other counts under the call that it follows up.
    fn follow_up(&mut self, case: Case<'a>, on: &Receiver) -> Judged<'a> {
        let owner = self
            .input
            .calls
            .get(on.call)
            .and_then(|call| self.api.functions.get(&call.function))
            .unwrap_or(&UNKNOWN);
        let judged =
            |judgement, blocker| Judged { case, owner, judgement, blocker, slack: Vec::new() };
        let (Some(followed), Agreement::InStep) =
            (self.agreed.filter(|it| it.index == on.call), &self.state)
        else {
            return judged(Judgement::Uncounted, None);
        };
        let is_skipped =
            case.answer.is_none_or(|answer| matches!(answer.end, PortEnd::Skipped { .. }));
        let judgement = match case.judge(&mut None) {
            Judgement::Matched | Judgement::Outside => return judged(Judgement::Uncounted, None),
            // A port that does not take an argument as `&mut` leaves it as it was, like the Python.
            _ if is_skipped && on.param.is_some() && !followed.outcome.changed => {
                return judged(Judgement::Uncounted, None);
            }
            Judgement::NotRun { reason: Reason::Unbound, .. } if case.signature.if_ported => {
                return judged(Judgement::Uncounted, None);
            }
            Judgement::NotRun { reason, detail } if reason != Reason::UnmappedError => {
                let (object, method) =
                    (on.param.as_deref().unwrap_or("result"), short_name(&case.signature.name));
                Judgement::not_run(
                    Reason::Unobserved,
                    format!(
                        "`{object}` has private state, and `{method}` cannot show it: {detail}"
                    ),
                )
            }
            judgement => judgement,
        };
        // The object may be another on each side from here on.
        self.agreed = None;
        judged(judgement, Some(followed))
    }

    /// The new state, if a call changes it.
    fn state_after(&self, case: Case<'a>, judgement: &Judgement) -> Option<Agreement<'a>> {
        let response = case.answer.map(|answer| &answer.end);
        let made = !matches!(
            response,
            None | Some(PortEnd::Skipped { .. } | PortEnd::Inexpressible { .. })
        );
        let makes_instance = case.index == 0 && case.signature.makes_instance();
        let over = match response {
            Some(PortEnd::Returned(_) | PortEnd::Exited(_) | PortEnd::Replied(_)) => false,
            Some(PortEnd::Crash(_) | PortEnd::Timeout | PortEnd::Unstable) | None => true,
            _ => makes_instance,
        };
        let changes = makes_instance
            || case.outcome.changed
            || case.signature.shared_state.is_some()
            || case.outcome.effects.lasting().next().is_some()
            || case.answer.is_some_and(|answer| answer.effects.lasting().next().is_some())
            // A server may have changed its memory.
            || self.api.service_of(&case.signature.name).is_some();
        let later = |reason, what: &str| {
            Judgement::not_run(reason, format!("it follows {}, which {what}", case.call().function))
        };
        let rest = match judgement {
            Judgement::Matched | Judgement::Uncounted => return None,
            Judgement::Diverged(_) if !case.signature.in_scope && !over && case.index == 0 => {
                return None;
            }
            Judgement::Diverged(_) if !case.signature.in_scope => {
                later(Reason::Narrowed, "is out of scope and differs in the port")
            }
            Judgement::Diverged(difference)
                if !changes && !over && self.is_waived(case, difference.cause().kind) =>
            {
                return None;
            }
            Judgement::Diverged(_) => return Some(Agreement::Apart(case, Judgement::Uncounted)),
            Judgement::NotRun { reason: Reason::Unobserved | Reason::UnmappedError, .. } => {
                return None;
            }
            Judgement::NotRun { reason: Reason::Effects, .. } => {
                later(Reason::Effects, "has effects")
            }
            Judgement::NotRun { reason, .. } => later(*reason, "was not run"),
            Judgement::Quarantined | Judgement::Outside => judgement.clone(),
        };
        let stub = matches!(judgement, Judgement::NotRun { reason: Reason::Stub, .. });
        let both_ran = made && !stub && !matches!(judgement, Judgement::Diverged(_));
        match (over, changes) {
            (false, false) => None,
            (false, true) if both_ran => Some(Agreement::InDoubt(case, rest)),
            _ => Some(Agreement::Apart(case, rest)),
        }
    }

    fn is_waived(&self, case: Case<'a>, kind: DifferenceKind) -> bool {
        self.rules
            .waivers
            .iter()
            .any(|waiver| waiver.covers(case.signature, case.call(), case.outcome, Some(kind)))
    }
}

impl<'a> Iterator for Sequence<'a> {
    type Item = Judged<'a>;

    fn next(&mut self) -> Option<Judged<'a>> {
        let (index, outcome) = (self.judged, self.outcomes.get(self.judged)?);
        self.judged += 1;
        let function = &self.input.calls[index].function;
        let case = Case {
            api: self.api,
            rules: self.rules.terms.of(function),
            signature: self.api.functions.get(function).unwrap_or(&UNKNOWN),
            input: self.input,
            index,
            generated: self.generated,
            outcome,
            earlier: &self.outcomes[..index],
            later: &self.outcomes[index + 1..],
            answer: self.answers.get(index),
            earlier_answers: self.answers.get(..index).unwrap_or(self.answers),
        };
        Some(match &case.call().on {
            Some(on) => self.follow_up(case, on),
            None => self.step(case),
        })
    }
}
