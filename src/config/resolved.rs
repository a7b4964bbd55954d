//! The config with its globs resolved against the API, so that no library sees one.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pyrity_corpora::{Api, Domain, Kind, NameGlob, Signature};
use pyrity_differ::ClassSettings;
use pyrity_oracle::FunctionSettings;
use pyrity_planner::FunctionInputs;
use pyrity_verdict::{FunctionRules, Rules, Terms};

use super::{Config, FunctionTable, Inputs, ModuleTable, Text, no_match};

#[derive(Debug, Default)]
pub struct Resolved {
    /// `[inputs]`.
    pub domain: Domain,
    /// For each function that some table names, all those tables as one.
    pub functions: BTreeMap<String, FunctionTable>,
    pub modules: BTreeMap<String, ModuleTable>,
    pub classes: BTreeMap<String, ClassSettings>,
    /// The `when` expressions of the waivers that name each function.
    pub when: BTreeMap<String, Vec<String>>,
    /// `[report] redact`, with functions by their exact names.
    pub redact: Vec<String>,
    pub terms: Terms,
}

struct Resolver<'a> {
    config: &'a Config,
    text: &'a Text,
    api: &'a Api,
}

impl Resolved {
    /// Fails on the first name that matches nothing in `api`.
    pub fn new(config: &Config, text: &Text, api: &Api) -> Result<Self> {
        let resolver = Resolver { config, text, api };
        config.check_types(text, api)?;
        let mut classes = BTreeMap::new();
        for (_, table, names) in resolver.tables("class", &config.class, api.classes.keys())? {
            classes.extend(names.into_iter().map(|name| (name.clone(), table.clone())));
        }
        for name in config.port.extension.iter().flat_map(BTreeMap::keys) {
            resolver.matching("port", name, "module", api.modules.keys())?;
        }
        let (functions, modules) = (resolver.functions()?, resolver.modules()?);
        Ok(Self {
            domain: config.inputs.domain(),
            when: resolver.waiver_conditions()?,
            redact: resolver.redact()?,
            terms: terms(config, &functions, &modules),
            functions,
            modules,
            classes,
        })
    }

    pub fn domain_of(&self, function: &str) -> &Domain {
        &self.terms.of(function).domain
    }

    /// Enough to compare and show outcomes, but without the waivers and critical calls of a gate.
    pub fn rules(&self) -> Rules {
        Rules { terms: self.terms.clone(), redact: self.redact.clone(), ..Rules::default() }
    }

    /// The Python that the capture evaluates, for each function that has some.
    pub fn expressions(&self, api: &Api) -> BTreeMap<String, FunctionSettings> {
        let expressions = |name: &String| {
            let rules = self.terms.of(name);
            let known = FunctionSettings {
                requires: rules.requires.clone(),
                observe: rules.observe.clone(),
                when: self.when.get(name).cloned().unwrap_or_default(),
                message: rules.compare.messages == Some(true),
            };
            (known != FunctionSettings::default()).then(|| (name.clone(), known))
        };
        api.functions.keys().filter_map(expressions).collect()
    }

    /// What the manifest needs to know of the functions of `api`.
    pub fn function_inputs(&self, api: &Api) -> BTreeMap<String, FunctionInputs> {
        let inputs = |(name, table): (&String, &FunctionTable)| {
            let inputs = FunctionInputs {
                inputs: table.inputs.clone(),
                critical: table.critical.clone(),
                types: table.types.clone(),
                fixed: table.fixed.clone(),
                domain: *self.domain_of(name),
            };
            (name.clone(), inputs)
        };
        let present = |(name, _): &(&String, _)| api.functions.contains_key(*name);
        self.functions.iter().filter(present).map(inputs).collect()
    }
}

