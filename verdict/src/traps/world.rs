//! The traps of files, variables and databases.

use pyrity_corpora::{Node, PortEnd, Value};

use crate::judge::Case;
use crate::world::as_json;
use crate::{DifferenceKind, FirstDifference, Trap};

pub(super) fn recognise(
    case: &Case<'_>,
    kind: DifferenceKind,
    spot: Option<&FirstDifference>,
) -> Option<Trap> {
    let (world, end) = (&case.input.world, &case.answer?.end);
    let path = spot.map_or("", |spot| &spot.path);
    let [legacy, port] = spot.map_or([None; 2], |spot| [spot.legacy.as_ref(), spot.port.as_ref()]);
    let has_return = |value: &Value| value.as_bytes().contains(&b'\r');
    let keeps_one_start = |(name, node): (&String, &Node)| match (node, legacy, port) {
        (Node::File { content, .. }, Some(legacy), Some(port))
            if path == format!("files[{}]", Value::str(name)) =>
        {
            // What is written over the start of a longer file leaves its end.
            let (short, long) = (legacy.as_bytes(), port.as_bytes());
            let is_untruncated = long.len() > short.len()
                && long.strip_prefix(short) == content.as_bytes().get(short.len()..)
                && long.starts_with(short);
            let appends = |now: &Value| {
                now.as_bytes().len() > content.as_bytes().len()
                    && now.as_bytes().starts_with(content.as_bytes())
            };
            // What is written anew may itself begin as the file did.
            let only_adds = |one: &Value, other: &Value| {
                one.as_bytes().strip_prefix(content.as_bytes()) == Some(other.as_bytes())
            };
            !content.as_bytes().is_empty()
                && (appends(legacy) != appends(port)
                    || is_untruncated
                    || only_adds(legacy, port)
                    || only_adds(port, legacy))
        }
        // Writing nothing without truncating changes nothing.
        (Node::File { .. }, Some(legacy), None)
            if path == format!("files[{}]", Value::str(name)) =>
        {
            *legacy == Value::str("")
        }
        _ => false,
    };
    // What is left of an earlier, longer content is no matter of layout.
    let is_same_json = || {
        let has_a_tail = legacy.zip(port).is_some_and(|(legacy, port)| {
            port.as_bytes().strip_prefix(legacy.as_bytes()).is_some_and(|tail| tail != b"\n")
        });
        !has_a_tail
            && legacy.and_then(as_json).is_some_and(|json| Some(json) == port.and_then(as_json))
    };
    let signs: [(&dyn Fn() -> bool, Trap); 6] = [
        (&|| world.files.iter().any(keeps_one_start), Trap::Append),
        (
            &|| {
                world.values().into_iter().any(has_return)
                    && port.is_some_and(has_return)
                    && !legacy.is_some_and(has_return)
            },
            Trap::Newlines,
        ),
        (&|| path.starts_with("files[") && is_same_json(), Trap::SameJson),
        (
            &|| {
                kind == DifferenceKind::Error
                    && matches!(end, PortEnd::Error { shown, .. } if shown.contains("FOREIGN KEY") || shown.contains("extended_code: 787"))
            },
            Trap::ForeignKeys,
        ),
        (
            &|| {
                path.starts_with("tables[")
                    && (port.is_none() || !case.raised().is_empty())
                    && has_rows(case)
            },
            Trap::Transaction,
        ),
        (&|| world.env.values().any(|value| *value == Value::str("")), Trap::EmptyVariable),
    ];
    signs.into_iter().find(|(holds, _)| holds()).map(|(_, trap)| trap)
}

/// Whether one side alone changed rows.
fn has_rows(case: &Case<'_>) -> bool {
    let changes_rows = |tables: Option<&Value>| {
        tables.is_some_and(|tables| {
            tables.any(&mut |part| matches!(part.as_bytes(), b"added" | b"removed"))
        })
    };
    changes_rows(case.outcome.effects.world.get("tables"))
        != changes_rows(case.answer.and_then(|answer| answer.effects.world.get("tables")))
}
