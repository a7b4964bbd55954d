"""Time zones, and the times that are in them, to and from their text."""

from __future__ import annotations

import sys
from datetime import datetime, time, timezone

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def name_of(zone: object) -> str | None:
    """Its key in the tz database, if it is one of zoneinfo's or pytz's."""
    package = type(zone).__module__.partition(".")[0]
    attribute = {"zoneinfo": "key", "pytz": "zone"}.get(package)
    return getattr(zone, attribute, None) if attribute else None


def named(key: str) -> Any:
    import zoneinfo

    return zoneinfo.ZoneInfo(key)


def offset_text(zone: timezone) -> str:
    return time(tzinfo=zone).isoformat()[len("00:00:00") :]


def offset(text: str) -> Any:
    return time.fromisoformat(f"00:00:00{text}").tzinfo


def moment_text(moment: datetime) -> str:
    name = name_of(moment.tzinfo)
    return datetime.isoformat(moment) + (f"[{name}]" if name else "")


def moment(text: str) -> datetime:
    plain, _, key = text.rstrip("]").partition("[")
    value = datetime.fromisoformat(plain)
    if not key:
        return value
    if value.tzinfo:
        return value.astimezone(timezone.utc).astimezone(named(key))
    value = value.replace(tzinfo=named(key))
    if value.astimezone(timezone.utc).astimezone(value.tzinfo).time() != value.time():
        raise ValueError("the clocks skip this time")
    return value


def is_told_by_text(value: Any) -> bool:
    """Whether the text of a `datetime` or a `time` is built into the very same value."""
    zone = value.tzinfo
    if type(value) is datetime and type(zone).__module__ == "zoneinfo" and zone.key:
        again = moment(moment_text(value))
        return (again.replace(tzinfo=None), again.fold) == (value.replace(tzinfo=None), value.fold)
    return not value.fold and (zone is None or is_plain_offset(zone))


def is_plain_offset(zone: Any) -> bool:
    return type(zone) is timezone and zone.tzname(None) == offset(offset_text(zone)).tzname(None)


def with_offset(value: Any) -> Any:
    """The same time, with a plain offset in place of its zone."""
    distance = value.utcoffset()
    return value.replace(tzinfo=None if distance is None else timezone(distance))


def in_zone(value: Any, zone: Any) -> Any:
    """The way back from `with_offset`."""
    moved = value.replace(tzinfo=zone)
    if moved.utcoffset() != value.utcoffset():
        raise ValueError("the zone has another offset then")
    return moved


def global_name(zone: object) -> str | None:
    """The dotted name under which its class's module keeps it, as one does a single UTC."""
    module = type(zone).__module__
    names = vars(sys.modules[module]).items() if module in sys.modules else ()
    return next((f"{module}.{name}" for name, value in names if value is zone), None)
