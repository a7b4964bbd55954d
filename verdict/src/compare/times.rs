//! Times with their offsets and zones.

use pyrity_corpora::{Moment, Scalar, Value};

use super::{Compared, Comparison};
use crate::path::Trail;

pub(super) fn is_about_zones(legacy: Scalar, port: Scalar) -> bool {
    use Scalar::{DateTime, Offset, Zone};
    matches!((legacy, port), (DateTime, DateTime) | (Offset | Zone, Offset | Zone))
}

/// The same reading of the clock at the same offset, and in the same zone if the Python names one.
pub(super) fn is_same(legacy: &str, port: &str) -> bool {
    let (legacy, port) = (Moment::of(legacy), Moment::of(port));
    is_same_clock(legacy, port) && (!has_zone(legacy) || legacy.zone == port.zone)
}

fn has_zone(moment: Moment<'_>) -> bool {
    !moment.zone.is_empty() && !Moment::is_utc(moment.zone)
}

fn is_same_clock(legacy: Moment<'_>, port: Moment<'_>) -> bool {
    fn seconds(moment: Moment<'_>) -> (&str, &str) {
        let (whole, fraction) = moment.local.split_once('.').unwrap_or((moment.local, ""));
        (whole, fraction.trim_end_matches('0'))
    }
    // An argument that one side left as it was may name only its zone.
    let leaves_it_open = |it: Moment<'_>| it.offset.is_empty() && !it.zone.is_empty();
    let is_open = legacy.zone == port.zone && (leaves_it_open(legacy) || leaves_it_open(port));
    seconds(legacy) == seconds(port) && (legacy.offset == port.offset || is_open)
}

impl Comparison<'_> {
    pub(super) fn times(
        &mut self,
        at: &Trail<'_>,
        [legacy, port]: [&Value; 2],
        [python, rust]: [(Scalar, &str); 2],
    ) -> Compared {
        if python.0 != Scalar::DateTime {
            let is_utc = |text: &str| text == Moment::UTC || Moment::is_utc(text);
            let is_equal = python == rust || (is_utc(python.1) && is_utc(rust.1));
            return self.require(is_equal, at, legacy, port);
        }
        let moments = (Moment::of(python.1), Moment::of(rust.1));
        if has_zone(moments.0) && moments.1.zone.is_empty() && is_same_clock(moments.0, moments.1) {
            return self.unseen(at, format_args!(
                "is in a named zone, and the port gives only its offset; return a type that has the \
                 zone, or `observe` it under [type.\"datetime.datetime\"]"
            ));
        }
        self.require(is_same(python.1, rust.1), at, legacy, port)
    }
}
