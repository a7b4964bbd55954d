//! All that a person or a coding agent needs to port one module.

mod conventions;
mod markdown;

use pyrity_corpora::{Api, Kind, Signature};
use pyrity_planner::migration::{Mapping, STUB, Step};
use pyrity_verdict::{Finding, NotRun, show_outcome};
use serde::Serialize;

use crate::progress::Facts;
use crate::stubs::{Catalog, Stubs};
use crate::traps::{self, Sighting};
use crate::{History, Legacy};

/// How many examples a function gets.
const EXAMPLES: usize = 5;

#[derive(Debug, Serialize)]
pub struct Brief<'a> {
    #[serde(flatten)]
    mapping: &'a Mapping,
    step: &'a Step,
    progress: String,
    source: String,
    /// Rust that binds without any config.
    signatures: String,
    dependencies: Vec<Dependency<'a>>,
    conventions: Vec<String>,
    traps: Vec<Sighting>,
    risks: Vec<Hazard<'a>>,
    /// Absent without a corpus.
    examples: Option<Vec<Example>>,
    /// The command that starts in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<ProgramBrief<'a>>,
    findings: Vec<&'a (String, Finding)>,
    not_run: Vec<&'a NotRun>,
}

#[derive(Debug, Serialize)]
struct ProgramBrief<'a> {
    name: &'a str,
    /// A `main` that takes the same words. Absent without a corpus.
    main: Option<String>,
    runs: Vec<Example>,
}

impl<'a> ProgramBrief<'a> {
    fn new(legacy: &Legacy, name: &'a str, only: Option<&Signature>) -> Self {
        let command = legacy.programs.get(name).and_then(|program| program.command.as_ref());
        let runs = legacy.corpus.map(|index| {
            examples(
                legacy,
                &index.api,
                index.api.functions_of(name).filter(|it| {
                    it.kind == Kind::Run && only.is_none_or(|row| row.name == it.name)
                }),
            )
        });
        Self {
            name,
            main: command.map(|command| crate::stubs::program::source(name, command)),
            runs: runs.unwrap_or_default(),
        }
    }
}

#[derive(Debug, Serialize)]
struct Dependency<'a> {
    module: &'a str,
    /// Absent if it is outside the scope.
    target_module: Option<&'a str>,
    ported: bool,
    /// The public items of its Rust file, but for stubs.
    items: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Hazard<'a> {
    line: u32,
    what: &'a str,
    summary: &'a str,
}

#[derive(Debug, Serialize)]
struct Example {
    call: String,
    outcome: String,
}

impl<'a> Brief<'a> {
    /// `None` if the plan has no step for the module.
    pub fn new(legacy: &'a Legacy<'a>, module: &str, history: &'a History) -> Option<Self> {
        // A program goes by the module in which it starts, and a subcommand or a route by its own.
        let row = legacy
            .corpus
            .and_then(|index| index.api.functions.get(module))
            .filter(|it| it.kind == Kind::Run && it.name != it.module);
        let name = row.map_or(module, |row| &row.module);
        let program = legacy
            .plan
            .programs
            .iter()
            .find(|it| it.name == name || it.module.as_deref() == Some(name));
        let home = legacy
            .plan
            .modules
            .iter()
            .find(|it| row.is_some_and(|row| row.path == it.path))
            .map(|it| it.name.as_str());
        let homes = [home, program.and_then(|it| it.module.as_deref())];
        let module = homes
            .into_iter()
            .flatten()
            .find(|home| place(legacy, home).is_some())
            .unwrap_or(module);
        let (step, mapping) = place(legacy, module)?;
        let facts = Facts { plan: legacy.plan, home: legacy.home, corpus: legacy.corpus, history };
        let catalog = Catalog::new(legacy);
        let stubs = Stubs::of(legacy, &catalog, &mapping.source_module, false);
        let judged = Vec::from_iter(
            history
                .modules
                .iter()
                .filter(|(name, _)| *name == module || program.is_some_and(|it| it.name == **name))
                .map(|(_, judged)| judged),
        );
        let imports = legacy
            .plan
            .modules
            .iter()
            .filter(|planned| planned.name == module)
            .flat_map(|planned| &planned.imports);
        let risks = legacy.plan.risks.iter().flat_map(|risk| {
            let sites = risk.sites.iter().filter(|site| site.path == mapping.source_path);
            sites.map(|site| Hazard { line: site.line, what: &site.what, summary: risk.summary })
        });
        Some(Self {
            mapping,
            step,
            progress: facts.detail(step),
            source: legacy.text(module),
            signatures: [stubs.imports(), stubs.blocks()].concat().join("\n"),
            dependencies: imports.map(|name| Dependency::new(legacy, &facts, name)).collect(),
            conventions: conventions::of(legacy, step),
            traps: legacy.outlines.get(module).map(traps::sightings).unwrap_or_default(),
            risks: risks.collect(),
            examples: legacy
                .corpus
                .map(|_| examples(legacy, &legacy.api, legacy.api.functions_of(module))),
            program: program.map(|it| ProgramBrief::new(legacy, &it.name, row)),
            findings: judged.iter().flat_map(|judged| &judged.findings).collect(),
            not_run: judged.iter().flat_map(|judged| &judged.not_run).collect(),
        })
    }
}

