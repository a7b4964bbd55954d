//! The texts in the bodies of requests, and which of them a client may choose. A user's name or a
//! title is *free*; a role, a currency or the password of a login is not. The Python shows which.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::Value;
use pyrity_corpora::service::{Body, Place, Request, Route, Service, text_of};

#[derive(Default)]
pub struct FreeFields {
    /// By route and field, the text that is being tried there.
    asked: BTreeMap<(String, String), String>,
    free: BTreeSet<(String, String)>,
}

impl FreeFields {
    /// A request that succeeds, with another text in each new field in turn. A field by which some route
    /// filters is left alone, so that what is made stays in its list.
    pub fn ask(&mut self, routes: &[Route], route: &Route, request: &Request) -> Vec<Request> {
        let is_filter = |field: &str| {
            let mut parameters = routes.iter().flat_map(|route| &route.parameters);
            parameters.any(|it| it.place == Place::Query && it.name == field)
        };
        let mut questions = Vec::new();
        for at in 0..texts(request).len() {
            let mut request = request.clone();
            let (field, text) = texts_mut(&mut request).swap_remove(at);
            if let Some(other) = marked(text, 1)
                && let Entry::Vacant(question) = self.asked.entry((route.row(""), field))
                && !is_filter(&question.key().1)
            {
                text.clone_from(question.insert(other));
                questions.push(request);
            }
        }
        questions
    }

    /// For a request that has succeeded.
    pub fn learn(&mut self, route: &Route, request: &Request) {
        for (field, text) in texts(request) {
            let key = (route.row(""), field);
            if self.asked.get(&key) == Some(&text) {
                self.free.insert(key);
            }
        }
    }

    fn is_free(&self, route: Option<&Route>, field: String) -> bool {
        route.is_some_and(|route| self.free.contains(&(route.row(""), field)))
    }

    /// The texts that the client could not choose, with their places among all texts.
    pub fn fixed(&self, service: &Service, request: &Request) -> Vec<(usize, String)> {
        let (route, texts) = (service.route_of(request), texts(request).into_iter().enumerate());
        let fixed = texts.filter(|(_, (field, _))| !self.is_free(route, field.clone()));
        fixed.map(|(at, (_, text))| (at, text)).collect()
    }

    /// The requests for the `number`th of their kind, which no unique name or key refuses. A later
    /// request that repeats a free text, as a login does, follows it.
    pub fn distinct(&self, service: &Service, requests: &[Request], number: usize) -> Vec<Request> {
        let (mut requests, mut chosen) = (requests.to_vec(), BTreeSet::new());
        for request in &mut requests {
            let (route, earlier) = (service.route_of(request), chosen.clone());
            for (field, text) in texts_mut(request) {
                if self.is_free(route, field) || earlier.contains(text) {
                    let other = marked(text, number).unwrap_or_else(|| text.clone());
                    chosen.insert(std::mem::replace(text, other));
                }
            }
            let keys =
                request.headers.iter_mut().filter(|it| it.0.to_lowercase().contains("idempot"));
            keys.filter_map(|(_, key)| key.as_mut())
                .for_each(|key| key.insert_str(0, &mark(number)));
        }
        requests
    }
}

fn mark(number: usize) -> String {
    [number / 26, number].iter().map(|it| char::from(b'a' + (it % 26) as u8)).collect()
}

/// Another text of the same sort: a word with letters in front, or a number such as a telephone's
/// with other last digits. A date has none.
fn marked(text: &str, number: usize) -> Option<String> {
    if text.starts_with(char::is_alphabetic) {
        return Some(mark(number) + text);
    }
    let (head, tail) = text.split_at_checked(text.len().checked_sub(3)?)?;
    let is_number = tail.bytes().all(|it| it.is_ascii_digit()) && !text.contains(':');
    Some(format!(
        "{head}{:03}",
        (tail.parse::<usize>().ok().filter(|_| is_number)? + number + 1) % 1000
    ))
}

/// The texts of a body that hold no reference, at any depth, each with the name of its field.
pub fn texts_mut(request: &mut Request) -> Vec<(String, &mut String)> {
    fn collect<'a>(field: String, value: &'a mut Value, into: &mut Vec<(String, &'a mut String)>) {
        match value {
            Value::Str(text) => into.push((field, text)),
            Value::Dict(pairs) => {
                pairs.iter_mut().for_each(|(name, it)| collect(text_of(name), it, into))
            }
            _ => {}
        }
    }
    let mut texts = Vec::new();
    match &mut request.body {
        Body::Json(json) => collect(String::new(), json, &mut texts),
        Body::Form(pairs) => texts.extend(pairs.iter_mut().map(|(name, it)| (name.clone(), it))),
        _ => {}
    }
    texts.retain(|(_, text)| !text.contains('$'));
    texts
}

pub fn texts(request: &Request) -> Vec<(String, String)> {
    texts_mut(&mut request.clone()).into_iter().map(|(field, text)| (field, text.clone())).collect()
}
