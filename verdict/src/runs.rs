//! Judges one run of a program. Only what the parser answers by itself is each side's own.

use pyrity_corpora::{Answer, Effects, End, Fields, Kind, PortEnd};

use crate::compare::Comparison;
use crate::difference::{Difference, DifferenceKind};
use crate::judge::Case;

impl Case<'_> {
    /// `Ok` holds the detail of an error that is not mapped.
    pub(crate) fn run(
        &self,
        comparison: &mut Comparison<'_>,
        answer: &Answer,
    ) -> Result<Option<String>, Difference> {
        let (legacy, port) = (&self.outcome.effects, &answer.effects);
        let judged = match (&self.outcome.end, &answer.end) {
            (End::Helped, PortEnd::Exited(0)) | (End::Refused, PortEnd::Exited(1..)) => {
                // A program may prepare something before it reads its words, and its port after.
                let left = lasting(port);
                let expected = if left.is_empty() { Fields::default() } else { lasting(legacy) };
                self.world(comparison, &expected, &left).map(|()| None)
            }
            (End::Refused, PortEnd::Exited(0)) => {
                Err(self.difference(DifferenceKind::Accepted, 0, None))
            }
            (End::Helped, PortEnd::Exited(_)) => {
                Err(self.difference(DifferenceKind::NoHelp, 0, None))
            }
            (End::Exited(python), PortEnd::Exited(rust)) if python != rust => {
                let site = u32::from_be_bytes([0, 0, *python, *rust]);
                Err(self.difference(DifferenceKind::Status, site, None))
            }
            (End::Exited(_), PortEnd::Exited(_)) => self
                .stdout(answer)
                .and_then(|()| self.world(comparison, &legacy.world, &port.world))
                .map(|()| None),
            _ => self.ends(comparison, &answer.end).and_then(|unmapped| {
                self.world(comparison, &lasting(legacy), &lasting(port)).map(|()| unmapped)
            }),
        };
        match judged {
            Ok(None) => judged,
            _ if self.lacks_a_leniency(answer) => Err(Difference::leniency()),
            _ => judged,
        }
    }

    /// Whether the port refuses words that the Python's parser took only by being lenient.
    fn lacks_a_leniency(&self, answer: &Answer) -> bool {
        let is_refusal = matches!(answer.end, PortEnd::Exited(status @ 1..) if self.outcome.end != End::Exited(status))
            && answer.effects.stdout.is_none()
            && lasting(&answer.effects).is_empty();
        is_refusal
            && matches!(self.outcome.end, End::Exited(_) | End::Helped)
            && self.api.line_of(self.call()).is_some_and(|line| !line.leniencies.is_empty())
    }

    /// Whether it is a run of a program, or a request.
    pub(crate) fn is_run(&self) -> bool {
        self.signature.kind == Kind::Run
    }
}

pub(crate) fn lasting(effects: &Effects) -> Fields {
    effects.lasting().cloned().collect()
}
