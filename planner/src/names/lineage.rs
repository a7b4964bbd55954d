//! The ancestors of a class, in the order in which Python searches them.

use pyrity_corpora::short_name;
use rustc_hash::FxHashSet;

use super::{Binding, Meaning, Names, Project, Scope, owner};
use crate::syntax::{Assign, Expr};

pub struct Lineage<'p, 'a> {
    /// The class itself, then its ancestors in the source.
    pub classes: Vec<&'p Scope<'a>>,
    /// Its other ancestors.
    pub foreign: Vec<&'p str>,
}

impl<'p, 'a> Lineage<'p, 'a> {
    /// Whether an ancestor from outside the source has one of these short names.
    pub fn extends(&self, names: &[&str]) -> bool {
        self.foreign.iter().any(|base| names.contains(&short_name(base)))
    }

    pub fn find(&self, name: &str) -> Option<(&'p Scope<'a>, Binding<'a>)> {
        self.classes.iter().find_map(|&class| Some((class, class.definition(name)?)))
    }
}

impl<'a> Project<'a> {
    pub fn bases<'p>(&self, class: &'p Scope<'a>) -> &'p [String] {
        let arguments = class.class.iter().flat_map(|class| &class.bases);
        let base =
            |expr: &Expr| match self.unalias(self.path(owner(&class.name), unsubscripted(expr))?) {
                Meaning::Data(alias, Assign { value: Some(generic), .. }) => self
                    .path(owner(&alias), unsubscripted(generic))
                    .map(|found| found.name().to_owned()),
                // In `class Error(Error)` the base is an earlier binding of the name.
                found if found.name() == class.name => Some(short_name(&class.name).to_owned()),
                found => Some(found.name().to_owned()),
            };
        class.bases.get_or_init(|| {
            arguments
                .filter(|base| base.keyword.is_none())
                .filter_map(|argument| base(&argument.value))
                .collect()
        })
    }

    /// Every class comes before its bases, and an earlier base before a later one.
    pub fn lineage<'p>(&'p self, class: &'p Scope<'a>) -> Lineage<'p, 'a> {
        let mut lineage = Lineage { classes: Vec::new(), foreign: Vec::new() };
        let mut seen = FxHashSet::default();
        let mut path = vec![(class, self.bases(class).iter().rev())];
        while let Some((current, bases)) = path.last_mut() {
            let Some(name) = bases.next() else {
                lineage.classes.push(current);
                path.pop();
                continue;
            };
            match self.class(name) {
                _ if *name == class.name || !seen.insert(name) => {}
                Some(base) => path.push((base, self.bases(base).iter().rev())),
                None => lineage.foreign.push(name),
            }
        }
        lineage.classes.reverse();
        lineage
    }
}

fn unsubscripted(expr: &Expr) -> &Expr {
    match expr {
        Expr::Index(generic, _) => generic,
        _ => expr,
    }
}
