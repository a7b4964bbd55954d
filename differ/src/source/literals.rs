//! The constants in the port's source, which a hunt tries as inputs.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use pyrity_corpora::Value;
use syn::Lit;

const MOST_CONSTANTS: usize = 256;
const MOST_NAMES: usize = 64;

/// By the bare name of each function and constant. Namesakes share an entry, which only adds guesses.
#[derive(Default)]
pub struct Literals(BTreeMap<String, Body>);

#[derive(Default)]
struct Body {
    values: Vec<Value>,
    names: Vec<String>,
}

impl Literals {
    pub fn add(&mut self, name: String, tokens: TokenStream) {
        self.0.entry(name).or_default().read(tokens);
    }

    /// The constants of some code and of what it names, nearest first.
    pub fn reached_from(&self, code: TokenStream) -> Vec<Value> {
        let mut start = Body::default();
        start.read(code);
        let mut bodies = vec![&start];
        let mut visited = BTreeSet::new();
        let mut next = 0;
        while let Some(&body) = bodies.get(next).filter(|_| bodies.len() < MOST_NAMES) {
            bodies.extend(
                body.names
                    .iter()
                    .filter(|name| visited.insert(*name))
                    .filter_map(|name| self.0.get(name)),
            );
            next += 1;
        }
        let mut seen = BTreeSet::new();
        let values = bodies.into_iter().flat_map(|body| &body.values);
        values.filter(|value| seen.insert(*value)).take(MOST_CONSTANTS).cloned().collect()
    }
}

impl Body {
    fn read(&mut self, tokens: TokenStream) {
        let mut after_minus = false;
        for token in tokens {
            let negated = std::mem::replace(
                &mut after_minus,
                matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '-'),
            );
            match token {
                TokenTree::Group(group) if crate::fingerprint::is_doc(&group) => {}
                TokenTree::Group(group) => self.read(group.stream()),
                TokenTree::Ident(name) if name == "parse" => {
                    self.names.extend(["parse".into(), "from_str".into()])
                }
                TokenTree::Ident(name) if name == "to_string" => self.names.push("fmt".into()),
                TokenTree::Ident(name) => self.names.push(super::name_of(&name)),
                TokenTree::Literal(literal) if self.values.len() < MOST_CONSTANTS => {
                    let values = values(&Lit::new(literal), negated);
                    self.values.extend(values.unwrap_or_default());
                }
                _ => {}
            }
        }
    }
}

fn values(literal: &Lit, negated: bool) -> Option<Vec<Value>> {
    let signs = if negated { &[1, -1][..] } else { &[1] }.iter();
    Some(match literal {
        Lit::Str(text) => vec![Value::Str(Some(text.value()).filter(|text| text.len() <= 100)?)],
        Lit::ByteStr(bytes) => {
            vec![Value::Bytes(Some(bytes.value()).filter(|bytes| bytes.len() <= 100)?)]
        }
        Lit::Char(char) => vec![Value::str(char.value())],
        Lit::Byte(byte) => vec![Value::str(char::from(byte.value())), Value::int(byte.value())],
        Lit::Int(int) => {
            let int: i128 = int.base10_parse().ok()?;
            signs.map(|&sign| Value::int(int * i128::from(sign))).collect()
        }
        Lit::Float(float) => {
            let float: f64 = float.base10_parse().ok()?;
            signs.map(|&sign| Value::float(float * f64::from(sign))).collect()
        }
        _ => return None,
    })
}
