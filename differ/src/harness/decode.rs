//! Writes `Decode` for a type of the port: by its class's constructor, its fields or its conversions.

use std::collections::BTreeSet;

use heck::ToLowerCamelCase;
use proc_macro2::TokenStream;
use pyrity_corpora::{Api, Type as Hint, Value, fold_name};
use quote::quote;
use syn::Fields;

use super::encode::Names;
use super::headers;
use crate::bind::{Binder, Scope};
use crate::source::{ItemId, ItemKind, is_public, name_of};

/// The strings of `Literal` hints. Only these go into a variant by name: of any other string, nothing
/// says which spelling the Python accepts.
pub fn literals(api: &Api) -> BTreeSet<String> {
    let params =
        api.functions.values().flat_map(|function| &function.params).map(|param| &param.ty);
    let mut pending: Vec<_> = params
        .chain(api.classes.values().flat_map(|class| &class.fields).map(|field| &field.ty))
        .collect();
    let mut found = BTreeSet::new();
    while let Some(hint) = pending.pop() {
        match hint {
            Hint::Literal(values) => found.extend(values.iter().filter_map(|value| {
                if let Value::Str(text) = value { Some(text.clone()) } else { None }
            })),
            Hint::List(item) | Hint::TupleOf(item) | Hint::Set(item) | Hint::Iter(item) => {
                pending.push(item)
            }
            Hint::Built(_, plain) => pending.push(plain),
            Hint::Tuple(parts) | Hint::Union(parts) => pending.extend(parts),
            Hint::Dict(key, value) => pending.extend([&**key, &**value]),
            _ => {}
        }
    }
    found
}

