//! Keeps in an API only the classes that its functions and inputs need.

use std::collections::BTreeSet;

use pyrity_corpora::{Api, Class, ClassKind, Signature, Type, Value};

use crate::hints::inner_types;

/// The classes with instances that descend from an abstract one.
pub fn concrete_classes<'a>(api: &'a Api, class: &str) -> Vec<&'a Class> {
    let mut family = vec![class];
    let mut found = Vec::new();
    let mut next = 0;
    while let Some(&base) = family.get(next) {
        for heir in api.classes.values().filter(|heir| heir.bases.iter().any(|name| name == base)) {
            if !family.contains(&heir.name.as_str()) {
                family.push(&heir.name);
                found.extend((heir.kind != ClassKind::Abstract).then_some(heir));
            }
        }
        next += 1;
    }
    found
}

/// Moves out the classes that are neither in `roots` nor mentioned, directly or through another
/// class, and gives them back with their constructors.
pub fn set_aside_unmentioned<'v>(
    api: &mut Api,
    roots: impl Iterator<Item = &'v str>,
    values: impl Iterator<Item = &'v Value>,
) -> Api {
    let mut mentions = Mentions { api, kept: BTreeSet::new(), pending: Vec::new() };
    roots.for_each(|class| mentions.class(class));
    values.for_each(|value| mentions.value(value));
    api.functions
        .values()
        .filter(|function| function.in_scope)
        .for_each(|function| mentions.signature(function));
    while let Some(class) = mentions.pending.pop() {
        class.fields.iter().for_each(|field| mentions.ty(&field.ty));
        api.constructor(&class.name)
            .into_iter()
            .for_each(|constructor| mentions.signature(constructor));
        match class.kind {
            ClassKind::Abstract => concrete_classes(api, &class.name)
                .into_iter()
                .for_each(|heir| mentions.class(&heir.name)),
            ClassKind::Exception => class.bases.iter().for_each(|base| mentions.class(base)),
            _ => {}
        }
    }
    let unmentioned: Vec<_> =
        api.classes.keys().filter(|name| !mentions.kept.contains(name.as_str())).cloned().collect();
    let mut spare = Api::default();
    for name in unmentioned {
        spare.functions.extend(api.functions.remove_entry(&format!("{name}.__init__")));
        spare.classes.extend(api.classes.remove_entry(&name));
    }
    spare
}

struct Mentions<'a> {
    api: &'a Api,
    kept: BTreeSet<&'a str>,
    pending: Vec<&'a Class>,
}

impl Mentions<'_> {
    fn class(&mut self, name: &str) {
        let new = self.api.classes.get(name).filter(|class| self.kept.insert(&class.name));
        self.pending.extend(new);
    }

    fn signature(&mut self, signature: &Signature) {
        self.ty(&signature.returns);
        signature.fixed.values().for_each(|value| self.value(value));
        for param in &signature.params {
            self.ty(&param.ty);
            param.default.iter().for_each(|value| self.value(value));
        }
    }

    fn ty(&mut self, ty: &Type) {
        match ty {
            Type::Class(name) => self.class(name),
            Type::Literal(values) => values.iter().for_each(|value| self.value(value)),
            _ => inner_types(ty).into_iter().for_each(|inner| self.ty(inner)),
        }
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::New(new) => self.class(&new.class),
            Value::Member(member) => self.class(&member.class),
            _ => {}
        }
        value.children().into_iter().for_each(|child| self.value(child));
    }
}
