//! Reads what the harness answers. It comes out of the sandbox, so none of it is trusted.

use std::time::Duration;

use pyrity_corpora::{
    Answer, Array, Dtype, Effects, Failure, Fields, Member, Object, PortEnd, Reason, Scalar,
    Signature, Value,
};
use pyrity_world::Changes;
use pyrity_world::record::event;
use serde::Deserialize;
use serde::de::IntoDeserializer;

use super::names;
use crate::places::Places;
use crate::runtime::bytes::{Reader, record, tag};

const DEEPEST: usize = 200;

/// All that the harness said of one input.
#[derive(Default)]
pub struct Ended {
    pub answers: Vec<Unnamed>,
    pub features: Vec<u32>,
    pub operands: Vec<(Value, Value)>,
    pub spent: Duration,
    pub hung: bool,
}

/// An answer that has its parameters by index.
pub struct Unnamed {
    end: PortEnd,
    refused: usize,
    after: Vec<(usize, Value)>,
    effects: Effects,
    failure: Option<Box<Failure>>,
}

impl From<PortEnd> for Unnamed {
    fn from(end: PortEnd) -> Self {
        Self { end, refused: 0, after: Vec::new(), effects: Effects::default(), failure: None }
    }
}

impl Unnamed {
    pub fn named(mut self, signature: &Signature) -> Answer {
        let name = |index: usize| {
            signature.params.get(index).map(|param| param.name.clone()).unwrap_or_default()
        };
        if let PortEnd::Inexpressible { param, .. } = &mut self.end {
            *param = name(self.refused);
        }
        Answer {
            end: self.end,
            effects: Effects {
                after: self.after.into_iter().map(|(index, value)| (name(index), value)).collect(),
                ..self.effects
            },
            failure: self.failure,
            is_from_python: false,
        }
        .tidied(signature)
    }

    fn read(kind: u8, input: &mut Reader, places: &Places) -> Option<Self> {
        let (mut refused, mut failure) = (0, None);
        let end = match kind {
            record::RETURNED => PortEnd::Returned(value(input, 0)?),
            record::ABSENT => PortEnd::Absent,
            record::ERROR => {
                let (ty, debug, error) = (input.text()?, input.text()?, value(input, 0)?);
                let message = input.maybe(Reader::text)?;
                let yielded = input
                    .maybe(|input| value(input, 0))?
                    .map(|items| items.children().into_iter().cloned().collect());
                failure = Some(Box::new(Failure {
                    fields: names::error_fields(&error),
                    message,
                    yielded,
                    ..Failure::default()
                }));
                names::error(&ty, &debug, &error)
            }
            record::PANIC => {
                let message = input.text()?;
                PortEnd::Panic {
                    message,
                    location: places.locate(input.text()?.as_str().into(), input.number()? as u32),
                }
            }
            record::REFUSED => {
                refused = input.count()?;
                let detail = format!("{} {}", names::short(&input.text()?), input.text()?);
                PortEnd::Inexpressible { param: String::new(), detail, range: input.flag()? }
            }
            record::SKIPPED => {
                PortEnd::Skipped { reason: Reason::Signature, detail: input.text()? }
            }
            _ => return None,
        };
        let after = input.many(|input| input.count().zip(value(input, 0)))?;
        Some(Self { end, refused, after, effects: effects(input)?, failure })
    }
}

/// What a call printed, and what it did to its world and beyond.
fn effects(input: &mut Reader) -> Option<Effects> {
    let stdout = Effects::printed(input.bytes()?.to_vec());
    let events = input.maybe(Reader::number)?.map_or(event::UNWATCHED, |events| events as u32);
    let (mut touches, mut outside) = pyrity_world::touches(events, input.bytes()?);
    let silent = |_| Changes {
        problem: Some("pyrity's helper does not answer in the sandbox".into()),
        ..Changes::default()
    };
    let mut changes: Changes = input
        .maybe(Reader::bytes)?
        .map(|answer| serde_json::from_slice(answer).unwrap_or_else(silent))
        .unwrap_or_default();
    outside.extend(
        changes
            .problem
            .map(|problem| format!("has a world that cannot be laid out or read: {problem}")),
    );
    outside.extend(input.flag()?.then(|| "leaves a process running".into()));
    outside.append(&mut changes.effects);
    touches.append(&mut changes.touches);
    changes.world.0.extend(input.many(|input| input.text().zip(value(input, 0)))?);
    Some(Effects { stdout, world: changes.world, outside, touches, ..Effects::default() })
}