impl Resolver<'_> {
    /// The names that a pattern in `section` matches. None is an error, unless the pattern points
    /// into a module that could not be read: one broken file must not stop the others.
    fn matching<'n>(
        &self,
        section: &str,
        name: &str,
        what: &str,
        known: impl Iterator<Item = &'n String> + Clone,
    ) -> Result<(NameGlob, Vec<&'n String>)> {
        let refuse = |message: String| self.text.error(&[section, name], message);
        // The braces of a route are its own.
        let is_route = name.contains(" /") && !name.contains('*');
        let pattern = if is_route { Ok(NameGlob::literal(name)) } else { NameGlob::new(name) }
            .map_err(|error| refuse(error.to_string()))?;
        let matches: Vec<_> = known.clone().filter(|known| pattern.matches(known)).collect();
        let mut faulty = self.api.modules.iter().filter(|(_, module)| module.fault.is_some());
        // Only running it shows the subcommands of a program, and the routes of a service.
        let mut unseen = self.api.programs.iter().filter(|(_, program)| !program.is_described());
        if matches.is_empty()
            && !unseen.any(|(program, _)| name.starts_with(&format!("{program} ")))
            && !faulty.any(|(module, _)| name.starts_with(&format!("{module}.")))
        {
            return Err(refuse(no_match(name, what, known)));
        }
        Ok((pattern, matches))
    }

    /// The tables of a section with the names that each matches, the most specific last.
    fn tables<'t, 'n, T>(
        &self,
        section: &str,
        tables: &'t BTreeMap<String, T>,
        known: impl Iterator<Item = &'n String> + Clone,
    ) -> Result<Vec<(&'t String, &'t T, Vec<&'n String>)>> {
        let what = format!("{section} in scope");
        let mut ranked = Vec::new();
        for (name, table) in tables {
            let (pattern, matches) = self.matching(section, name, &what, known.clone())?;
            ranked.push((pattern.specificity(), (name, table, matches)));
        }
        ranked.sort_by_key(|(specificity, _)| *specificity);
        Ok(ranked.into_iter().map(|(_, table)| table).collect())
    }

    fn functions(&self) -> Result<BTreeMap<String, FunctionTable>> {
        let mut merged: BTreeMap<String, FunctionTable> = BTreeMap::new();
        for (program, table) in self.config.programs() {
            for function in self.api.functions_of(program).filter(|it| it.is_of_a_program()) {
                let own = if function.kind == Kind::Start {
                    table.for_the_start()
                } else {
                    table.for_a_run()
                };
                merged.insert(function.name.clone(), own);
            }
        }
        let known = self
            .api
            .functions
            .iter()
            .filter(|(_, it)| it.kind != Kind::Start)
            .map(|(name, _)| name);
        for (key, table, names) in self.tables("function", &self.config.function, known)? {
            let signatures: Vec<_> = names.iter().map(|&name| &self.api.functions[name]).collect();
            self.check_parameters(key, table, &signatures)?;
            let is_for_calls =
                !(table.inputs.is_empty() && table.critical.is_empty() && table.types.is_empty())
                    || table.fixed.is_some()
                    || table.observe.is_some()
                    || table.rust.is_some();
            if let Some(run) = signatures.iter().find(|it| is_for_calls && it.kind == Kind::Run) {
                let message = format!(
                    "`{}` has no `inputs`, `critical`, `types`, `fixed`, `observe` or `rust` here; see [{}.{}]",
                    run.name,
                    self.config.table_of(&run.module),
                    run.module
                );
                return Err(self.text.error(&["function", key], message));
            }
            for signature in signatures {
                let mut table = table.clone();
                table.types.retain(|name, _| parameters(signature).any(|known| known == name));
                let looser = merged.remove(&signature.name).unwrap_or_default();
                merged.insert(signature.name.clone(), looser.overridden_by(table));
            }
        }
        Ok(merged)
    }

    /// Refuses a parameter's name that none of a table's functions has.
    fn check_parameters(&self, key: &str, table: &FunctionTable, of: &[&Signature]) -> Result<()> {
        let known: BTreeSet<&String> = of.iter().flat_map(|&known| parameters(known)).collect();
        let typed = table.types.keys().map(|name| ("types", name.as_str()));
        let compared = table.compare.paths.keys().map(|path| ("compare", path.root()));
        for (inner, name) in typed.chain(compared.filter(|(_, root)| *root != "result")) {
            if !of.is_empty() && !known.iter().any(|known| *known == name) {
                let message = no_match(name, &format!("parameter of {key}"), known);
                return Err(self.text.error(&["function", key, inner, name], message));
            }
        }
        Ok(())
    }

    fn modules(&self) -> Result<BTreeMap<String, ModuleTable>> {
        let mut merged: BTreeMap<String, ModuleTable> = BTreeMap::new();
        let known = self.api.modules.keys();
        for (_, table, names) in self.tables("module", &self.config.module, known)? {
            for name in names {
                let known = merged.entry(name.clone()).or_default();
                known.rust = table.rust.clone().or(known.rust.take());
                known.threshold = table.threshold.or(known.threshold);
            }
        }
        Ok(merged)
    }

    fn waiver_conditions(&self) -> Result<BTreeMap<String, Vec<String>>> {
        let Api { modules, functions, classes, .. } = self.api;
        let mut when: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for waiver in &self.config.waiver {
            let name = &waiver.name;
            let known = functions.keys().chain(classes.keys()).chain(modules.keys());
            let (pattern, _) = self.matching("waiver", name, "module, class or function", known)?;
            if pattern.is_glob() {
                let message = "a waiver takes no glob; name one module, class or function";
                return Err(self.text.error(&["waiver", name], message));
            }
            if waiver.leniency && !self.api.programs.contains_key(name) {
                return Err(self.text.error(
                    &["waiver", name],
                    no_match(name, "program or service", self.api.programs.keys()),
                ));
            }
            let Some(condition) = &waiver.when else {
                continue;
            };
            let is_named = |known: &&Signature| {
                [Some(&known.name), Some(&known.module), known.class.as_ref()].contains(&Some(name))
            };
            for signature in functions.values().filter(is_named) {
                let conditions = when.entry(signature.name.clone()).or_default();
                conditions.push(condition.clone());
                conditions.sort();
                conditions.dedup();
            }
        }
        Ok(when)
    }

    fn redact(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for name in &self.config.report.redact {
            if name.contains(['.', '*']) {
                let known = self.api.functions.keys();
                let (_, matches) = self.matching("report", name, "function in scope", known)?;
                names.extend(matches.into_iter().cloned());
            } else {
                names.push(name.clone());
            }
        }
        Ok(names)
    }
}

