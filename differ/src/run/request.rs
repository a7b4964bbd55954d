//! Inputs on their way to the harness. Calls that cannot be made are answered here, and never sent.

use std::time::Duration;

use pyrity_corpora::{
    Answer, Binding, ClassKind, Fields, Input, New, Param, ParamKind, PortEnd, PortResult, Reason,
    Receiver, Signature, Value, fold_name, stand_ins,
};
use pyrity_world::{Base, Layout};

use super::Harness;
use super::answer::Ended;
use crate::runtime::bytes::{self, Writer, receiver, tag};
use crate::table::Callable;

/// A request grows no further once it has this many bytes.
const FULL: usize = 4 << 20;
const LARGEST_INPUT: usize = 16 << 20;

pub struct HarnessBatch<'a> {
    pub entry: &'a str,
    /// How many inputs the harness gets.
    pub sent: usize,
    inputs: &'a [&'a Input],
    /// For every call of every input, its signature if it is sent, else its answer.
    calls: Vec<Result<&'a Signature, PortEnd>>,
    base: Base,
    body: Writer,
}

impl<'a> HarnessBatch<'a> {
    /// Takes inputs from the front of `inputs`, which are of one entry.
    pub fn of(harness: &'a Harness, inputs: &mut &'a [&'a Input]) -> Self {
        let (all, entry) = (*inputs, inputs.first().map_or("", |input| input.entry()));
        let base = Base::new(
            &harness
                .api
                .functions
                .get(entry)
                .map(|entry| harness.api.base_world(entry))
                .unwrap_or_default(),
        );
        let mut request =
            Self { entry, sent: 0, inputs: &[], calls: Vec::new(), base, body: Writer::default() };
        let find = |function: &str| {
            harness.api.functions.get(function).zip(harness.table.callable(function))
        };
        let (first, mut calls) = (find(entry), Writer::default());
        while let Some((input, rest)) = inputs.split_first().filter(|_| request.body.0.len() < FULL)
        {
            *inputs = rest;
            let own = (!input.world.is_empty()).then(|| request.base.under(&input.world));
            if let Some(detail) = own.as_ref().unwrap_or(&request.base.layout).problem.clone() {
                request.calls.push(Err(PortEnd::Skipped { reason: Reason::Environment, detail }));
                continue;
            }
            let start = calls.bytes(&own.as_ref().map(layout).unwrap_or_default()).0.len();
            let casts = harness.table.casts_of(input);
            for (place, call) in input.calls.iter().enumerate() {
                let planned = plan(
                    harness,
                    input,
                    casts[place],
                    place,
                    if place == 0 { first } else { find(&call.function) },
                    &mut calls,
                );
                let ends = place == 0 && planned.is_err();
                request.calls.push(planned);
                if ends {
                    break;
                }
            }
            if calls.0.len() > start {
                request.body.bytes(&calls.0);
                request.sent += 1;
            }
            calls.0.clear();
        }
        Self { inputs: &all[..all.len() - inputs.len()], ..request }
    }

    pub fn frame(&self, flags: u64, limit: Duration, hangs: u64) -> Vec<u8> {
        let mut head = Writer::default();
        head.number(flags)
            .number(limit.as_millis() as u64)
            .number(hangs)
            .text(&self.base.text)
            .bytes(&layout(&self.base.layout));
        let length = (head.0.len() + self.body.0.len()) as u32;
        [&length.to_le_bytes()[..], &head.0, &self.body.0].concat()
    }

    /// The harness's answers, with those of the calls that it did not get in their places.
    pub fn replies(self, ended: Vec<Ended>) -> impl Iterator<Item = PortResult> {
        let (mut calls, mut ended) = (self.calls.into_iter().peekable(), ended.into_iter());
        self.inputs.iter().map(move |input| {
            if input.calls.is_empty() {
                return PortResult::default();
            }
            if let Some(Err(response)) = calls.next_if(Result::is_err) {
                return PortResult { answers: vec![response.into()], ..PortResult::default() };
            }
            let Some(Ended { answers, features, operands, .. }) = ended.next() else {
                return PortResult::default();
            };
            let mut made = answers.into_iter();
            let mut answers: Vec<Answer> = Vec::with_capacity(input.calls.len());
            let mut is_over = false;
            let makes_instance = matches!(calls.peek(), Some(Ok(entry)) if entry.makes_instance());
            for planned in calls.by_ref().take(input.calls.len()) {
                let answer = match planned {
                    _ if is_over => None,
                    Ok(signature) => made.next().map(|made| made.named(signature)),
                    Err(response) => Some(response.into()),
                };
                is_over = answer.as_ref().is_none_or(|answer| {
                    ends_sequence(&answer.end, makes_instance && answers.is_empty())
                });
                answers.extend(answer);
            }
            PortResult { answers, features, operands, fresh: Vec::new() }
        })
    }
}

fn layout(layout: &Layout) -> Vec<u8> {
    let mut out = Writer::default();
    layout.env.iter().fold(out.count(layout.env.len()), |out, (name, value)| {
        out.text(name).maybe_text(value.as_deref())
    });
    out.number(layout.clock).text(&layout.text).byte(layout.has_stdin.into());
    out.0
}

/// `makes_instance` is true of a first call whose instance the later ones need.
pub fn ends_sequence(response: &PortEnd, makes_instance: bool) -> bool {
    matches!(response, PortEnd::Crash(_) | PortEnd::Timeout)
        || makes_instance && !matches!(response, PortEnd::Returned(_))
}

fn plan<'a>(
    harness: &Harness,
    input: &Input,
    cast: Option<usize>,
    place: usize,
    found: Option<(&'a Signature, &Callable)>,
    out: &mut Writer,
) -> Result<&'a Signature, PortEnd> {
    let call = &input.calls[place];
    let Some((signature, callable)) = found else {
        return Err(match harness.table.binding(&call.function) {
            Binding::NotRun { reason, detail, .. } => PortEnd::Skipped { reason, detail },
            Binding::Bound { .. } => PortEnd::Skipped {
                reason: Reason::Unbound,
                detail: "its signature is not known".into(),
            },
        });
    };
    if let Some(param) = narrowing(signature, callable, &call.args) {
        return Err(PortEnd::Inexpressible {
            param: param.name.clone(),
            detail: match param.kind {
                ParamKind::Assigned => "the port has no setter or public field for it".into(),
                _ => "the port has no such parameter".into(),
            },
            range: false,
        });
    }
    let lacks = |param: &str, what: &str| PortEnd::Inexpressible {
        param: param.into(),
        detail: format!("the port has no form for {what}"),
        range: false,
    };
    for param in signature.params.iter().filter(|it| callable.recasts.is_fixed(&it.name, cast)) {
        if let Some(dtype) = call.args.get(&param.name).and_then(|it| param.ty.strange_dtype(it)) {
            let is_taken =
                callable.recasts.takes.values().any(|it| it.get(&param.name) == Some(&dtype));
            let mix = if is_taken { " beside the other dtypes" } else { "" };
            return Err(lacks(&param.name, &format!("{dtype}{mix}")));
        }
    }
    let (number, _) = callable.build(cast).ok_or_else(|| lacks("self", "its dtype"))?;
    let start = out.0.len();
    write_receiver(harness, input, place, signature, out.count(place));
    arguments(harness, signature, &call.args, out.count(number));
    if out.0.len() > LARGEST_INPUT {
        out.0.truncate(start);
        let detail = "the input is past the limit of 16 MiB".into();
        return Err(PortEnd::Skipped { reason: Reason::Environment, detail });
    }
    Ok(signature)
}

