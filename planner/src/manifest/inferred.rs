//! Types for parameters without a hint, from examples, docstrings and defaults.

use std::collections::BTreeMap;
use std::mem::discriminant;

use pyrity_corpora::{Api, Param, ParamKind, Type, Value};
use rayon::prelude::*;

use super::FunctionInputs;
use super::examples::Examples;
use crate::api::loose_type;

pub fn fill_in_types(
    api: &mut Api,
    examples: &Examples,
    documented: &BTreeMap<String, Vec<(String, Type)>>,
    settings: &BTreeMap<String, FunctionInputs>,
) {
    api.functions.par_iter_mut().filter(|(_, signature)| !signature.params.is_empty()).for_each(
        |(name, signature)| {
            let examples = examples.get(name.as_str()).map_or(&[][..], Vec::as_slice);
            let is_configured = |param: &Param| {
                settings.get(name).is_some_and(|settings| settings.types.contains_key(&param.name))
            };
            for param in signature
                .params
                .iter_mut()
                .filter(|param| param.ty.is_vague() && !is_configured(param))
            {
                let in_docstring = documented
                    .get(name)
                    .into_iter()
                    .flatten()
                    .filter(|(name, _)| *name == param.name);
                let shown = examples
                    .iter()
                    .filter_map(|args| args.get(&param.name))
                    .flat_map(|argument| single_values(param.kind, argument));
                let default =
                    param.default.iter().filter(|default| !matches!(default, Value::Opaque(_)));
                let evidence = in_docstring
                    .map(|(_, ty)| ty.clone())
                    .chain(shown.chain(default).map(loose_type));
                param.ty = filled(&param.ty, Type::union(evidence));
            }
        },
    );
}

fn single_values(kind: ParamKind, argument: &Value) -> Vec<&Value> {
    match (kind, argument) {
        (ParamKind::Rest, _) => argument.children(),
        // Each keyword may have a type of its own.
        (ParamKind::Keywords, _) => Vec::new(),
        _ => vec![argument],
    }
}

/// The hint, with the evidence where it says nothing.
fn filled(hint: &Type, evidence: Type) -> Type {
    match hint {
        // `None` alone says that the real type was not seen.
        Type::Any if evidence == Type::None => Type::Any,
        Type::Any => evidence,
        _ => {
            let is_vague_kind = |seen: &&Type| {
                hint.options()
                    .iter()
                    .any(|option| option.is_vague() && discriminant(option) == discriminant(seen))
            };
            hint.with_seen(&Type::union(evidence.options().iter().filter(is_vague_kind).cloned()))
        }
    }
}
