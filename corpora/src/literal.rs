//! Values and calls written as Python that can be pasted.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter, Write};

use crate::program::Run;
use crate::{
    Api, Call, Fields, Float, Input, Kind, Moment, ParamKind, Receiver, Scalar, Signature, Value,
    short_name,
};

/// Marks an opaque value that stands for a variable while an input is shown.
const VARIABLE: char = '\0';

/// Whether a reader could miss or mistake a character, so that it is shown as an escape.
pub fn is_invisible(char: char) -> bool {
    let escaped_by_std = !char.is_ascii() && char.escape_debug().next() == Some('\\');
    char.is_control() || escaped_by_std || (char.is_whitespace() && char != ' ')
}

fn quoted(
    f: &mut Formatter<'_>,
    points: impl Iterator<Item = u32> + Clone,
    ascii: bool,
) -> fmt::Result {
    let has = |quote: char| points.clone().any(|point| point == u32::from(quote));
    let quote = if has('\'') && !has('"') { '"' } else { '\'' };
    f.write_char(quote)?;
    for point in points {
        match char::from_u32(point) {
            Some('\n') => f.write_str("\\n"),
            Some('\r') => f.write_str("\\r"),
            Some('\t') => f.write_str("\\t"),
            Some(char) if char == quote || char == '\\' => write!(f, "\\{char}"),
            Some(char) if !is_invisible(char) && (char.is_ascii() || !ascii) => f.write_char(char),
            _ if point <= 0xff => write!(f, "\\x{point:02x}"),
            _ if point <= 0xffff => write!(f, "\\u{point:04x}"),
            _ => write!(f, "\\U{point:08x}"),
        }?;
    }
    f.write_char(quote)
}

fn joined<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Writes a sequence that is mostly one repeated unit as `head + unit * times + tail`.
fn folded<T: PartialEq>(
    f: &mut Formatter<'_>,
    items: &[T],
    write: impl Fn(&mut Formatter<'_>, &[T]) -> fmt::Result,
) -> fmt::Result {
    let Some(Repetition { head, unit, times, tail }) = Repetition::of(items) else {
        return write(f, items);
    };
    if !head.is_empty() {
        write(f, head)?;
        f.write_str(" + ")?;
    }
    write(f, unit)?;
    write!(f, " * {times}")?;
    if !tail.is_empty() {
        f.write_str(" + ")?;
        write(f, tail)?;
    }
    Ok(())
}

struct Repetition<'a, T> {
    head: &'a [T],
    unit: &'a [T],
    times: usize,
    tail: &'a [T],
}

impl<'a, T: PartialEq> Repetition<'a, T> {
    /// Up to this length, a run is read as easily as its folded form.
    const SHORT: usize = 40;
    const LONGEST_UNIT: usize = 12;

    /// A run that fills more than half of the items passes through the middle.
    fn of(items: &'a [T]) -> Option<Self> {
        let middle = items.len() / 2;
        (1..=Self::LONGEST_UNIT).find_map(|width| {
            let repeats =
                |&at: &usize| items.get(at + width).is_some_and(|next| *next == items[at]);
            let before = (0..middle).rev().take_while(repeats).count();
            let times = 1 + (before + (middle..).take_while(repeats).count()) / width;
            let (head, rest) = items.split_at(middle - before);
            let (run, tail) = rest.split_at_checked(times * width)?;
            (run.len() > middle.max(Self::SHORT)).then(|| Self {
                head,
                unit: &run[..width],
                times,
                tail,
            })
        })
    }
}

/// Whether `[value] * 2` is the same to a callee as two values of its own.
fn is_immutable(value: &Value) -> bool {
    use Value::*;
    matches!(value, None | Bool(_) | Int(_) | Float(_) | Str(_) | Bytes(_))
}

fn keywords(fields: &Fields) -> String {
    joined(fields.iter().map(|(name, value)| format!("{name}={value}")))
}

