//! Judges one call: the legacy's outcome against the port's answer.

use pyrity_corpora::{
    Answer, Api, Call, Class, End, Failure, Fields, Hash, Input, Kind, Outcome, Param, PortEnd,
    Reason, Signature, Value, short_name,
};

use crate::compare::{Compared, Comparison, ToleranceUsed, Unequal, arguments, has_singles};
use crate::errors::{self, Failing, Mapping};
use crate::path::{RESULT, Trail};
use crate::{
    Cause, Difference, DifferenceKind, EffectsPolicy, FirstDifference, FunctionRules, InputClass,
    Tolerance, traps,
};

/// What one call counts as, before waivers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Judgement {
    Matched,
    Diverged(Difference),
    Quarantined,
    NotRun {
        reason: Reason,
        detail: String,
    },
    Outside,
    /// It counts nowhere: it is out of scope, it follows a divergence, or it reads a constant that
    /// the port lacks.
    Uncounted,
}

impl Judgement {
    pub(crate) fn not_run(reason: Reason, detail: impl Into<String>) -> Self {
        Self::NotRun { reason, detail: detail.into() }
    }

    /// The kind of difference, if it is a divergence.
    pub fn divergence(&self) -> Option<DifferenceKind> {
        if let Self::Diverged(difference) = self { Some(difference.cause.kind) } else { None }
    }

    pub(crate) fn is_about_leniency(&self) -> bool {
        self.divergence() == Some(DifferenceKind::Leniency)
    }
}

fn has_a_strange_dtype(call: &Call, param: &Param) -> bool {
    call.args.get(&param.name).is_some_and(|value| param.ty.strange_dtype(value).is_some())
}

/// One call of an input, with all that its judgement rests on.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub api: &'a Api,
    pub rules: &'a FunctionRules,
    pub signature: &'a Signature,
    pub input: &'a Input,
    pub index: usize,
    pub generated: bool,
    pub outcome: &'a Outcome,
    /// The outcomes of the calls before this one.
    pub earlier: &'a [Outcome],
    pub later: &'a [Outcome],
    pub answer: Option<&'a Answer>,
    pub earlier_answers: &'a [Answer],
}

