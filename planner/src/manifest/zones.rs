//! Times at which the clocks change, for a function that takes a time and a zone apart.

use pyrity_corpora::{Fields, Param, Scalar, Type, Value};

/// In each zone, an hour that comes twice and one that never comes: the zone, the day and the hour.
const CHANGES: [(&str, &str, u8); 4] = [
    ("Europe/Paris", "2024-10-27", 2),
    ("Europe/Paris", "2024-03-31", 2),
    ("America/New_York", "2024-11-03", 1),
    ("America/New_York", "2024-03-10", 2),
];

/// The arguments `base`, moved to each change. Beside a date, an int may well be the hour.
pub fn at_changes(params: &[Param], base: &Fields) -> Vec<Fields> {
    let takes = |param: &Param, kind| param.ty.options().contains(&Type::Scalar(kind));
    let has = |kind| params.iter().any(|param| takes(param, kind));
    if !has(Scalar::Zone) || !(has(Scalar::DateTime) || has(Scalar::Date)) {
        return Vec::new();
    }
    let moved = |(zone, day, hour): (&str, &str, u8)| {
        let texts = [
            (Scalar::Zone, zone.to_owned()),
            (Scalar::DateTime, format!("{day}T{hour:02}:30:00")),
            (Scalar::Date, day.to_owned()),
            (Scalar::Time, format!("{hour:02}:30:00")),
        ];
        let argument = |param: &Param| match texts.iter().find(|(kind, _)| takes(param, *kind)) {
            Some((kind, text)) => Some(Value::Scalar(*kind, text.clone())),
            None if param.ty == Type::Int && has(Scalar::Date) => Some(Value::int(hour)),
            None => base.get(&param.name).cloned(),
        };
        params.iter().filter_map(|param| Some((param.name.clone(), argument(param)?))).collect()
    };
    CHANGES.into_iter().map(moved).collect()
}