fn scalar(f: &mut Formatter<'_>, kind: Scalar, text: &str) -> fmt::Result {
    let moment = Moment::of(text);
    let maker = match kind {
        Scalar::DateTime if !moment.zone.is_empty() => {
            scalar(f, kind, &Moment { zone: "", ..moment }.to_string())?;
            let method = if moment.offset.is_empty() { "replace(tzinfo=" } else { "astimezone(" };
            return write!(f, ".{method}ZoneInfo({}))", Value::str(moment.zone));
        }
        Scalar::Offset => match Moment::offset_seconds(text) {
            Some(0) => return f.write_str("timezone.utc"),
            Some(seconds) => return write!(f, "timezone(timedelta(seconds={seconds}))"),
            None => "timezone",
        },
        Scalar::Zone => "ZoneInfo",
        Scalar::TimeDelta => return timedelta(f, text),
        Scalar::Decimal => "Decimal",
        Scalar::Fraction => "Fraction",
        Scalar::Complex => "complex",
        Scalar::Date => "date.fromisoformat",
        Scalar::Time => "time.fromisoformat",
        Scalar::DateTime => "datetime.fromisoformat",
        Scalar::Uuid => "UUID",
        Scalar::Path => "Path",
    };
    write!(f, "{maker}({})", Value::str(text))
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("None"),
            Self::Bool(flag) => f.write_str(if *flag { "True" } else { "False" }),
            Self::Int(number) => write!(f, "{number}"),
            Self::Float(Float(number)) if number.is_finite() => write!(f, "{number:?}"),
            Self::Float(Float(number)) => {
                write!(f, "float('{}')", number.to_string().to_lowercase())
            }
            Self::Str(text) => {
                let points: Vec<u32> = text.chars().map(u32::from).collect();
                folded(f, &points, |f, points| quoted(f, points.iter().copied(), false))
            }
            Self::Surrogates(points) => quoted(f, points.iter().copied(), false),
            Self::Bytes(bytes) => folded(f, bytes, |f, bytes| {
                f.write_char('b')?;
                quoted(f, bytes.iter().copied().map(u32::from), true)
            }),
            Self::List(items) | Self::Iter(items) if items.iter().all(is_immutable) => {
                folded(f, items, |f, items| write!(f, "[{}]", joined(items)))
            }
            Self::List(items) | Self::Iter(items) | Self::Unordered(items) => {
                write!(f, "[{}]", joined(items))
            }
            Self::Cut(items) => write!(f, "[{}, ...]", joined(items)),
            Self::Tuple(items) if items.len() == 1 => write!(f, "({},)", items[0]),
            Self::Tuple(items) => write!(f, "({})", joined(items)),
            Self::Set(items) if items.is_empty() => f.write_str("set()"),
            Self::Set(items) => write!(f, "{{{}}}", joined(items)),
            Self::Digest(_) => f.write_str("<redacted>"),
            Self::Dict(pairs) | Self::OrderedDict(pairs) => write!(
                f,
                "{{{}}}",
                joined(pairs.iter().map(|(key, value)| format!("{key}: {value}")))
            ),
            Self::Scalar(kind, text) => scalar(f, *kind, text),
            Self::Array(array) => array.fmt(f),
            Self::Member(member) => write!(f, "{}.{}", short_name(&member.class), member.name),
            Self::New(new) => write!(f, "{}({})", short_name(&new.class), keywords(&new.args)),
            Self::Built(built) => match &built.zone {
                Self::None => match built.class.trim_end_matches(']').split_once('[') {
                    Some((class, factory)) => {
                        write!(f, "{}({factory}, {})", short_name(class), built.value)
                    }
                    None => write!(f, "{}({})", short_name(&built.class), built.value),
                },
                Self::Str(global) => write!(f, "{}.replace(tzinfo={global})", built.value),
                zone => write!(f, "{}.replace(tzinfo={zone})", built.value),
            },
            Self::Object(object) => {
                let content = match (&object.plain, &object.text) {
                    _ if !object.fields.is_empty() => keywords(&object.fields),
                    (Some(plain), _) => plain.to_string(),
                    (None, Some(text)) => Value::str(text).to_string(),
                    (None, None) => String::new(),
                };
                write!(f, "{}({content})", short_name(&object.class))
            }
            Self::Opaque(name) => match name.strip_prefix(VARIABLE) {
                Some(variable) => f.write_str(variable),
                None => write!(f, "<{name}>"),
            },
        }
    }
}

impl Api {
    /// An input as one line of Python: `total([1], rate=0.2)`, or `o = Account('ada'); o.hold('car', 10)`.
    /// The runs of a program are written for a shell. Its world follows as a comment.
    pub fn show(&self, input: &Input) -> String {
        let calls = match self.program_of(input.entry()) {
            Some((name, program)) if program.service.is_some() => {
                format!(
                    "{name} {}",
                    Vec::from_iter(input.requests().iter().map(ToString::to_string)).join("; ")
                )
            }
            Some((name, _)) => {
                let runs = input.calls.iter().filter_map(Run::of).map(|run| format!("{name}{run}"));
                runs.collect::<Vec<_>>().join("; ")
            }
            None => self.show_calls(input),
        };
        if input.world.is_empty() { calls } else { format!("{calls}  # where {}", input.world) }
    }

