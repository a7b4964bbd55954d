//! Judges one request to a service. Only what the framework answers by itself is each side's own.

use pyrity_corpora::service::{REPLY_PARTS, Request, Service};
use pyrity_corpora::{Answer, Effects, End, Fields, PortEnd, Value};

use crate::compare::Comparison;
use crate::difference::{Difference, DifferenceKind};
use crate::judge::Case;
use crate::runs::lasting;
use crate::sessions::HANDLES;

/// Frameworks differ within each of these groups.
const INVALID: [u16; 3] = [400, 415, 422];
const NOT_THERE: [u16; 2] = [404, 405];
const CREDENTIALS: [u16; 2] = [401, 403];
const TOO_MANY: u16 = 429;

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
            // How a server ends is its host's business; only what it leaves counts.
            (End::Exited(_), PortEnd::Exited(_)) => Ok(None),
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
        for (side, held) in
            sides.iter_mut().zip(self.handles(comparison, legacy, port).into_iter().flatten())
        {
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

    /// Whether the Python fails on some request in a made-up world. A port may see the same fault in its
    /// variables or files as it starts, and refuse to.
    pub(crate) fn is_misconfigured(&self) -> bool {
        let world = &self.input.world;
        self.generated
            && !(world.env.is_empty() && world.files.is_empty())
            && self.api.service_of(&self.signature.name).is_some()
            && self.later.iter().chain([self.outcome]).any(|it| it.end.is_a_servers_failure())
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
