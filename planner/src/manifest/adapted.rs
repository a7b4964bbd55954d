//! The classes whose arguments are stored as plainer values, because a `[type]` says so.

use std::collections::BTreeMap;

use pyrity_corpora::{Api, Input, Scalar, Type, Value};

use crate::parse::{self, bad_input};
use crate::{Error, Inspection};

/// By the dotted name of a class, its [`Type::Built`].
pub type Adapted = BTreeMap<String, Type>;

impl Inspection {
    /// `plain` has the hint of the values that each class is built from.
    pub fn adapt(&mut self, plain: &BTreeMap<String, String>) -> Result<(), Error> {
        let mut adapted = Adapted::new();
        for (class, text) in plain {
            let ty = parse::hint(&self.api, "", text, &Adapted::new())
                .map_err(|cause| bad_input(text, format!("`as` of the type {class}"), cause))?;
            adapted.insert(class.clone(), Type::Built(class.clone(), ty.into()));
        }
        if adapted.is_empty() {
            return Ok(());
        }
        let functions =
            self.api.functions.values_mut().chain(self.leads.spare.functions.values_mut());
        let hinted = functions.flat_map(|function| &mut function.params).map(|param| &mut param.ty);
        let documented = self.leads.documented.values_mut().flatten().map(|(_, ty)| ty);
        for ty in hinted.chain(documented) {
            *ty = ty.replaced(&|part| adapted_for(&adapted, part).cloned());
        }
        // Only running the test shows what `observe` makes of such an instance.
        self.forget_calls(|_, input| {
            let is_adapted = &mut |value: &Value| adapted_for(&adapted, &Type::of(value)).is_some();
            input.values().any(|value| value.any(is_adapted))
        });
        self.leads.adapted = adapted;
        Ok(())
    }
}

fn adapted_for<'a>(adapted: &'a Adapted, ty: &Type) -> Option<&'a Type> {
    let is_it = |class: &String| match ty {
        Type::Class(name) | Type::Unsupported(name) => name == class,
        Type::Scalar(kind) => Scalar::of_class(class) == Some(*kind),
        _ => false,
    };
    adapted.iter().find(|(class, _)| is_it(class)).map(|(_, built)| built)
}

/// The config writes such an argument as its plain value.
pub fn build_arguments(api: &Api, input: &mut Input) {
    for call in &mut input.calls {
        for param in api.functions.get(&call.function).into_iter().flat_map(|it| &it.params) {
            let given = call.args.0.iter_mut().filter(|(name, _)| *name == param.name);
            given.for_each(|(_, value)| build(api, value, &param.argument_type()));
        }
    }
}

fn build(api: &Api, value: &mut Value, ty: &Type) {
    match (&mut *value, ty) {
        (plain, _) if api.has_type(plain, ty) => {}
        (plain, Type::Built(class, inner)) if api.has_type(plain, inner) => {
            *value = Value::built(class, std::mem::take(plain));
        }
        (_, Type::Union(options)) => {
            if let Some(option) = options.iter().find(|it| api.has_type(value, &it.plain())) {
                build(api, value, option);
            }
        }
        (Value::List(_) | Value::Tuple(_) | Value::Set(_) | Value::Iter(_) | Value::Dict(_), _) => {
            let parts = value.children_mut().into_iter().zip(ty.parts().into_iter().cycle());
            parts.for_each(|(item, ty)| build(api, item, ty));
        }
        _ => {}
    }
}
