//! Binds the methods of a class to those of its type, and of the traits that it implements.

use pyrity_corpora::{Reason, Signature, Type as Hint, fold_name, short_name};
use quote::quote;

use super::callee::Callee;
use super::{Binder, Bound, Refused, Scope};
use crate::source::{Impl, ItemId, ItemKind, Method, Resolved, Space, name_of, segments};

impl<'a> Binder<'a> {
    pub(super) fn bind_method(&'a self, python: &Signature) -> Result<Bound, Refused> {
        let (item, name) = (self.own_class(python)?.item, short_name(&python.name));
        if let Some(bound) = self.bind_operator(python, item) {
            return Ok(bound);
        }
        let names: &[&str] = match name {
            "__len__" => &["len"],
            "__contains__" => &["contains", "contains_key"],
            "__getitem__" => &["get"],
            "__setitem__" => &["set", "insert"],
            "__delitem__" => &["remove"],
            "__call__" => &["call"],
            "__next__" => &["next"],
            "__abs__" => &["abs"],
            "__pow__" => &["pow"],
            "parse" | "from_string" if !python.needs_instance() => &[name, "from_str"],
            _ if name.starts_with("__") => &[],
            _ => &[name],
        };
        let callees = names.iter().flat_map(|name| self.methods(item, name));
        self.first_that_fits(python, callees).unwrap_or_else(|| {
            let free = self.bind_free(python).ok().filter(|bound| {
                !bound.supposed && !python.needs_instance() && !self.has_free(name)
            });
            free.ok_or_else(|| {
                Refused::new(
                    Reason::Unbound,
                    format!("`{}` has nothing public for `{name}`", self.name_of(item)),
                )
            })
        })
    }

    fn has_free(&self, name: &str) -> bool {
        let mut namesakes = self
            .api
            .functions
            .values()
            .filter(|other| fold_name(short_name(&other.name)) == fold_name(name));
        namesakes.nth(1).is_some()
    }

    /// The first callee whose parameters fit, else why the first does not; `None` without any.
    pub(super) fn first_that_fits(
        &'a self,
        python: &Signature,
        callees: impl Iterator<Item = Callee<'a>>,
    ) -> Option<Result<Bound, Refused>> {
        callees.map(|callee| self.call(python, callee)).min_by_key(Result::is_err)
    }

    /// A type's public functions of a name, its own before those of traits.
    pub(super) fn methods(&'a self, item: ItemId, name: &str) -> Vec<Callee<'a>> {
        let mut blocks: Vec<_> = self
            .index
            .impls_of(item)
            .filter(|block| !matches!(block.self_type, syn::Type::Reference(_)))
            .collect();
        blocks.sort_by_key(|block| block.of_trait.is_some());
        let is_named =
            |method: &&Method| fold_name(&name_of(&method.signature.ident)) == fold_name(name);
        let callee = |block: &'a Impl| {
            let method = block.methods.iter().chain(self.provided(block)).find(is_named)?;
            let (scope, ident) = (Scope::of_impl(self, block), &method.signature.ident);
            let path = match &block.of_trait {
                None => self.member_path(item, ident),
                Some(of_trait) => {
                    let (ty, of_trait) = (self.type_of(item), scope.path(of_trait, &Hint::Any)?);
                    quote!(<#ty as #of_trait>::#ident)
                }
            };
            let target = format!("{}::{ident}", self.name_of(item));
            Some(Callee {
                target,
                path,
                signature: &method.signature,
                scope,
                location: method.location.clone(),
            })
        };
        blocks.into_iter().filter_map(callee).collect()
    }

    /// The methods of an impl's trait, of which it may have left out those with a default body.
    fn provided(&self, block: &Impl) -> &'a [Method] {
        let resolved = block
            .of_trait
            .as_ref()
            .and_then(|path| self.index.resolve(block.module, &segments(path), Space::Type));
        match resolved {
            Some(Resolved::Item(id)) => match &self.index.items[id].kind {
                ItemKind::Trait(methods) => methods,
                _ => &[],
            },
            _ => &[],
        }
    }
}
