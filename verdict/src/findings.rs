//! Groups divergences by cause, and keeps the smallest witness of each.

use std::collections::BTreeSet;

use pyrity_corpora::{
    Answer, Divergence, Input, Location, Outcome, Port, PortEnd, Value, VectorId, short_name,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::errors;
use crate::judge::Case;
use crate::redact::Redaction;
use crate::script;
use crate::show::{self, LONGEST};
use crate::{
    CallSet, Cause, Difference, Finding, InputClass, Place, Rules, Tolerance, Trap, TrapNote, traps,
};

/// Up to this many characters, a reader sees where two values differ without being told.
const SHORT: usize = 40;

/// Orders witnesses: by weight, and then by id and call so that no two tie.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub(crate) struct Size(u64, VectorId, usize);

impl Size {
    /// Later calls are not shown, so they weigh nothing.
    pub fn of(case: &Case<'_>, id: VectorId) -> Self {
        let weight = match case.input.calls.split_at(case.index + 1) {
            (_, []) => case.input.weight(),
            _ => case.input.up_to(case.index).weight(),
        };
        Self(weight, id, case.index)
    }
}

/// Sorted by waiver, mistake and cause.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Groups(Vec<Group>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Group {
    waived: bool,
    /// From [`Rules::causes`].
    #[serde(default)]
    mistake: Option<usize>,
    cause: Cause,
    vectors: u64,
    /// The key of each of those calls.
    #[serde(default)]
    calls: BTreeSet<u64>,
    witness: Witness,
    /// For differences that are only rounding, the largest.
    #[serde(default)]
    rounding: Tolerance,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
struct Witness {
    size: Size,
    call: String,
    legacy: String,
    port: String,
    place: Option<Place>,
    panic_at: Option<Location>,
    test: Option<String>,
    #[serde(default)]
    script: Option<String>,
    /// What the test is made from, until it is; absent if any of it is redacted.
    #[serde(skip)]
    raw: Option<Box<Raw>>,
}

#[derive(Debug, Clone, PartialEq)]
struct Raw {
    input: Input,
    outcome: Outcome,
    answer: Answer,
    errors: Vec<String>,
    tolerance: Tolerance,
    is_plain: bool,
}

impl Raw {
    /// `None` if an earlier call may panic with the config's consent, which would end any test.
    fn new(case: &Case<'_>, input: Input, answer: &Answer) -> Option<Self> {
        let (map, compare, raised) = (&case.rules.errors, &case.rules.compare, case.raised());
        let may_panic = |outcome: &Outcome| {
            !outcome.end.is_success() && map.values().flatten().any(|entry| entry == "panic")
        };
        let allowed = errors::entries(map, raised).into_iter().flat_map(|(_, entries)| entries);
        let namesake = raised.first().map(|class| short_name(class).to_owned());
        (!case.earlier.iter().any(may_panic)).then(|| Self {
            input,
            outcome: case.outcome.clone(),
            answer: answer.clone(),
            errors: allowed.cloned().chain(namesake).collect(),
            tolerance: case.tolerance(),
            is_plain: compare.unordered != Some(true)
                && compare.paths.is_empty()
                && compare.ignore.is_empty(),
        })
    }

    fn test(&self, port: &dyn Port) -> Option<String> {
        let Self { input, outcome, answer, errors, tolerance: Tolerance { rel, abs }, is_plain } =
            self;
        port.test(&Divergence {
            input,
            outcome,
            answer,
            errors,
            rel: *rel,
            abs: *abs,
            is_plain: *is_plain,
        })
    }
}

impl Witness {
    fn new(
        rules: &Rules,
        case: &Case<'_>,
        answer: &Answer,
        difference: &Difference,
        size: Size,
    ) -> Self {
        let mut redaction = Redaction::new(rules, case.api, case.input, case.index);
        let open = !redaction.meet(case.outcome, answer);
        let (legacy, port) = (redaction.outcome(case.outcome), redaction.answer(answer));
        let large = legacy.len().max(port.len()) > SHORT;
        let place = difference.spot.as_deref().filter(|_| open && large).map(show::place);
        let call = redaction.call(case.api);
        let input = redaction.input().filter(|_| open);
        let files = [&case.outcome.effects, &answer.effects]
            .map(|it| it.world.get("files").and_then(Value::pairs).unwrap_or_default());
        let differing = files
            .into_iter()
            .flatten()
            .filter(|file| !files.iter().all(|side| side.contains(file)));
        let differing = Vec::from_iter(BTreeSet::from_iter(differing.map(|(name, _)| name)));
        Self {
            size,
            call,
            place: place
                .filter(|place| place.path != crate::path::RESULT && place.path != "stderr"),
            legacy,
            port,
            panic_at: match &answer.end {
                PortEnd::Panic { location, .. } => location.clone(),
                _ => None,
            },
            test: None,
            script: input
                .as_ref()
                .and_then(|input| script::of(case.api, input, &differing))
                .filter(|it| it.len() <= 10 * LONGEST),
            raw: input.and_then(|input| Raw::new(case, input, answer)).map(Box::new),
        }
    }
}

impl Group {
    fn absorb(&mut self, other: Self) {
        self.vectors = self.vectors.saturating_add(other.vectors);
        self.calls.extend(other.calls);
        self.rounding.widen(other.rounding);
        if other.witness.size < self.witness.size {
            self.witness = other.witness;
        }
    }

    fn key(&self) -> (bool, Option<usize>, Cause) {
        (self.waived, self.mistake, self.cause)
    }

    /// Whether the other group's vectors are as well explained by this one.
    fn explains(&self, other: &Self) -> bool {
        let (plain, special) = (self.cause, other.cause);
        let doubts = |trap: Trap| {
            trap == Trap::OtherDtype
                || plain.trap.is_none()
                    && trap.doubted_by().is_some_and(|class| plain.input <= class)
        };
        let same_trap = plain.trap == special.trap;
        (self.waived, plain.kind, plain.site) == (other.waived, special.kind, special.site)
            && self.mistake == other.mistake
            && (special.is_edge() || !plain.is_edge())
            && (same_trap || special.trap.is_some_and(doubts))
    }
}

impl Groups {
    pub fn add(
        &mut self,
        rules: &Rules,
        case: &Case<'_>,
        id: VectorId,
        difference: &Difference,
        waived: bool,
    ) {
        let Some(answer) = case.answer else { return };
        let (cause, size) = (difference.cause(), Size::of(case, id));
        let witness = || Witness::new(rules, case, answer, difference, size);
        let rounding = difference
            .spot
            .as_deref()
            .filter(|_| cause.trap == Some(Trap::Rounding))
            .and_then(|spot| traps::rounding(case, spot))
            .unwrap_or_default();
        let call = CallSet::key(id, case.index);
        let mistake = rules.causes.get(&id).copied();
        match self.0.binary_search_by_key(&(waived, mistake, cause), Group::key) {
            Ok(at) => {
                let group = &mut self.0[at];
                group.vectors += 1;
                group.calls.insert(call);
                group.rounding.widen(rounding);
                if size < group.witness.size {
                    group.witness = witness();
                }
            }
            Err(at) => {
                let (calls, witness) = (BTreeSet::from([call]), witness());
                self.0.insert(
                    at,
                    Group { waived, mistake, cause, vectors: 1, calls, witness, rounding },
                )
            }
        }
    }

    pub fn merge(&mut self, other: Self) {
        for group in other.0 {
            match self.0.binary_search_by_key(&group.key(), Group::key) {
                Ok(at) => self.0[at].absorb(group),
                Err(at) => self.0.insert(at, group),
            }
        }
    }

    pub fn write_tests(&mut self, port: &dyn Port) {
        for Group { witness, .. } in &mut self.0 {
            let test = witness.raw.take().and_then(|raw| raw.test(port));
            witness.test = test.filter(|test| test.len() <= 10 * LONGEST);
        }
    }

    /// An unusual input, or a sign of a trap, sets a group apart only if no plainer group explains
    /// it. The plainer group keeps its own witness, which shows the fault without the distraction.
    pub fn findings(
        &self,
        waived: bool,
        legacy_at: &Location,
        port_at: Option<&Location>,
    ) -> Vec<Finding> {
        let mut folded: Vec<Group> = Vec::new();
        for group in self.0.iter().filter(|group| group.waived == waived) {
            match folded.iter_mut().find(|plainer| plainer.explains(group)) {
                Some(plainer)
                    if plainer.cause.trap == group.cause.trap && plainer.cause.trap.is_some() =>
                {
                    plainer.absorb(group.clone())
                }
                Some(plainer) => {
                    plainer.vectors = plainer.vectors.saturating_add(group.vectors);
                    plainer.calls.extend(&group.calls);
                }
                None => folded.push(group.clone()),
            }
        }
        folded.sort_by_key(|group| (group.cause.is_edge(), group.witness.size));
        folded.into_iter().map(|group| finding(group, legacy_at, port_at)).collect()
    }
}

fn finding(group: Group, legacy_at: &Location, port_at: Option<&Location>) -> Finding {
    let Group { cause, vectors, calls, witness, rounding, .. } = group;
    let input = if cause.trap.is_some() { InputClass::Plain } else { cause.input };
    let in_own_file =
        |panic: &Location| port_at.is_some_and(|function| function.path == panic.path);
    Finding {
        kind: cause.kind,
        call: witness.call,
        legacy: witness.legacy,
        port: witness.port,
        vectors,
        summary: match cause.trap {
            Some(Trap::Rounding) => "differs only by rounding".into(),
            _ => format!("{}{}", cause.kind.summary(), input.phrase()),
        },
        rounding: (cause.trap == Some(Trap::Rounding)).then_some(rounding),
        edge: cause.is_edge(),
        place: witness.place,
        trap: cause.trap.map(|name| TrapNote { name, advice: name.advice().into() }),
        legacy_at: legacy_at.clone(),
        port_at: witness.panic_at.filter(in_own_file).or(port_at.cloned()),
        test: witness.test,
        script: witness.script,
        id: witness.size.1,
        calls: calls.into(),
    }
}