impl Ended {
    pub fn read(input: &mut Reader, places: &Places) -> Option<Self> {
        let mut ended = Self { answers: Vec::with_capacity(1), ..Self::default() };
        let mut is_unstable = false;
        loop {
            match input.byte()? {
                record::END => break,
                record::HANG => ended.hung = true,
                record::UNSTABLE => is_unstable = true,
                record::TIMEOUT => ended.answers.push(PortEnd::Timeout.into()),
                record::CRASH => ended.answers.push(PortEnd::Crash(input.text()?).into()),
                kind => ended.answers.push(Unnamed::read(kind, input, places)?),
            }
        }
        if is_unstable {
            ended.answers = vec![PortEnd::Unstable.into()];
        }
        ended.spent = Duration::from_nanos(input.number()?);
        ended.features = input.many(|input| input.number()?.try_into().ok())?;
        ended.operands =
            input.many(|input| Some((Value::int(input.signed()?), Value::int(input.signed()?))))?;
        for texts in input.many(|input| Some([input.bytes()?.to_vec(), input.bytes()?.to_vec()]))? {
            let [left, right] = texts.clone().map(Value::content);
            ended.operands.extend([(left, right), texts.map(Value::Bytes).into()]);
        }
        Some(ended)
    }
}

fn value(input: &mut Reader, depth: usize) -> Option<Value> {
    let inner = |input: &mut Reader| value(input, depth + 1);
    Some(match input.byte().filter(|_| depth < DEEPEST)? {
        tag::NONE => Value::None,
        tag::TRUE => Value::Bool(true),
        tag::FALSE => Value::Bool(false),
        tag::INT => Value::int(input.signed()?),
        tag::DIGITS => Value::Int(input.text()?.parse().ok()?),
        tag::FLOAT => Value::float(f64::from_bits(input.number()?)),
        tag::STR => Value::Str(input.text()?),
        tag::BYTES => Value::Bytes(input.bytes()?.to_vec()),
        tag::LIST => Value::List(input.many(inner)?),
        tag::TUPLE => Value::Tuple(input.many(inner)?),
        tag::SET => Value::set(input.many(inner)?),
        tag::ITER => Value::Iter(input.many(inner)?),
        tag::CUT => Value::Cut(input.many(inner)?),
        tag::DICT => Value::OrderedDict(input.many(|input| inner(input).zip(inner(input)))?),
        tag::HASHED => {
            // A `HashMap` has another order in each process, and reports must not.
            let mut pairs = input.many(|input| inner(input).zip(inner(input)))?;
            pairs.sort();
            Value::Dict(pairs)
        }
        tag::SCALAR => {
            let kind: Result<_, serde::de::value::Error> =
                Scalar::deserialize(input.text()?.into_deserializer());
            Value::Scalar(kind.ok()?, input.text()?)
        }
        tag::ARRAY => array(&input.text()?, input.many(Reader::count)?, inner(input)?),
        tag::MEMBER => Value::Member(Box::new(Member {
            class: input.text()?,
            name: input.text()?,
            value: input.maybe(inner)?,
            text: input.maybe(Reader::text)?,
        })),
        tag::OBJECT => Value::Object(Box::new(Object {
            class: names::short(&input.text()?),
            fields: Fields(input.many(|input| input.text().zip(inner(input)))?),
            plain: input.maybe(inner)?,
            text: input.maybe(Reader::text)?,
        })),
        tag::OPAQUE => Value::Opaque(names::short(&input.text()?)),
        _ => return None,
    })
}

/// An array whose elements are of a Rust type that numpy has no dtype for stays nested lists.
fn array(element: &str, shape: Vec<usize>, nested: Value) -> Value {
    let element = names::short(element).replace("size", "64");
    let made = || {
        let dtype = Dtype::ALL.into_iter().find(|dtype| dtype.rust_name() == element)?;
        Array::new(dtype, shape, Array::of(&nested, Some(dtype))?.items())
    };
    made().map_or(nested, Value::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_records_are_refused_without_a_panic() {
        let whole = [
            record::RETURNED,
            tag::LIST,
            2,
            tag::STR,
            1,
            b'a',
            tag::INT,
            3,
            0,
            0,
            1,
            0,
            0,
            0,
            0,
            0,
            record::END,
            0,
            0,
            0,
            0,
        ];
        let read = |bytes: &[u8]| Ended::read(&mut Reader(bytes), &Places::default());
        let answers = read(&whole).unwrap().answers;
        assert_eq!(
            answers[0].end,
            PortEnd::Returned(Value::List(vec![Value::str("a"), Value::int(-2)]))
        );
        for length in 0..whole.len() {
            assert!(read(&whole[..length]).is_none());
            for byte in 0..=255 {
                let mut changed = whole;
                changed[length] = byte;
                read(&changed);
            }
        }
        let endless = [vec![record::RETURNED], [tag::LIST, 1].repeat(1_000_000)].concat();
        assert!(read(&endless).is_none());
    }
}