pub fn attempts(binder: &Binder, item: ItemId, literals: &BTreeSet<String>) -> Vec<TokenStream> {
    let headers = headers(binder, item, &quote!(decode::Decode), false);
    let (structure, variants) = structure(binder, item, literals);
    let conversions = conversions(binder, item);
    let choose = |ways: &[TokenStream], only: bool| quote!(call.choose::<Self>(&[#(&|| { #ways }),*], #only, value));
    let (by_variant, by_conversion) = (choose(&variants, true), choose(&conversions, false));
    // Where several types could take a value, one that holds it as it is comes before a conversion.
    let by_conversion = quote!((if call.is_strict() { Err(rt::Refusal::kind::<Self>(value)) } else { #by_conversion }));
    let whole = match (variants.is_empty(), conversions.is_empty()) {
        (true, _) => by_conversion,
        (false, true) => by_variant.clone(),
        (false, false) => quote!(#by_conversion.or_else(|_| #by_variant)),
    };
    let bodies = [quote!(#structure #whole), quote!(#structure #by_variant), choose(&[], false)];
    let attempt = |(generics, ty): &(TokenStream, TokenStream), body: &TokenStream| {
        quote! {
            impl #generics decode::Decode for #ty {
                fn decode(value: &Value, call: &rt::Call) -> Result<Self, rt::Refusal> {
                    if let Some(made) = call.construct(value) {
                        return made;
                    }
                    #body
                }
            }
        }
    };
    bodies.iter().flat_map(|body| headers.iter().map(move |header| attempt(header, body))).collect()
}

/// Statements that return if the value has the type's own form, and the ways into its variants.
fn structure(
    binder: &Binder,
    id: ItemId,
    literals: &BTreeSet<String>,
) -> (TokenStream, Vec<TokenStream>) {
    let python = Names::of(binder, id);
    let is_open = |attributes: &[syn::Attribute]| {
        !attributes.iter().any(|attribute| attribute.path().is_ident("non_exhaustive"))
    };
    match &binder.index.items[id].kind {
        ItemKind::Struct(item)
            if is_open(&item.attrs)
                && !item.fields.is_empty()
                && item.fields.iter().all(|field| is_public(&field.vis)) =>
        {
            let made = from_fields(&quote!(Self), &item.fields, &python);
            match item.fields {
                Fields::Named(_) => (
                    quote!(if matches!(value, Value::New(_) | Value::Dict(_)) { return { #made }; }),
                    Vec::new(),
                ),
                _ => (quote!(), vec![made]),
            }
        }
        ItemKind::Enum(item) => {
            let (units, others): (Vec<_>, Vec<_>) = item
                .variants
                .iter()
                .filter(|variant| is_open(&variant.attrs))
                .partition(|variant| variant.fields.is_empty());
            let by_name = units.iter().map(|variant| {
                let (ident, folded) = (&variant.ident, fold_name(&name_of(&variant.ident)));
                let spellings = literals.iter().filter(|text| fold_name(&text.replace(['-', ' '], "")) == folded);
                let is_none = ["none", "null", "nil"].contains(&folded.as_str());
                // A variant may bear the name of a member's alias.
                let aliases = binder.classes_of(id).flat_map(|class| &class.aliases).filter(|(alias, _)| fold_name(alias) == folded);
                let members = aliases.map(|(_, member)| fold_name(member)).filter(|member| units.iter().all(|unit| fold_name(&name_of(&unit.ident)) != *member));
                let is_named = quote!(decode::is_named(value, #folded, &[#(#spellings),*], #is_none));
                quote!(if #is_named #(|| decode::is_named(value, #members, &[], false))* { return Ok(Self::#ident {}); })
            });
            let ways = others.iter().map(|syn::Variant { ident, fields, .. }| {
                from_fields(&quote!(Self::#ident), fields, &python)
            });
            (quote!(#(#by_name)*), ways.collect())
        }
        _ => (quote!(), Vec::new()),
    }
}

fn from_fields(path: &TokenStream, fields: &Fields, python: &Names) -> TokenStream {
    let count = fields.len();
    let spellings =
        fields.iter().filter_map(|field| field.ident.as_ref().map(name_of)).map(|name| {
            let spellings = [python.of_field(&name), name.to_lower_camel_case(), name];
            quote!(&[#(#spellings),*])
        });
    let values = match fields {
        Fields::Named(_) => quote!(decode::fields::<Self>(value, &[#(#spellings),*])?),
        _ if count == 1 => quote!([value]),
        _ => quote!(decode::parts::<Self>(value, #count)?),
    };
    let members = fields.members().enumerate().map(|(place, member)| quote! {
        #member: level::field(|this: &Self| match this { #path { #member: field, .. } => field, _ => unreachable!() })
            .decode(&values[#place], call)?
    });
    quote! {
        let values = #values;
        Ok(#path { #(#members),* })
    }
}

/// `FromStr`, `From` and `TryFrom` of types that are not the port's, and the `new` of a newtype.
fn conversions(binder: &Binder, id: ItemId) -> Vec<TokenStream> {
    let refuse = quote!(rt::Refusal::value::<Self>());
    let mut ways = Vec::new();
    let is_error = binder.index.implements(id, "Error");
    for block in binder
        .index
        .impls_of(id)
        .filter(|block| !is_error && !matches!(block.self_type, syn::Type::Reference(_)))
    {
        let source =
            block.trait_argument().filter(|ty| binder.index.type_item(block.module, ty).is_none());
        let source = source.map(|ty| Scope::of_impl(binder, block).concrete(ty, &Hint::Any));
        let source = source
            .filter(|ty| !ty.to_string().split([' ', '[', ']', '(', ')']).any(|word| word == "_"));
        let decoded =
            |ty: &TokenStream| quote!(level::field::<#ty, _>(|this| this).decode(value, call)?);
        match source {
            _ if block.is_of("FromStr") => ways.push(quote!(<String as decode::Decode>::decode(value, call)?.parse().map_err(|_| #refuse))),
            Some(ty) if block.is_of("From") || block.is_of("TryFrom") => {
                let source = decoded(&ty);
                ways.push(quote!(<Self as TryFrom<#ty>>::try_from(#source).map_err(|_| #refuse)));
            }
            _ => {}
        }
    }
    if binder.index.items[id].derives("EnumString") {
        ways.push(
            quote!(<String as decode::Decode>::decode(value, call)?.parse().map_err(|_| #refuse)),
        );
    }
    let is_newtype = matches!(&binder.index.items[id].kind, ItemKind::Struct(item) if item.fields.len() == 1)
        && binder.classes_of(id).next().is_none();
    for block in binder.index.impls_of(id).filter(|block| is_newtype && block.of_trait.is_none()) {
        for signature in block
            .methods
            .iter()
            .map(|method| &method.signature)
            .filter(|signature| signature.ident == "new" && signature.inputs.len() == 1)
        {
            if let Some(syn::FnArg::Typed(only)) = signature
                .inputs
                .first()
                .filter(|_| signature.generics.type_params().next().is_none())
            {
                let ty = Scope::of_impl(binder, block).concrete(&only.ty, &Hint::Any);
                ways.insert(
                    0,
                    quote! {
                        let made = Self::new(<#ty as decode::Decode>::decode(value, call)?);
                        level::level(&made).peel(made).map_err(|_| #refuse)
                    },
                );
            }
        }
    }
    ways
}
