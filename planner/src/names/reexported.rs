//! Looks names up in an API, and also as the modules of its source hand them out.

use pyrity_corpora::{Api, short_name};

use super::{Meaning, Names, Project, owner};

pub struct Reexported<'a> {
    pub api: &'a Api,
    pub project: Project<'a>,
}

impl Names for Reexported<'_> {
    fn global(&self, scope: &str, name: &str) -> Meaning<'_> {
        self.api.global(scope, name)
    }

    fn member(&self, of: &Meaning<'_>, name: &str) -> Meaning<'_> {
        // A module may share its name with a function that it defines.
        let module = match of {
            Meaning::Function(function) if short_name(owner(function)) == short_name(function) => {
                owner(function)
            }
            _ => of.name(),
        };
        match self.project.module(module).map(|_| self.project.lookup(module, name)) {
            Some(Meaning::Module(inner)) => Meaning::Unbound(inner),
            Some(Meaning::Class(class)) if self.api.classes.contains_key(&class) => {
                Meaning::Class(class)
            }
            Some(Meaning::Function(found) | Meaning::Data(found, _))
                if self.api.functions.contains_key(&found) =>
            {
                Meaning::Function(found)
            }
            _ => self.api.member(of, name),
        }
    }
}
