//! The `main` of a port: a clap parser that takes what the Python's does, and a stub for each command.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use pyrity_corpora::program::{Argument, Command, WordKind};
use pyrity_planner::migration::STUB;
use quote::quote;

use super::{comment, docs, names, pretty};

pub(crate) fn source(name: &str, root: &Command) -> String {
    let mut writer =
        Writer { items: Vec::new(), taken: ["Parser", "ExitCode"].map(String::from).into() };
    let cli = writer.command("Cli", root, Some(name));
    let head = comment("//!", &format!("The port of the command `{name}`."))
        + "\n#![allow(dead_code, reason = \"remove this with the last stub\")]\n"
        + "\nuse std::process::ExitCode;\n\nuse clap::Parser;\n";
    let main = pretty(quote! { fn main() -> ExitCode { #cli::parse().run() } });
    [head, main]
        .into_iter()
        .chain(writer.items.into_iter().rev().map(pretty))
        .collect::<Vec<_>>()
        .join("\n")
}

struct Writer {
    /// The innermost first.
    items: Vec<TokenStream>,
    taken: BTreeSet<String>,
}

fn unique(name: Option<String>, fallback: &str, taken: &mut BTreeSet<String>) -> Ident {
    let name = name.unwrap_or(fallback.into());
    let numbered = (2..).map(|number| format!("{}{number}", name.trim_start_matches("r#")));
    let mut forms = [name.clone()].into_iter().chain(numbered);
    names::ident(&forms.find(|form| taken.insert(form.clone())).unwrap_or_default())
}

impl Writer {
    /// Declares the type of a command and those beneath it. Only the root has a `program`.
    fn command(&mut self, name: &str, command: &Command, program: Option<&str>) -> Ident {
        let ty = unique(names::of_type(name), "Other", &mut self.taken);
        let mut taken = BTreeSet::from(["command", "help", "version"].map(String::from));
        let mut fields: Vec<_> =
            command.inputs().map(|argument| field(argument, &mut taken)).collect();
        let mut settings =
            Vec::from_iter(program.map(|name| quote!(name = #name, args_override_self = true)));
        settings.extend(command.abbreviates.then(|| quote!(infer_long_args = true)));
        let uses =
            |flag: &str| command.inputs().any(|it| it.flags.iter().any(|known| known == flag));
        if uses("-h") || uses("--help") {
            settings.push(quote!(disable_help_flag = true));
            fields.extend(
                (!uses("--help")).then(
                    || quote!(#[arg(long, action = clap::ArgAction::Help)] help: Option<bool>),
                ),
            );
        }
        let is_version =
            |it: &&Argument| it.kind == WordKind::Help && it.label().contains("version");
        if let Some(version) = command.arguments.iter().find(is_version) {
            let flags = flags(version);
            settings.push(quote!(version, disable_version_flag = true));
            fields.push(
                quote!(#[arg(#(#flags,)* action = clap::ArgAction::Version)] version: Option<bool>),
            );
        }
        let mut body = quote!(todo!(#STUB));
        if command.is_unknown {
            fields.push(quote!(#[arg(trailing_var_arg = true, allow_hyphen_values = true)] words: Vec<String>));
        } else if !command.commands.is_empty() {
            let choice = self.choice(&ty, command);
            settings.push(quote!(disable_help_subcommand = true));
            let (choice, run) = match command.needs_command {
                true => (quote!(#choice), quote!(self.command.run())),
                false => (
                    quote!(Option<#choice>),
                    quote!(match self.command { Some(command) => command.run(), None => #body }),
                ),
            };
            fields.push(quote!(#[command(subcommand)] command: #choice));
            body = run;
        }
        let settings = (!settings.is_empty()).then(|| quote!(#[command(#(#settings),*)]));
        let docs = docs(&[&command.help]);
        self.items.push(quote! { impl #ty { fn run(self) -> ExitCode { #body } } });
        self.items.push(quote! { #docs #[derive(Parser)] #settings struct #ty { #(#fields,)* } });
        ty
    }

    /// Declares the enum of a command's subcommands.
    fn choice(&mut self, owner: &Ident, command: &Command) -> Ident {
        let ty = unique(Some(format!("{owner}Command")), "", &mut self.taken);
        let mut variants = Vec::new();
        for inner in command.commands.iter().rev() {
            let (variant, Command { name, aliases, .. }) =
                (self.command(&inner.name, inner, None), inner);
            let declared =
                quote!(#[command(name = #name #(, alias = #aliases)*)] #variant(#variant));
            variants.insert(0, (declared, quote!(Self::#variant(command) => command.run())));
        }
        let (variants, arms): (Vec<_>, Vec<_>) = variants.into_iter().unzip();
        self.items
            .push(quote! { impl #ty { fn run(self) -> ExitCode { match self { #(#arms,)* } } } });
        self.items.push(quote! { #[derive(clap::Subcommand)] enum #ty { #(#variants,)* } });
        ty
    }
}

/// Clap has no long flag with one dash, so `-name` becomes `--name`.
fn flags(argument: &Argument) -> Vec<TokenStream> {
    let (mut has_short, mut has_long) = (false, false);
    let flag = |flag: &String| match (
        flag.strip_prefix('-').map(str::parse::<char>),
        flag.trim_start_matches('-'),
    ) {
        (Some(Ok(short)), _) if std::mem::replace(&mut has_short, true) => {
            quote!(short_alias = #short)
        }
        (Some(Ok(short)), _) => quote!(short = #short),
        (_, long) if std::mem::replace(&mut has_long, true) => quote!(alias = #long),
        (_, long) => quote!(long = #long),
    };
    argument.flags.iter().map(flag).collect()
}

fn field(argument: &Argument, taken: &mut BTreeSet<String>) -> TokenStream {
    let Argument { least, most, choices, required, repeats, .. } = argument;
    let name = unique(names::of_value(argument.label()), "other", taken);
    let (mut settings, is_option) = (flags(argument), !argument.flags.is_empty());
    let value = match argument.kind {
        _ if !choices.is_empty() => quote!(String),
        WordKind::Int => quote!(i64),
        WordKind::Float => quote!(f64),
        WordKind::Path => quote!(std::path::PathBuf),
        _ => quote!(String),
    };
    let is_many = *repeats || *most != Some(1);
    let default = argument
        .default
        .as_ref()
        .filter(|it| argument.takes_values() && !is_many && argument.accepts(it));
    let ty = match () {
        () if !argument.takes_values() && *repeats => quote!(u8),
        () if !argument.takes_values() => quote!(bool),
        () if is_many => quote!(Vec<#value>),
        () if is_option && *least == 0 => quote!(Option<Option<#value>>),
        () if *required || default.is_some() => value,
        () => quote!(Option<#value>),
    };
    let [first, last] = [*least, most.unwrap_or(0)].map(proc_macro2::Literal::usize_unsuffixed);
    let is_number = matches!(argument.kind, WordKind::Int | WordKind::Float);
    settings.extend(
        [
            (*repeats && !argument.takes_values()).then(|| quote!(action = clap::ArgAction::Count)),
            (is_option && most.is_none()).then(|| quote!(num_args = #first..)),
            (*most > Some(1)).then(|| quote!(num_args = #first..=#last)),
            (*required && is_many).then(|| quote!(required = true)),
            (!choices.is_empty()).then(|| quote!(value_parser = [#(#choices),*])),
            (is_number && argument.takes_values()).then(|| quote!(allow_negative_numbers = true)),
            default
                .filter(|_| !is_option || *least > 0)
                .map(|default| quote!(default_value = #default)),
            argument.variable.as_ref().map(|variable| quote!(env = #variable)),
            argument
                .group
                .map(|group| format!("group-{group}"))
                .map(|group| quote!(group = #group)),
        ]
        .into_iter()
        .flatten(),
    );
    let (docs, settings) =
        (docs(&[&argument.help]), (!settings.is_empty()).then(|| quote!(#[arg(#(#settings),*)])));
    quote! { #docs #settings #name: #ty }
}