fn write_receiver(
    harness: &Harness,
    input: &Input,
    place: usize,
    signature: &Signature,
    out: &mut Writer,
) {
    let index_of = |on: &Receiver| {
        let followed = harness.api.functions.get(&input.calls.get(on.call)?.function)?;
        followed.params.iter().position(|param| Some(&param.name) == on.param.as_ref())
    };
    match &input.calls[place].on {
        Some(on) => match index_of(on) {
            Some(param) => out.byte(receiver::ARGUMENT).count(on.call).count(param),
            None => out.byte(receiver::RESULT).count(on.call),
        },
        None if signature.needs_instance() || (place == 0 && signature.makes_instance()) => {
            out.byte(receiver::SEQUENCE)
        }
        None => out.byte(receiver::NONE),
    };
}

/// A parameter that the port lacks, and that the call sets to something other than its default.
fn narrowing<'s>(
    signature: &'s Signature,
    callable: &Callable,
    args: &Fields,
) -> Option<&'s Param> {
    let is_set = |param: &&Param| match (args.get(&param.name), param.kind) {
        (Some(value), ParamKind::Rest | ParamKind::Keywords) => !value.children().is_empty(),
        (value, _) => value.is_some() && value != param.default.as_ref(),
    };
    callable.lacking.iter().filter_map(|&index| signature.params.get(index)).find(is_set)
}

fn arguments(harness: &Harness, signature: &Signature, args: &Fields, out: &mut Writer) {
    out.count(signature.params.len());
    for param in &signature.params {
        match (args.get(&param.name), &param.default, param.kind) {
            (None, _, ParamKind::Rest) => out.byte(tag::TUPLE).count(0),
            (None, _, ParamKind::Keywords) => out.byte(tag::DICT).count(0),
            (None, None | Some(Value::Opaque(_)), _) => out.byte(tag::UNKNOWN),
            (Some(Value::New(new)), ..) if stand_ins::is_stand_in(&new.class) => {
                write_stand_in(harness, new, &param.name, out)
            }
            (Some(value), ..) | (None, Some(value), _) => write(harness, value, out),
        };
    }
}