fn place<'a>(legacy: &Legacy<'a>, module: &str) -> Option<(&'a Step, &'a Mapping)> {
    let mut steps = legacy.plan.steps();
    steps.find_map(|step| {
        Some((step, step.modules.iter().find(|mapping| mapping.source_module == module)?))
    })
}

impl<'a> Dependency<'a> {
    fn new(legacy: &Legacy<'a>, facts: &Facts, module: &'a str) -> Self {
        let mapping = place(legacy, module).map(|(_, mapping)| mapping);
        let text = mapping.and_then(|mapping| facts.text(&mapping.target_path));
        Self {
            module,
            target_module: mapping.map(|mapping| &*mapping.target_module),
            ported: text.as_ref().is_some_and(|text| !text.contains(STUB)),
            items: public_items(&text.unwrap_or_default()),
        }
    }
}

/// The public types and function heads of a Rust file, as far as it parses.
fn public_items(text: &str) -> Vec<String> {
    let is_public =
        |visibility: &syn::Visibility| !matches!(visibility, syn::Visibility::Inherited);
    let head = |signature: &syn::Signature, body: &syn::Block| {
        let is_stub = quote::quote!(#body).to_string().contains(STUB);
        (!is_stub).then(|| quote::quote!(pub #signature {}))
    };
    let items = syn::parse_file(text).map(|file| file.items).unwrap_or_default();
    let outlines = items.iter().filter_map(|item| match item {
        syn::Item::Fn(function) if is_public(&function.vis) => head(&function.sig, &function.block),
        syn::Item::Struct(syn::ItemStruct { vis, .. })
        | syn::Item::Enum(syn::ItemEnum { vis, .. })
            if is_public(vis) =>
        {
            Some(quote::quote!(#item))
        }
        syn::Item::Impl(block) if block.trait_.is_none() => {
            let methods = block.items.iter().filter_map(|item| match item {
                syn::ImplItem::Fn(method) if is_public(&method.vis) => {
                    head(&method.sig, &method.block)
                }
                _ => None,
            });
            let owner = &block.self_ty;
            Some(quote::quote!(impl #owner { #(#methods)* }))
        }
        _ => None,
    });
    let files = outlines.filter_map(|outline| syn::parse2(outline).ok());
    files
        .map(|file| prettyplease::unparse(&file).replace(") {}", ");").replace(" {}\n", ";\n"))
        .collect()
}

/// Inputs that people wrote come first, and no kind of outcome comes twice before each came once.
fn examples<'a>(
    legacy: &Legacy,
    api: &Api,
    functions: impl Iterator<Item = &'a Signature>,
) -> Vec<Example> {
    let mut functions: Vec<_> = functions.filter(|found| found.kind != Kind::Constant).collect();
    functions.sort_by_key(|function| function.line);
    let learned = functions.into_iter().filter_map(|function| legacy.learned.get(&function.name));
    let chosen = learned.flat_map(|learned| {
        let mut examples: Vec<_> = learned.examples.iter().collect();
        examples.sort_by_key(|((is_generated, kind), _)| {
            *is_generated && learned.examples.contains_key(&(false, kind.clone()))
        });
        examples.into_iter().take(EXAMPLES)
    });
    chosen
        .map(|(_, (input, outcome))| Example {
            call: api.show(input),
            outcome: show_outcome(outcome),
        })
        .collect()
}
