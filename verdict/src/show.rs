//! Outcomes and answers as a person reads them.

use std::collections::BTreeMap;

use pyrity_corpora::{
    Answer, Api, Effects, End, Failure, Outcome, PortEnd, Value, Vector, VectorId, short_name,
};
use serde::Serialize;

use crate::redact::Redaction;
use crate::{Drift, FirstDifference, Judgement, Place, Rules};
use pyrity_corpora::service::to_json;

/// How many characters of a value, a call or a message a report keeps.
pub(crate) const LONGEST: usize = 2000;

/// How many characters of a text a place shows before and after the first difference.
const CONTEXT: (usize, usize) = (12, 24);

pub fn show_outcome(outcome: &Outcome) -> String {
    let end = match &outcome.end {
        End::Returned(value) => outcome.observed.as_ref().unwrap_or(value).to_string(),
        End::Raised(classes) => {
            format!("raises {}", classes.first().map_or("", |class| short_name(class)))
        }
        End::Exited(status) => format!("exit status {status}"),
        End::Replied(status) => status.to_string(),
        End::Rejected(status) => format!("{status} from its framework"),
        End::Refused => "its parser refuses the words".into(),
        End::Helped => "shows its help or its version".into(),
        End::Unstable => "differs from capture to capture".into(),
        End::Outside => "outside the domain".into(),
        End::Failed(why) => why.clone(),
    };
    let failure = outcome.failure.as_deref();
    let fields = failure
        .iter()
        .flat_map(|failure| failure.fields.iter().chain(failure.constants.iter()))
        .map(|(name, value)| format!("{name}={value}"));
    let message = failure
        .and_then(|failure| failure.message.as_ref())
        .map(|text| Value::str(text).to_string());
    let details: Vec<_> = message.into_iter().chain(fields).collect();
    let end = if details.is_empty() { end } else { format!("{end} with {}", details.join(", ")) };
    with_the_rest(end, &outcome.effects, failure)
}

pub fn show_answer(answer: &Answer) -> String {
    let end = match &answer.end {
        PortEnd::Returned(value) => value.to_string(),
        PortEnd::Absent => "None".into(),
        PortEnd::Replied(status) => status.to_string(),
        PortEnd::Exited(status) => format!("exit status {status}"),
        PortEnd::Error { shown, .. } => shown.clone(),
        PortEnd::Panic { message, .. } => format!("panic: {message}"),
        PortEnd::Crash(how) => format!("crash: {how}"),
        PortEnd::Timeout => "timeout".into(),
        PortEnd::Unstable => "differs from run to run".into(),
        PortEnd::Inexpressible { param, detail, .. } => {
            format!("not called (`{param}`: {detail})")
        }
        PortEnd::Skipped { detail, .. } => format!("not called ({detail})"),
    };
    with_the_rest(end, &answer.effects, answer.failure.as_deref())
}

fn with_the_rest(
    end: String,
    Effects { after, stdout, world, .. }: &Effects,
    failure: Option<&Failure>,
) -> String {
    let end = match failure.and_then(|failure| failure.yielded.as_ref()) {
        Some(items) if !items.is_empty() => {
            format!("yields {}, then {end}", Value::List(items.clone()))
        }
        _ => end,
    };
    let arguments = after.iter().map(|(name, value)| format!("{name} afterwards {value}"));
    let printed = (!stdout.is_none()).then(|| format!("stdout {stdout}"));
    [end]
        .into_iter()
        .chain(arguments)
        .chain(printed)
        .chain(
            world
                .iter()
                .filter(|(part, value)| part != "type" || value.as_bytes() != b"application/json")
                .map(|(part, changes)| match changes {
                    Value::Bool(true) if part == "stderr" => "something on stderr".into(),
                    Value::Dict(_) | Value::List(_) if part == "body" => to_json(changes),
                    _ => format!("{part} {changes}"),
                }),
        )
        .collect::<Vec<_>>()
        .join("; ")
}

pub(crate) fn cut(mut text: String, longest: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(longest) {
        text.truncate(end);
        text.push('…');
    }
    text
}