impl<'a> Case<'a> {
    pub fn call(&self) -> &'a Call {
        &self.input.calls[self.index]
    }

    /// Whether the Python was given float32 numbers, or gave some.
    pub fn has_singles(&self) -> bool {
        has_singles(arguments(&self.input.calls[..=self.index]).chain(self.outcome.value()))
    }

    /// The widest tolerance of its floats, those under a path aside.
    pub fn tolerance(&self) -> Tolerance {
        let tolerance = self.rules.compare.tolerance(None);
        if self.has_singles() { tolerance.for_singles() } else { tolerance }
    }

    /// The tolerances that a match needed go to `slack`, if it is present.
    pub fn judge(&self, slack: &mut Option<Vec<ToleranceUsed<'a>>>) -> Judgement {
        let answer = match self.comparable() {
            Ok(answer) => answer,
            Err(judgement) => return judgement,
        };
        let mut comparison = Comparison::new(self);
        comparison.slack = slack.take();
        let judged = if let Some((_, service)) = self.api.service_of(&self.signature.name) {
            self.request(service, &mut comparison, answer)
        } else if self.is_run() {
            self.run(&mut comparison, answer)
        } else {
            self.function(&mut comparison, answer)
        };
        *slack = comparison.slack;
        match (judged, comparison.unobserved) {
            (Err(_), _) if self.ends_a_session_sooner(answer) => Judgement::Outside,
            (Err(difference), _) => Judgement::Diverged(difference),
            (Ok(Some(detail)), _) => Judgement::not_run(Reason::UnmappedError, detail),
            (Ok(None), Some(detail)) => Judgement::not_run(Reason::Unobserved, detail),
            (Ok(None), None) => match self.signature.hidden_state.first() {
                Some(global) if !self.shows_something() => Judgement::not_run(
                    Reason::Unobserved,
                    format!(
                        "it only changes `{}`, which no function of its module shows",
                        short_name(global)
                    ),
                ),
                _ => Judgement::Matched,
            },
        }
    }

    /// `Ok` holds the detail of an error that is not mapped.
    fn function(
        &self,
        comparison: &mut Comparison<'_>,
        answer: &Answer,
    ) -> Result<Option<String>, Difference> {
        let unmapped = self.ends(comparison, &answer.end)?;
        self.arguments(comparison, answer)
            .map_err(|Unequal(spot)| self.difference(DifferenceKind::Arguments, 0, spot))?;
        self.stdout(answer)?;
        self.world(comparison, &self.outcome.effects.world, &answer.effects.world)
            .map(|()| unmapped)
    }

    /// The answer, unless something keeps it from being compared.
    fn comparable(&self) -> Result<&'a Answer, Judgement> {
        let fitted = self.generated && self.rules.fit_port;
        Err(match (&self.outcome.end, self.answer.map(|answer| &answer.end)) {
            (End::Outside, _) => Judgement::Outside,
            // Parsers differ in which they see first, the mistake or the wish for help.
            (End::Refused, Some(PortEnd::Exited(0)))
                if self.api.line_of(self.call()).is_some_and(|line| line.asks_for_help()) =>
            {
                Judgement::Outside
            }
            (_, Some(PortEnd::Skipped { reason: Reason::Build, .. }))
                if self.is_misconfigured() =>
            {
                Judgement::Outside
            }
            (_, Some(PortEnd::Inexpressible { param, range, .. }))
                if fitted && (*range || self.has_another_dtype(param)) =>
            {
                Judgement::Outside
            }
            // What a crate cannot take with that dtype, no caller can pass.
            (_, Some(PortEnd::Inexpressible { .. }))
                if self.tries_another_dtype()
                    && self.answer.is_some_and(|it| !it.is_from_python) =>
            {
                Judgement::Outside
            }
            (End::Failed(why), _) => Judgement::not_run(Reason::Environment, why),
            (_, Some(PortEnd::Skipped { reason, detail })) => Judgement::not_run(*reason, detail),
            (_, Some(PortEnd::Panic { message, .. })) if errors::is_stub(message) => {
                Judgement::not_run(Reason::Stub, "the Rust function is still the scaffold's stub")
            }
            (End::Unstable, _) => Judgement::Quarantined,
            (End::Raised(_), Some(PortEnd::Inexpressible { range, .. }))
                if !(*range && self.shows_an_overflow_error()) =>
            {
                Judgement::Outside
            }
            (_, Some(PortEnd::Inexpressible { param, detail, .. })) => {
                Judgement::not_run(Reason::Narrowed, format!("`{param}`: {detail}"))
            }
            _ if let Some(detail) = self.outside_effects() => {
                Judgement::not_run(Reason::Effects, detail)
            }
            _ => {
                return self
                    .answer
                    .ok_or_else(|| Judgement::not_run(Reason::Build, "the port gave no answer"));
            }
        })
    }

    /// Whether an argument is an array of another dtype than its parameter is known to get.
    pub(crate) fn has_another_dtype(&self, param: &str) -> bool {
        self.signature
            .params
            .iter()
            .any(|it| it.name == param && has_a_strange_dtype(self.call(), it))
    }

    /// Whether the search has given the input a dtype that no hint or test has.
    pub(crate) fn tries_another_dtype(&self) -> bool {
        let is_strange = |call: &Call| {
            let mut params =
                self.api.functions.get(&call.function).into_iter().flat_map(|it| &it.params);
            params.any(|it| has_a_strange_dtype(call, it))
        };
        self.generated && self.input.calls.iter().any(is_strange)
    }

    /// Whether a caller would get another exception for an int that the port cannot take. No crate
    /// can be called with one, but an extension can, and raises `OverflowError`.
    fn shows_an_overflow_error(&self) -> bool {
        self.answer.is_some_and(|answer| answer.is_from_python)
            && !self.raised().iter().any(|class| class == "OverflowError")
    }

    /// What either side did beyond its world, unless the config says to pass over that.
    fn outside_effects(&self) -> Option<String> {
        let sides = [
            ("Python", Some(&self.outcome.effects)),
            ("port", self.answer.map(|answer| &answer.effects)),
        ];
        let mut sides =
            sides.into_iter().filter_map(|(side, effects)| Some((side, &effects?.outside)));
        let (side, effects) = sides.find(|(_, effects)| !effects.is_empty())?;
        (self.rules.effects == EffectsPolicy::NotRun)
            .then(|| format!("the {side} {}", effects.join(", ")))
    }

    /// Whether a caller learns anything from the Python's outcome.
    pub fn shows_something(&self) -> bool {
        let Outcome { effects, changed, .. } = self.outcome;
        self.outcome.value() != Some(&Value::None)
            || self.signature.kind == Kind::Constructor
            || *changed
            || !effects.is_empty()
    }

    /// Compares the values or the failures. `Ok` holds the detail of an error that is not mapped.
    pub fn ends(
        &self,
        comparison: &mut Comparison<'_>,
        response: &PortEnd,
    ) -> Result<Option<String>, Difference> {
        use DifferenceKind as Kind;
        let (kind, site) = match (self.outcome.value(), response) {
            (_, PortEnd::Panic { message, .. }) if errors::is_overflow(message) => {
                (Kind::Overflow, 0)
            }
            (_, PortEnd::Panic { message, .. }) if errors::is_todo(message) => (Kind::Todo, 0),
            (_, PortEnd::Crash(_)) => (Kind::Crash, 0),
            (_, PortEnd::Timeout) => (Kind::Timeout, 0),
            (_, PortEnd::Unstable) => (Kind::Unstable, 0),
            _ if matches!(self.outcome.end, End::Raised(_)) => {
                return self.failures(comparison, response);
            }
            (_, PortEnd::Panic { location, .. }) => {
                (Kind::Panic, location.as_ref().map_or(0, |at| at.line))
            }
            (None, _) => (Kind::Value, 0),
            (Some(_), PortEnd::Error { names, .. }) => (Kind::Error, site(names)),
            (Some(legacy), _) => {
                let port =
                    if let PortEnd::Returned(value) = response { value } else { &Value::None };
                return match comparison.values(&Trail::root(RESULT), legacy, port) {
                    Ok(()) => Ok(None),
                    Err(Unequal(spot)) => Err(self.difference(Kind::Value, 0, spot)),
                };
            }
        };
        Err(self.difference(kind, site, None))
    }

    fn failures(
        &self,
        comparison: &mut Comparison<'_>,
        response: &PortEnd,
    ) -> Result<Option<String>, Difference> {
        let classes = self.raised();
        let Some(failing) = Failing::of(response) else {
            return Err(self.difference(DifferenceKind::MissingError, site(classes), None));
        };
        let class = classes.first().map_or("an exception", |class| short_name(class));
        let wrong = |spot| self.difference(DifferenceKind::WrongError, site(classes), spot);
        let mapping = errors::mapping(&self.rules.errors, classes, failing);
        if mapping != Mapping::Refused {
            self.items_before_failure(comparison).map_err(|Unequal(spot)| {
                self.difference(DifferenceKind::Value, site(classes), spot)
            })?;
        }
        match mapping {
            _ if self.names_a_subclass(failing) || self.escapes_a_handler(failing) => {
                Err(wrong(None))
            }
            _ if mapping == Mapping::Allowed || self.is_same_exception(class, failing) => self
                .error_details(comparison, failing)
                .map(|()| None)
                .map_err(|Unequal(spot)| wrong(spot)),
            Mapping::Refused => Err(wrong(None)),
            _ => Ok(Some(format!(
                "the Python raises {class} and the port answers {}",
                failing.entry()
            ))),
        }
    }

    /// Whether the port's variant is named after a subclass of what the Python raised, so that a
    /// caller would take it for that. `[errors]` may allow it, by the variant's own name.
    fn names_a_subclass(&self, failing: Failing<'_>) -> bool {
        let Some((raised, (_, variant))) =
            self.raised().first().zip(failing.entry().rsplit_once("::"))
        else {
            return false;
        };
        let is_named = |class: &str| {
            let name = short_name(class);
            name == variant || name.strip_suffix("Error") == Some(variant)
        };
        let bases =
            |class: &'a Class| class.bases.iter().filter_map(|base| self.api.classes.get(base));
        let descends = |class: &'a Class| {
            std::iter::successors(Some(class), |class| bases(class).next())
                .take(32)
                .any(|class| class.bases.contains(raised))
        };
        let is_allowed =
            errors::entries(&self.rules.errors, self.raised()).is_some_and(|(_, entries)| {
                entries.iter().any(|entry| entry.rsplit("::").next() == Some(variant))
            });
        !is_allowed
            && !self.raised().iter().any(|class| is_named(class))
            && self.api.classes.values().any(|class| is_named(&class.name) && descends(class))
    }

    /// Whether an `except` that catches the Python's exception would miss that of an extension, and
    /// `[errors]` has nothing to say of it.
    fn escapes_a_handler(&self, failing: Failing<'_>) -> bool {
        let Failing::Err(names) = failing else { return false };
        let is_caught = |class: &String| names.iter().any(|it| short_name(it) == short_name(class));
        let mut public = self.raised().iter().filter(|class| !short_name(class).starts_with('_'));
        self.answer.is_some_and(|answer| answer.is_from_python)
            && errors::entries(&self.rules.errors, self.raised()).is_none()
            && !public.all(is_caught)
    }

    /// An extension raises exceptions as the legacy does, so even a bare `Error` is matched by its name.
    fn is_same_exception(&self, class: &str, failing: Failing<'_>) -> bool {
        self.answer.is_some_and(|answer| answer.is_from_python)
            && short_name(failing.entry()) == class
    }

    fn both_failures(&self) -> (&'a Failure, &'a Failure) {
        static NONE: Failure = Failure {
            fields: Fields(Vec::new()),
            constants: Fields(Vec::new()),
            message: None,
            yielded: None,
        };
        let port = self.answer.and_then(|answer| answer.failure.as_deref());
        (self.outcome.failure.as_deref().unwrap_or(&NONE), port.unwrap_or(&NONE))
    }

    /// They count where both sides are iterators.
    fn items_before_failure(&self, comparison: &mut Comparison<'_>) -> Compared {
        let (legacy, port) = self.both_failures();
        let Some((legacy, port)) = legacy.yielded.clone().zip(port.yielded.clone()) else {
            return Ok(());
        };
        comparison.values(&Trail::root(RESULT), &Value::Iter(legacy), &Value::Iter(port))
    }

    /// `None`, a panic and an exit status hold nothing, and the config has said that they will do.
    fn error_details(&self, comparison: &mut Comparison<'_>, failing: Failing<'_>) -> Compared {
        if self.is_run() || !matches!(failing, Failing::Err(_)) {
            return Ok(());
        }
        let (legacy, port) = self.both_failures();
        comparison.error_fields(&Trail::root("error"), &legacy.fields, &port.fields)?;
        let shared = legacy.constants.iter().filter(|(name, _)| port.fields.get(name).is_some());
        comparison.error_fields(&Trail::root("error"), &shared.cloned().collect(), &port.fields)?;
        let at = Trail::root("message");
        match (&legacy.message, &port.message) {
            _ if self.rules.compare.messages != Some(true) => Ok(()),
            (Some(legacy), Some(port)) => {
                comparison.values(&at, &Value::str(legacy), &Value::str(port))
            }
            _ => comparison.unseen(
                &at,
                format_args!("cannot be compared, as the port's error has no `Display`"),
            ),
        }
    }

    /// The exception's class and bases; none if the Python did not raise.
    pub fn raised(&self) -> &'a [String] {
        match &self.outcome.end {
            End::Raised(classes) => classes,
            _ => &[],
        }
    }

    /// Each side lists only the arguments that it changed; the others are as they were passed.
    fn arguments(&self, comparison: &mut Comparison<'_>, answer: &Answer) -> Compared {
        let (python, rust) = (&self.outcome.effects.after, &answer.effects.after);
        let passed = |name: &str| {
            let default =
                || self.signature.params.iter().find(|param| param.name == name)?.default.as_ref();
            self.call().args.get(name).or_else(default).unwrap_or(&Value::None)
        };
        for (name, legacy) in python.iter() {
            comparison.values(
                &Trail::root(name),
                legacy,
                rust.get(name).unwrap_or_else(|| passed(name)),
            )?;
        }
        let mut port_only = rust.iter().filter(|(name, _)| python.get(name).is_none());
        port_only
            .try_for_each(|(name, port)| comparison.values(&Trail::root(name), passed(name), port))
    }

    pub fn stdout(&self, answer: &Answer) -> Result<(), Difference> {
        let (legacy, port) = (&self.outcome.effects.stdout, &answer.effects.stdout);
        if legacy == port
            || (matches!(legacy, Value::Digest(_)) && port.digest().as_ref() == Some(legacy))
            || self.rules.compare.ignore.iter().any(|path| path.root() == "stdout")
        {
            return Ok(());
        }
        let spot = FirstDifference {
            path: "stdout".into(),
            legacy: Some(self.outcome.effects.stdout.clone()),
            port: Some(answer.effects.stdout.clone()),
            reordered: false,
        };
        Err(self.difference(DifferenceKind::Stdout, 0, Some(spot.into())))
    }

    pub fn world(
        &self,
        comparison: &mut Comparison<'_>,
        legacy: &Fields,
        port: &Fields,
    ) -> Result<(), Difference> {
        if self.rules.effects == EffectsPolicy::Ignore {
            return Ok(());
        }
        comparison.worlds(&self.rules.compare, legacy, port).map_err(|Unequal(spot)| {
            let part =
                spot.as_ref().and_then(|spot| spot.path.split(['[', '.']).next()).map(String::from);
            let kind = if part.as_deref() == Some("stderr") {
                DifferenceKind::Stderr
            } else {
                DifferenceKind::World
            };
            self.difference(kind, site(part.as_slice()), spot)
        })
    }

    pub fn difference(
        &self,
        kind: DifferenceKind,
        site: u32,
        spot: Option<Box<FirstDifference>>,
    ) -> Difference {
        let trap = traps::recognise(self, kind, spot.as_deref());
        let input = InputClass::of(self.input, self.index);
        Difference { cause: Cause { kind, site, trap, input }, spot }
    }
}

fn site(names: &[String]) -> u32 {
    names.first().map_or(0, |name| Hash::of(name.as_bytes()).seed() as u32)
}
