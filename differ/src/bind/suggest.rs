//! The Rust functions that an unbound one may have meant. They are offered, and never bound.

use heck::ToSnakeCase;
use pyrity_corpora::{Kind, Signature, fold_name, short_name};

use super::Binder;
use super::callee::parameters;
use super::pairing::pair;
use crate::source::{ItemKind, name_of};

const MOST: usize = 3;

impl Binder<'_> {
    pub fn candidates(&self, python: &Signature) -> Vec<String> {
        if !matches!(python.kind, Kind::Function | Kind::Method | Kind::Constructor) {
            return Vec::new();
        }
        let own = self.own_class(python).ok().map(|class| class.item);
        let functions = self.index.public().filter(|_| python.kind == Kind::Function).filter_map(
            |(id, item)| match &item.kind {
                ItemKind::Function(signature) => Some((self.name_of(id), signature)),
                _ => None,
            },
        );
        let blocks = self.index.impls.iter().filter(|block| {
            block.of_trait.is_none() && (block.target == own || python.class.is_none())
        });
        let methods =
            blocks.filter_map(|block| Some((self.index.path(block.target?)?.join("::"), block)));
        let methods = methods.flat_map(|(owner, block)| {
            block.methods.iter().map(move |method| {
                (format!("{owner}::{}", method.signature.ident), &method.signature)
            })
        });
        let mut scored: Vec<_> = functions
            .chain(methods)
            .filter_map(|(path, rust)| Some((self.score(python, &path, rust)?, path)))
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.cmp(&b.1)));
        scored.into_iter().take(MOST).map(|(_, path)| path).collect()
    }

    fn score(&self, python: &Signature, path: &str, rust: &syn::Signature) -> Option<f64> {
        let (ours, theirs) = (short_name(&python.name), name_of(&rust.ident));
        let is_taken = self.api.functions.values().any(|other| {
            other.class == python.class && fold_name(short_name(&other.name)) == fold_name(&theirs)
        });
        let names: Vec<_> = parameters(rust)
            .into_iter()
            .map(|(name, _)| name)
            .skip(python.needs_instance().into())
            .collect();
        if is_taken && fold_name(ours) != fold_name(&theirs)
            || python.needs_instance() && rust.receiver().is_none()
        {
            return None;
        }
        let paired = pair(&python.params, &names).ok()?;
        let alike = names
            .iter()
            .zip(paired)
            .filter(|(name, index)| fold_name(name) == fold_name(&python.params[*index].name))
            .count();
        let snake = ours.to_snake_case();
        let words: Vec<_> = snake.split('_').collect();
        let is_stem = |word: &str, other: &str| {
            word == other
                || word.len().min(other.len()) > 3
                    && (word.starts_with(other) || other.starts_with(word))
        };
        let shared =
            words.iter().filter(|word| theirs.split('_').any(|other| is_stem(word, other))).count();
        let by_name = (shared as f64 / words.len() as f64)
            .max(strsim::sorensen_dice(&fold_name(ours), &fold_name(&theirs)));
        let by_name = if python.kind == Kind::Constructor && rust.receiver().is_none() {
            0.5
        } else {
            by_name
        };
        let by_module = path.split("::").skip(1).any(|name| name == short_name(&python.module));
        let score = by_name
            + 0.3 * alike as f64 / names.len().max(1) as f64
            + 0.15 * f64::from(u8::from(by_module));
        (score >= 0.44).then_some(score)
    }
}