pub(crate) fn place(spot: &FirstDifference) -> Place {
    let shown = |value: &Option<Value>| {
        value.as_ref().map_or("nothing".into(), |value| cut(value.to_string(), 200))
    };
    let whole = || Place {
        path: cut(spot.path.clone(), 200),
        legacy: shown(&spot.legacy),
        port: shown(&spot.port),
    };
    let window = |start: usize, part: &dyn Fn(&Value) -> Option<Value>| Place {
        path: format!("{}[{start}:{}]", whole().path, start + CONTEXT.0 + CONTEXT.1),
        legacy: shown(&spot.legacy.as_ref().and_then(part)),
        port: shown(&spot.port.as_ref().and_then(part)),
    };
    let (start, longest) = match (&spot.legacy, &spot.port) {
        (Some(Value::Str(a)), Some(Value::Str(b))) => {
            (same_start(a.chars(), b.chars()), a.len().max(b.len()))
        }
        (Some(Value::Bytes(a)), Some(Value::Bytes(b))) => {
            (same_start(a.iter(), b.iter()), a.len().max(b.len()))
        }
        _ => return whole(),
    };
    let (start, length) = (start.saturating_sub(CONTEXT.0), CONTEXT.0 + CONTEXT.1);
    if longest <= length {
        return whole();
    }
    window(start, &|value| match value {
        Value::Str(text) => Some(Value::Str(text.chars().skip(start).take(length).collect())),
        Value::Bytes(bytes) => {
            Some(Value::Bytes(bytes.iter().copied().skip(start).take(length).collect()))
        }
        _ => None,
    })
}

fn same_start<T: PartialEq>(a: impl Iterator<Item = T>, b: impl Iterator<Item = T>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).count()
}

/// Compares stored vectors with the outcomes that the Python gives now, exactly, and sums up the
/// first difference of each by function.
pub fn drift<'a>(
    rules: &Rules,
    api: &Api,
    replayed: impl IntoIterator<Item = (&'a Vector, &'a [Outcome])>,
) -> Vec<Drift> {
    let mut drifts: BTreeMap<&str, Drift> = BTreeMap::new();
    for (vector, now) in replayed {
        let mut calls = vector.input.calls.iter().enumerate();
        // Which waivers hold is the config's doing.
        let own = |outcome: &Outcome| Outcome { when: Vec::new(), ..outcome.clone() };
        let differs =
            |then: Option<_>, now: Option<_>| then != now && then.map(own) != now.map(own);
        let Some((index, call)) =
            calls.find(|(index, _)| differs(vector.outcomes.get(*index), now.get(*index)))
        else {
            continue;
        };
        let first = || {
            let redaction = Redaction::new(rules, api, &vector.input, index);
            let shown = |outcome: Option<&Outcome>| {
                outcome.map_or("not called".into(), |outcome| redaction.outcome(outcome))
            };
            Drift {
                function: call.function.clone(),
                vectors: 0,
                call: redaction.call(api),
                corpus: shown(vector.outcomes.get(index)),
                now: shown(now.get(index)),
            }
        };
        drifts.entry(&call.function).or_insert_with(first).vectors += 1;
    }
    drifts.into_values().collect()
}

/// One call of a vector with both sides, as a report would show it.
#[derive(Debug, Clone, Serialize)]
pub struct ShownCall {
    #[serde(skip)]
    pub id: VectorId,
    /// Its place in the vector.
    #[serde(skip)]
    pub index: usize,
    pub call: String,
    pub legacy: String,
    pub port: String,
    pub status: &'static str,
    /// Why it is not `matched`, where the two sides do not show it.
    pub detail: Option<String>,
}

impl ShownCall {
    /// With the calls that lead up to it.
    pub fn new(
        rules: &Rules,
        api: &Api,
        vector: &Vector,
        index: usize,
        answers: &[Answer],
        judgement: &Judgement,
    ) -> Self {
        let [_, legacy, port] = show_call(rules, api, vector, index, answers.get(index));
        let (status, detail) = match judgement {
            Judgement::Matched => ("matched", None),
            Judgement::Diverged(_) => ("diverged", None),
            Judgement::Quarantined => ("quarantined", None),
            Judgement::NotRun { detail, .. } => ("not_run", Some(detail.to_string())),
            Judgement::Outside => ("outside", Some("it is not in the function's domain".into())),
            Judgement::Uncounted => ("uncounted", None),
        };
        let call = Redaction::new(rules, api, &vector.input, index).call(api);
        Self { id: vector.id, index, call, legacy, port, status, detail }
    }
}

/// One call of an input as a report would show it: the call, the Python's outcome and the port's answer.
pub fn show_call(
    rules: &Rules,
    api: &Api,
    vector: &Vector,
    index: usize,
    answer: Option<&Answer>,
) -> [String; 3] {
    let mut redaction = Redaction::new(rules, api, &vector.input, index);
    let outcome = &vector.outcomes[index];
    answer.inspect(|answer| _ = redaction.meet(outcome, answer));
    let port = answer.map_or("not called".into(), |answer| redaction.answer(answer));
    [redaction.last_call(api), redaction.outcome(outcome), port]
}
