//! What the two sides of a service may do differently to keep a session, and what they may not.

use pyrity_corpora::service::Request;
use pyrity_corpora::{Answer, Effects, End, Value};

use crate::compare::Comparison;
use crate::judge::Case;
use crate::path::Trail;

/// The part of a reply with the terms of the `HttpOnly` cookies that are held, the longest lived first.
pub(crate) const HANDLES: &str = "handles";

impl Case<'_> {
    /// The handles that must be equal. One goes only back to its server and shows in later replies, so it
    /// need not be set at the same time, and a side may hold more. But other hosts get one with a domain.
    pub(crate) fn handles(
        &self,
        comparison: &mut Comparison<'_>,
        legacy: &Effects,
        port: &Effects,
    ) -> Option<[Vec<Value>; 2]> {
        fn held<'e>(effects: impl Iterator<Item = &'e Effects>) -> Vec<Value> {
            let latest = effects.filter_map(|it| it.world.get(HANDLES)).last();
            latest.into_iter().flat_map(Value::children).cloned().collect()
        }
        legacy.world.get(HANDLES).or(port.world.get(HANDLES))?;
        let sides = [
            held(self.earlier.iter().map(|it| &it.effects).chain([legacy])),
            held(self.earlier_answers.iter().map(|it| &it.effects).chain([port])),
        ];
        let at = Trail::root(HANDLES);
        if let Some(domain) = lone_domain(&sides).filter(|_| !comparison.is_ignored(&at)) {
            let remedy = "have both set it, or name `handles` in `[compare] ignore`";
            let why =
                format_args!("has on one side only a cookie for the hosts of {domain}; {remedy}");
            comparison.unseen(&at, why).ok()?;
        }
        sides.iter().all(|side| !side.is_empty()).then(|| as_many(sides))
    }

    /// Whether the port takes the cookie from before a logout for none at all, while the Python still
    /// honours it, as it must if the session lives in the cookie.
    ///
    /// The same request without that cookie, just before, shows what a stranger gets. A second one shows
    /// whether that is always the same. Without them, only a 401 shows that the Python has ended the session.
    pub(crate) fn ends_a_session_sooner(&self, answer: &Answer) -> bool {
        let is_old = |(name, value): &(String, Option<String>)| {
            name == "Cookie" && value.as_ref().is_some_and(|it| it.ends_with(".cookie"))
        };
        let request = Request::of(&self.call().args).filter(|_| self.generated);
        let Some(mut plain) = request.filter(|it| it.headers.iter().any(is_old)) else {
            return false;
        };
        plain.set_header("Cookie", None);
        let earlier = self.input.calls.iter().zip(self.earlier).zip(self.earlier_answers).rev();
        let mut strangers =
            earlier.take_while(|((call, _), _)| Request::of(&call.args).as_ref() == Some(&plain));
        let Some(((_, python), rust)) = strangers.next() else {
            return !matches!(self.outcome.end, End::Replied(401) | End::Rejected(401));
        };
        let is_honoured =
            python.end != self.outcome.end || !are_alike(&python.effects, &self.outcome.effects);
        let is_constant =
            strangers.next().is_some_and(|it| are_alike(&it.1.effects, &rust.effects));
        is_honoured
            && answer.end == rust.end
            && (!is_constant || are_alike(&answer.effects, &rust.effects))
    }
}

/// But for their cookies, since a server may remove one that it does not know.
fn are_alike(a: &Effects, b: &Effects) -> bool {
    let is_kept = |(part, _): &&(String, Value)| part != HANDLES && part != "cookies";
    a.world.iter().filter(is_kept).eq(b.world.iter().filter(is_kept))
}

fn term<'v>(handle: &'v Value, name: &str) -> &'v Value {
    let found =
        handle.pairs().unwrap_or_default().iter().find(|it| it.0.as_bytes() == name.as_bytes());
    found.map_or(&Value::None, |(_, value)| value)
}

/// A domain for which one side holds a handle and the other none.
fn lone_domain(sides: &[Vec<Value>; 2]) -> Option<&Value> {
    let mut domains =
        sides.iter().flatten().map(|it| term(it, "domain")).filter(|it| !it.is_none());
    domains
        .find(|domain| sides.iter().any(|side| side.iter().all(|it| term(it, "domain") != *domain)))
}

/// How well it is kept from plain HTTP, and from other sites.
fn guards(handle: &Value) -> [u8; 2] {
    let same_site = match term(handle, "same_site").as_bytes() {
        b"none" => 0,
        b"strict" => 2,
        _ => 1,
    };
    [u8::from(*term(handle, "secure") == Value::Bool(true)), same_site]
}

/// Leaves out what one side holds beyond the other. Its longest lived stays, and so does one of the port's
/// that a browser would send where it sends none of the Python's.
fn as_many([mut legacy, mut port]: [Vec<Value>; 2]) -> [Vec<Value>; 2] {
    let further = |more: &[Value], fewer: &[Value]| {
        (1..more.len()).rfind(|&at| !fewer.contains(&more[at])).unwrap_or(1)
    };
    while legacy.len() > port.len() {
        legacy.remove(further(&legacy, &port));
    }
    while port.len() > legacy.len() {
        let at = further(&port, &legacy);
        let is_as_open =
            |it: &Value| guards(it).iter().zip(guards(&port[at])).all(|(a, b)| *a <= b);
        if !legacy.iter().any(is_as_open) {
            break;
        }
        port.remove(at);
    }
    [legacy, port]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn handle(minutes: i64, more: &[(&str, Value)]) -> Value {
        Value::dict([("minutes", Value::int(minutes))].into_iter().chain(more.iter().cloned()))
    }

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
                as_many([legacy, port].map(|it| it.iter().map(|&it| handle(it, &[])).collect()));
            assert_eq!(a == b, is_equal, "{legacy:?} and {port:?}");
        }
    }

    #[test]
    fn a_further_handle_of_the_port_may_not_go_further() {
        let secure = [("secure", Value::Bool(true))];
        let crossing = [secure[0].clone(), ("same_site", Value::str("none"))];
        for (terms, is_equal) in [(&secure[..], true), (&[], false), (&crossing, false)] {
            let session = handle(60, &secure);
            let [a, b] = as_many([vec![session.clone()], vec![session, handle(5, terms)]]);
            assert_eq!(a == b, is_equal, "{terms:?}");
        }
    }

    #[test]
    fn a_domain_counts_even_where_the_other_side_holds_nothing() {
        let domain = Value::str("shop.example");
        let shared = handle(5, &[("domain", domain.clone())]);
        assert_eq!(lone_domain(&[vec![shared.clone()], vec![]]), Some(&domain));
        assert_eq!(lone_domain(&[vec![shared.clone()], vec![handle(9, &[]), shared]]), None);
    }
}
