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
    let is_a_lost_append = || {
        let sides = [legacy, port].map(|side| side.map(content_of));
        let is_removed = [legacy, port].contains(&Some(&Value::None));
        !is_removed
            && content_before(case, path).is_some_and(|before| keeps_one_start(before, sides))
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
        (&is_a_lost_append, Trap::Append),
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

/// A file with unusual permissions is a dict of those and its content.
fn content_of(file: &Value) -> &[u8] {
    let mut parts = file.pairs().unwrap_or_default().iter();
    parts.find(|(name, _)| name.as_bytes() == b"content").map_or(file, |(_, it)| it).as_bytes()
}

/// What the file that `path` points into held when the call began.
fn content_before<'a>(case: &Case<'a>, path: &str) -> Option<&'a [u8]> {
    let path = path.strip_suffix("['content']").unwrap_or(path);
    let is_meant = |name: &Value| path == format!("files[{name}]");
    let changed = case.earlier.iter().rev().filter_map(|it| it.effects.world.get("files")?.pairs());
    let written = changed.flatten().find(|(name, _)| is_meant(name));
    written.map(|(_, file)| content_of(file)).or_else(|| {
        case.input.world.files.iter().find_map(|(name, node)| match node {
            Node::File { content, .. } if is_meant(&Value::str(name)) => Some(content.as_bytes()),
            _ => None,
        })
    })
}

/// Whether only one side kept what the file held. A side that has `None` left it as it was.
fn keeps_one_start(before: &[u8], sides: [Option<&[u8]>; 2]) -> bool {
    let added = sides.map(|side| side?.strip_prefix(before).filter(|it| !it.is_empty()));
    match sides {
        _ if before.is_empty() => false,
        [Some(legacy), Some(port)] => {
            // What is written over the start of a longer file leaves its end.
            let is_untruncated = port
                .strip_prefix(legacy)
                .is_some_and(|end| !end.is_empty() && Some(end) == before.get(legacy.len()..));
            // What is written anew may itself begin as the file did.
            let adds_the_other = added[0] == Some(port) || added[1] == Some(legacy);
            added[0].is_some() != added[1].is_some() || adds_the_other || is_untruncated
        }
        // Writing nothing, or what is there already, over a file's start changes nothing.
        [Some(legacy), None] => {
            legacy.is_empty() || added[0].is_some_and(|it| before.starts_with(it))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_lost_append_is_told_from_another_content() {
        let rows = [
            ("0", "0a", Some("a"), true),
            ("a", "aab", Some("ab"), true),
            ("0", "a", Some("0a"), true),
            ("123", "a", Some("a23"), true),
            ("ab", "abab", None, true),
            ("ab", "abc", None, false),
            ("0", "0a", Some("0b"), false),
            ("0", "a", Some("b"), false),
            ("", "a", Some("b"), false),
        ];
        for (before, legacy, port, expected) in rows {
            let sides = [Some(legacy.as_bytes()), port.map(str::as_bytes)];
            assert_eq!(super::keeps_one_start(before.as_bytes(), sides), expected, "{legacy}");
        }
    }
}