    /// Whatever a later call is made on gets a name: `o`, then `o2` and so on.
    fn show_calls(&self, input: &Input) -> String {
        let receivers: Vec<_> = input.calls.iter().map(|call| self.receiver(call)).collect();
        let named: BTreeSet<&Receiver> = receivers.iter().flatten().collect();
        let name_of = |receiver: &Receiver| match named.iter().position(|it| *it == receiver)? {
            0 => Some("o".to_owned()),
            place => Some(format!("o{}", place + 1)),
        };
        let mut statements = Vec::new();
        for (index, (call, receiver)) in input.calls.iter().zip(&receivers).enumerate() {
            let mut args = call.args.clone();
            for (param, value) in &mut args.0 {
                if let Some(name) = name_of(&Receiver { call: index, param: Some(param.clone()) }) {
                    statements.push(format!("{name} = {}", self.show_value(value)));
                    *value = Value::Opaque(format!("{VARIABLE}{name}"));
                }
            }
            let target = receiver.as_ref().and_then(name_of).unwrap_or_default();
            let text = self.show_call(&call.function, &args, &target);
            statements.push(match name_of(&Receiver { call: index, param: None }) {
                Some(name) => format!("{name} = {text}"),
                None => text,
            });
        }
        statements.join("; ")
    }

    /// What a call is made on, if it needs an instance.
    fn receiver(&self, call: &Call) -> Option<Receiver> {
        let is_method = self.functions.get(&call.function)?.needs_instance();
        is_method.then(|| call.on.clone().unwrap_or(Receiver { call: 0, param: None }))
    }

    fn show_call(&self, function: &str, args: &Fields, receiver: &str) -> String {
        let name = short_name(function);
        let Some(signature) = self.functions.get(function) else {
            return format!("{name}({})", keywords(args));
        };
        let arguments = self.show_arguments(signature, args);
        let class = signature.class.as_deref().map(short_name);
        match (signature.kind, class) {
            (Kind::Constructor, Some(class)) => format!("{class}({arguments})"),
            (Kind::Method, _) => format!("{receiver}.{name}({arguments})"),
            (Kind::Attribute, _) if args.is_empty() => format!("{receiver}.{name}"),
            (Kind::Attribute, _) => format!("{receiver}.{name} = {arguments}"),
            (Kind::Constant, Some(class)) => format!("{class}.{name}"),
            (Kind::Constant, None) => name.to_owned(),
            (_, Some(class)) => format!("{class}.{name}({arguments})"),
            (_, None) => format!("{name}({arguments})"),
        }
    }

    /// An argument list, by position as far as Python allows.
    pub fn show_arguments(&self, signature: &Signature, args: &Fields) -> String {
        let mut shown = Vec::new();
        let mut in_order = true;
        for param in &signature.params {
            match (param.kind, args.get(&param.name)) {
                (_, None) => in_order = false,
                (ParamKind::Rest, Some(rest)) => {
                    shown.extend(rest.children().into_iter().map(|item| self.show_value(item)))
                }
                (ParamKind::Keywords, Some(keywords)) => {
                    shown.push(format!("**{}", self.show_value(keywords)))
                }
                (
                    ParamKind::PositionalOnly | ParamKind::Positional | ParamKind::Assigned,
                    Some(value),
                ) if in_order => shown.push(self.show_value(value)),
                (_, Some(value)) => {
                    shown.push(format!("{}={}", param.name, self.show_value(value)))
                }
            }
        }
        shown.join(", ")
    }

    /// Like `Display`, but a constructor's arguments follow its signature.
    fn show_value(&self, value: &Value) -> String {
        match value {
            Value::New(new) => match self.constructor(&new.class) {
                Some(init) => {
                    format!("{}({})", short_name(&new.class), self.show_arguments(init, &new.args))
                }
                None => value.to_string(),
            },
            Value::List(items) if !items.iter().all(is_immutable) => {
                format!("[{}]", joined(items.iter().map(|item| self.show_value(item))))
            }
            _ => value.to_string(),
        }
    }
}

/// In the units that a person would use. Each part has the sign of the whole.
fn timedelta(f: &mut Formatter<'_>, microseconds: &str) -> fmt::Result {
    const UNITS: [(&str, i128); 5] = [
        ("days", 86_400_000_000),
        ("hours", 3_600_000_000),
        ("minutes", 60_000_000),
        ("seconds", 1_000_000),
        ("microseconds", 1),
    ];
    let mut rest = match microseconds.parse::<i128>() {
        Ok(0) => return f.write_str("timedelta(0)"),
        Ok(all) => all,
        Err(_) => return write!(f, "timedelta(microseconds={})", microseconds.escape_debug()),
    };
    let parts = UNITS.into_iter().filter_map(|(unit, size)| {
        let count = rest / size;
        rest %= size;
        (count != 0).then(|| format!("{unit}={count}"))
    });
    write!(f, "timedelta({})", joined(parts))
}