fn parameters(signature: &Signature) -> impl Iterator<Item = &String> {
    let fixed = signature.fixed.iter().map(|(name, _)| name);
    signature.params.iter().map(|param| &param.name).chain(fixed)
}

pub(super) fn terms(
    config: &Config,
    functions: &BTreeMap<String, FunctionTable>,
    modules: &BTreeMap<String, ModuleTable>,
) -> Terms {
    let rules = |table: &FunctionTable| {
        let generated: Inputs = table.generated().or(config.inputs);
        let (mut errors, mut compare) = (config.errors.clone(), config.compare.clone());
        errors.extend(table.errors.clone());
        compare.override_with(&table.compare);
        FunctionRules {
            errors,
            compare,
            effects: table.effects.unwrap_or_default(),
            domain: generated.domain(),
            fit_port: generated.fit_port.unwrap_or(false),
            requires: table.requires.clone(),
            observe: table.observe.clone(),
            fixed: table.fixed.clone(),
            types: table.types.clone(),
        }
    };
    let default = rules(&FunctionTable::default());
    let known = functions.iter().map(|(name, table)| (name.clone(), rules(table)));
    let threshold = |(name, table): (&String, &ModuleTable)| Some((name.clone(), table.threshold?));
    Terms {
        include: config.source.include.clone(),
        exclude: config.source.exclude.clone(),
        retired: config.source.retired.clone(),
        functions: known.filter(|(_, rules)| *rules != default).collect(),
        default,
        types: config.type_terms(),
        gate: config.gate.clone(),
        thresholds: modules.iter().filter_map(threshold).collect(),
    }
}
