//! `ZoneInfo`, and a `datetime` in one, as chrono-tz has them.

use std::any::Any;

use crate::their_chrono::{DateTime, FixedOffset, TimeZone};
use crate::their_chrono_tz::Tz;

use crate::rt::civil::Awareness;
use crate::rt::{civil, Refusal, Value};

pub fn zone_name(zone: &dyn Any) -> Option<&'static str> {
    zone.downcast_ref::<Tz>().map(|zone| zone.name())
}

fn zoned(value: &Value) -> Option<DateTime<Tz>> {
    let (parts, zone) = (civil::in_any_zone(value)?, civil::zone(value)?.parse::<Tz>().ok()?);
    let local = crate::with_chrono::local(parts)?;
    match parts.2 {
        Some(offset) => {
            Some(FixedOffset::east_opt(offset)?.from_local_datetime(&local).single()?.with_timezone(&zone))
        }
        None => zone.from_local_datetime(&local).earliest(),
    }
}

decodes! { |value, call|
    [] Tz => {
        let name = civil::zone(value).filter(|_| civil::text(value, "datetime").is_none());
        name.ok_or_else(|| Refusal::kind::<Self>(value))?.parse().map_err(|_| Refusal::value::<Self>())?
    };
    [] DateTime<Tz> => zoned(value).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Zone))?;
}

encodes! { |this, encoder| [] Tz => Value::scalar("zone", this.name()); }
