//! What the names in Python code stand for.

mod by_suffix;
mod exports;
mod importable;
mod lineage;
mod project;
mod reexported;
mod scope;

pub use by_suffix::candidates;
pub use importable::Importable;
pub use lineage::Lineage;
pub use project::Project;
pub use reexported::Reexported;
pub use scope::{Binding, Scope};

use crate::syntax::{Assign, Def, Expr, Imported};

/// Each holds a dotted name, at the place of definition.
#[derive(Debug, Clone, PartialEq)]
pub enum Meaning<'a> {
    Module(String),
    Class(String),
    Function(String),
    /// A variable of a module or class.
    Data(String, &'a Assign),
    /// Something imported from outside the source.
    External(String),
    /// A name that nothing binds, or a built-in.
    Unbound(String),
}

impl Meaning<'_> {
    pub fn name(&self) -> &str {
        let (Self::Module(name)
        | Self::Class(name)
        | Self::Function(name)
        | Self::Data(name, _)
        | Self::External(name)
        | Self::Unbound(name)) = self;
        name
    }
}

/// The module or class that a dotted name is in.
pub fn owner(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(owner, _)| owner)
}

/// How many aliases in a row are followed.
pub const MAX_ALIASES: usize = 12;

/// A place to look names up in: the source itself, or for text from the config only its API.
pub trait Names: Sync {
    /// A name as the code of a module or class sees it.
    fn global(&self, scope: &str, name: &str) -> Meaning<'_>;

    fn member(&self, of: &Meaning<'_>, name: &str) -> Meaning<'_>;

    /// What an import statement in `scope` binds.
    fn import(&self, _scope: &str, imported: &Imported) -> Meaning<'_> {
        self.global("", imported.name.as_deref().unwrap_or(&imported.module))
    }

    /// A function of the tests, with the scope that it runs in.
    fn helper(&self, _function: &str) -> Option<(&str, &Def)> {
        None
    }

    /// The meaning of a name or a chain of attributes.
    fn path(&self, scope: &str, expr: &Expr) -> Option<Meaning<'_>> {
        match expr {
            Expr::Name(name) => Some(self.global(scope, name)),
            Expr::Attribute(object, name) => {
                Some(self.member(&self.unalias(self.path(scope, object)?), name))
            }
            _ => None,
        }
    }

    /// Follows `alias = other.name` to what it names.
    fn unalias<'s>(&'s self, mut meaning: Meaning<'s>) -> Meaning<'s> {
        for _ in 0..MAX_ALIASES {
            let Meaning::Data(name, Assign { value: Some(value), .. }) = &meaning else { break };
            let Some((first, rest)) = value.dotted() else { break };
            let start = self.global(owner(name), first);
            meaning = rest.iter().fold(start, |of, name| self.member(&of, name));
        }
        meaning
    }
}