fn write<'w>(harness: &Harness, value: &Value, out: &'w mut Writer) -> &'w mut Writer {
    let all = |out: &'w mut Writer, tag, items: &[Value]| {
        items.iter().fold(out.byte(tag).count(items.len()), |out, item| write(harness, item, out))
    };
    match value {
        Value::None => out.byte(tag::NONE),
        Value::Bool(flag) => out.byte(if *flag { tag::TRUE } else { tag::FALSE }),
        Value::Int(number) => match i64::try_from(number) {
            Ok(small) => out.byte(tag::INT).signed(small),
            Err(_) => out.byte(tag::DIGITS).text(&number.to_string()),
        },
        Value::Float(number) => out.byte(tag::FLOAT).number(number.0.to_bits()),
        Value::Str(text) => out.byte(tag::STR).text(text),
        Value::Bytes(bytes) => out.byte(tag::BYTES).bytes(bytes),
        Value::List(items) | Value::Unordered(items) => all(out, tag::LIST, items),
        Value::Tuple(items) => all(out, tag::TUPLE, items),
        Value::Set(items) => all(out, tag::SET, items),
        Value::Iter(items) => all(out, tag::ITER, items),
        Value::Dict(pairs) | Value::OrderedDict(pairs) => {
            let out = out.byte(tag::DICT).count(pairs.len());
            pairs
                .iter()
                .fold(out, |out, (key, value)| write(harness, value, write(harness, key, out)))
        }
        Value::Scalar(kind, text) => out.byte(tag::SCALAR).text(&kind.word()).text(text),
        Value::Array(array) => {
            let out =
                out.byte(tag::ARRAY).text(&array.dtype().to_string()).count(array.shape().len());
            let out = array.shape().iter().fold(out, |out, &length| out.count(length));
            let layout = match array.layout() {
                pyrity_corpora::Layout::Rows => bytes::layout::ROWS,
                pyrity_corpora::Layout::Columns => bytes::layout::COLUMNS,
                pyrity_corpora::Layout::Strided => bytes::layout::STRIDED,
                pyrity_corpora::Layout::Reversed => bytes::layout::REVERSED,
            };
            write(harness, &array.nested(), out.byte(layout))
        }
        Value::Member(member) => {
            let out = out
                .byte(tag::MEMBER)
                .text(&member.class)
                .text(&fold_name(&member.name))
                .byte(member.value.is_some().into());
            member.value.iter().fold(out, |out, value| write(harness, value, out))
        }
        Value::New(new) if stand_ins::is_stand_in(&new.class) => {
            write_stand_in(harness, new, "", out)
        }
        Value::Built(built) if built.class == stand_ins::SAME => {
            out.byte(tag::OPAQUE).text("one object twice")
        }
        Value::Built(built) => write(harness, &built.value, out),
        Value::New(new) => write_new(harness, new, out),
        Value::Surrogates(_) => out.byte(tag::OPAQUE).text("a lone surrogate"),
        Value::Cut(_) | Value::Object(_) | Value::Opaque(_) | Value::Digest(_) => {
            out.byte(tag::OPAQUE).text("a value that cannot be rebuilt")
        }
    }
}

fn write_stand_in<'w>(
    harness: &Harness,
    new: &New,
    label: &str,
    out: &'w mut Writer,
) -> &'w mut Writer {
    let out = out.byte(tag::STAND_IN).text(&new.class).text(label).count(new.args.0.len());
    new.args.values().fold(out, |out, value| write(harness, value, out))
}

/// The standard value that an instance also is, if its class leaves that to the standard one.
fn content_of<'v>(harness: &Harness, new: &'v New, constructor: &Signature) -> Option<&'v Value> {
    let class = harness.api.classes.get(&new.class)?;
    let is_inherited = constructor.line == class.line
        && matches!(&constructor.params[..], [only] if only.kind == ParamKind::PositionalOnly);
    let is_passed_on = class.is_its_argument && constructor.params.len() == 1;
    new.args.values().next().filter(|_| is_inherited || is_passed_on)
}

fn write_new<'w>(harness: &Harness, new: &New, out: &'w mut Writer) -> &'w mut Writer {
    let Some(signature) = harness.api.constructor(&new.class) else {
        return out.byte(tag::OPAQUE).text("an object whose constructor is not known");
    };
    let callable = harness
        .table
        .callable(&signature.name)
        .filter(|callable| narrowing(signature, callable, &new.args).is_none());
    if let (None, Some(content)) = (callable, content_of(harness, new, signature)) {
        return write(harness, content, out);
    }
    callable.iter().fold(out.byte(tag::NEW).byte(callable.is_some().into()), |out, callable| {
        out.count(callable.number)
    });
    arguments(harness, signature, &new.args, out);
    let is_record =
        harness.api.classes.get(&new.class).is_some_and(|class| class.kind == ClassKind::Record);
    let fields = if is_record { &signature.params[..] } else { &[] };
    fields.iter().fold(out.count(fields.len()), |out, field| out.text(&field.name))
}
