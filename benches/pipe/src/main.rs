//! The port of the planted case behind a pipe, as one would wire it up for Hypothesis: a JSON line
//! `[name, arguments]` in, a JSON line out.

use std::io::{BufRead, Write};

use serde_json::{from_value, json, Value};
use shop::{checksums, dates, geometry, money, parsing, scheduling, shipping, text};

/// `plain` or `failing` by whether the function returns a `Result`; `&` lends the argument.
macro_rules! functions {
    ($($kind:ident $module:ident::$name:ident($($argument:ident: $type:ty $(=> $lend:tt)?),*);)*) => {
        fn call(name: &str, arguments: Value) -> Value {
            match name {
                $(stringify!($name) => {
                    let ($($argument,)*): ($($type,)*) = from_value(arguments).expect("arguments fit");
                    functions!(@$kind $module::$name($($($lend)? $argument),*))
                })*
                _ => panic!("no function {name}"),
            }
        }
    };
    (@plain $result:expr) => { json!({ "value": $result }) };
    (@failing $result:expr) => {
        $result.map_or(json!({ "error": true }), |value| json!({ "value": value }))
    };
}

functions! {
    plain checksums::luhn_ok(a: String => &);
    plain checksums::frame_check(a: Vec<u8> => &);
    failing dates::add_months(a: i64, b: i64, c: i64);
    failing dates::day_of_year(a: String => &);
    failing geometry::polygon_area(a: Vec<(f64, f64)> => &);
    failing geometry::normalise_bearing(a: f64);
    failing money::prorate(a: i64, b: i64, c: i64);
    failing money::split_bill(a: i64, b: i64);
    failing money::tip_cents(a: i64, b: i64);
    plain money::format_cents(a: i64, b: String => &);
    failing money::transfer_fee(a: i64, b: bool);
    failing parsing::parse_header(a: String => &);
    failing parsing::split_record(a: String => &);
    plain parsing::is_zip_code(a: String => &);
    failing parsing::parse_hex_colour(a: String => &);
    failing parsing::parse_endpoint(a: String => &);
    plain scheduling::busiest_day(a: Vec<i64> => &);
    plain scheduling::merge_busy(a: Vec<(i64, i64)> => &);
    plain shipping::carrier_for(a: String => &);
    failing shipping::billable_grams(a: i64, b: i64, c: i64, d: i64);
    failing shipping::postage_cents(a: i64, b: i64, c: String => &);
    failing text::dot_leader(a: String => &, b: String => &, c: i64);
    failing text::shorten(a: String => &, b: i64);
    plain text::squeeze(a: String => &);
}

fn main() -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    for line in std::io::stdin().lock().lines() {
        let (name, arguments): (String, Value) = serde_json::from_str(&line?)?;
        let answer = std::panic::catch_unwind(|| call(&name, arguments));
        writeln!(stdout, "{}", answer.unwrap_or(json!({ "panic": true })))?;
    }
    Ok(())
}
