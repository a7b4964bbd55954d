//! Judges one request to a service. Only what the framework answers by itself is each side's own.

use pyrity_corpora::service::{REPLY_PARTS, Request, Service};
use pyrity_corpora::{Answer, Effects, End, Fields, PortEnd, Value};

use crate::compare::Comparison;
use crate::difference::{Difference, DifferenceKind};
use crate::judge::Case;
use crate::runs::lasting;

/// Frameworks differ within each of these groups.
const INVALID: [u16; 3] = [400, 415, 422];
const NOT_THERE: [u16; 2] = [404, 405];
const CREDENTIALS: [u16; 2] = [401, 403];
const TOO_MANY: u16 = 429;
const HANDLES: &str = "handles";

impl Case<'_> {
    /// `Ok` holds the detail of an error that is not mapped.
    pub(crate) fn request(
        &self,
        service: &Service,
        comparison: &mut Comparison<'_>,
        answer: &Answer,
    ) -> Result<Option<String>, Difference> {
        let (legacy, port) = (&self.outcome.effects, &answer.effects);
        let reply = match (&self.outcome.end, &answer.end) {
            (End::Replied(python), PortEnd::Replied(rust)) if python == rust => {
                self.reply(comparison, legacy, port).map(|()| None)
            }
            (End::Rejected(python), PortEnd::Replied(rust))
                if self.stands_for(service, *python, *rust) =>
            {
                Ok(None)
            }
            (End::Raised(_), PortEnd::Replied(rust)) if *rust >= 500 || INVALID.contains(rust) => {
                Ok(None)
            }
            (End::Raised(_), PortEnd::Replied(rust)) => {
                Err(self.difference(DifferenceKind::Reply, (*rust).into(), None))
            }
            (End::Replied(python) | End::Rejected(python), PortEnd::Replied(rust)) => {
                let is_unguarded = CREDENTIALS.contains(python) && *rust < 400;
                let kind =
                    if is_unguarded { DifferenceKind::Unguarded } else { DifferenceKind::Reply };
                Err(self.difference(kind, u32::from(*python) << 16 | u32::from(*rust), None))
            }
            (_, PortEnd::Crash(_)) => Err(self.difference(DifferenceKind::NoReply, 0, None)),
            _ => self.ends(comparison, &answer.end),
        };
        match reply.and_then(|unmapped| {
            self.world(comparison, &lasting(legacy), &lasting(port)).map(|()| unmapped)
        }) {
            Err(_) if self.refuses_a_leniency(answer) => Err(Difference::leniency()),
            judged => judged,
        }
    }

    fn reply(
        &self,
        comparison: &mut Comparison<'_>,
        legacy: &Effects,
        port: &Effects,
    ) -> Result<(), Difference> {
        let is_compared = |part: &str| REPLY_PARTS.contains(&part) && part != HANDLES;
        let mut sides: [Fields; 2] = [legacy, port]
            .map(|side| side.world.iter().filter(|(part, _)| is_compared(part)).cloned().collect());
        for (side, held) in sides.iter_mut().zip(self.handles(legacy, port).into_iter().flatten()) {
            side.0.push((HANDLES.into(), Value::List(held)));
        }
        let [legacy, port] = sides;
        comparison.worlds(&self.rules.compare, &legacy, &port).map_err(|unequal| {
            let part = unequal
                .0
                .as_ref()
                .and_then(|spot| REPLY_PARTS.iter().position(|part| spot.path.starts_with(part)));
            self.difference(DifferenceKind::Body, part.unwrap_or(0) as u32, unequal.0)
        })
    }

    /// The terms of the cookies that are only sent back. Such a cookie shows in later replies, so it need
    /// not be set at the same time, and a side may hold more of them, if those are the shorter lived.
    fn handles(&self, legacy: &Effects, port: &Effects) -> Option<[Vec<Value>; 2]> {
        fn held<'e>(effects: impl Iterator<Item = &'e Effects>) -> Option<Vec<Value>> {
            let latest = effects.filter_map(|it| it.world.get(HANDLES)).last()?.children();
            (!latest.is_empty()).then(|| latest.into_iter().cloned().collect())
        }
        legacy.world.get(HANDLES).or(port.world.get(HANDLES))?;
        Some(as_many([
            held(self.earlier.iter().map(|it| &it.effects).chain([legacy]))?,
            held(self.earlier_answers.iter().map(|it| &it.effects).chain([port]))?,
        ]))
    }

    pub(crate) fn shows_an_old_cookie(&self) -> bool {
        let headers = self.call().args.get("headers").and_then(Value::pairs).unwrap_or_default();
        headers.iter().any(|(name, value)| {
            name.as_bytes() == b"Cookie" && value.as_bytes().ends_with(b".cookie")
        })
    }

    /// Whether the port's status will do for a refusal that the Python's framework wrote.
    fn stands_for(&self, service: &Service, python: u16, rust: u16) -> bool {
        let request = Request::of(&self.call().args).unwrap_or_default();
        // A field of an earlier reply may hold anything, unless it is an id.
        let in_path = Request::new(&request.method, &request.path).references();
        let has_bad_parameter =
            service.route_of(&request).is_some_and(|route| !route.takes(&request.path))
                || in_path
                    .iter()
                    .any(|it| !it.field.is_empty() && !it.field.to_lowercase().ends_with("id"));
        let group =
            |status| [&INVALID[..], &NOT_THERE].iter().position(|group| group.contains(&status));
        let is_near = group(rust) == group(python) || (has_bad_parameter && group(rust).is_some());
        python == rust || (group(python).is_some() && (is_near || CREDENTIALS.contains(&rust)))
    }

    /// Whether the port refuses a request that the Python took only by being lenient.
    fn refuses_a_leniency(&self, answer: &Answer) -> bool {
        matches!(self.outcome.end, End::Replied(status) if !CREDENTIALS.contains(&status) && status != TOO_MANY)
            && matches!(answer.end, PortEnd::Replied(status) if INVALID.contains(&status) || status == 404)
            && lasting(&answer.effects).is_empty()
            && !self.api.is_canonical(self.call())
    }
}

/// Leaves out what one side holds beyond the other, but never its first.
fn as_many(mut sides: [Vec<Value>; 2]) -> [Vec<Value>; 2] {
    let [a, b] = &mut sides;
    let (fewer, more) = if a.len() < b.len() { (a, b) } else { (b, a) };
    while more.len() > fewer.len() {
        more.remove((1..more.len()).rfind(|&at| !fewer.contains(&more[at])).unwrap_or(1));
    }
    sides
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_further_and_shorter_lived_handle_is_passed_over() {
        let rows: [(&[i64], &[i64], bool); 5] = [
            (&[60, 5], &[60], true),
            (&[60, 1], &[60, 5, 1], true),
            (&[60, 5], &[5], false),
            (&[60, 5], &[60, 1], false),
            (&[60, 2], &[60, 5, 1], false),
        ];
        for (legacy, port, is_equal) in rows {
            let [a, b] =
                as_many([legacy, port].map(|it| it.iter().map(|&it| Value::int(it)).collect()));
            assert_eq!(a == b, is_equal, "{legacy:?} and {port:?}");
        }
    }
}
