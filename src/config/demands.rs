//! What the config asks of the port, read from the config alone.

use std::collections::BTreeMap;

use pyrity_corpora::NameGlob;
use pyrity_verdict::{Demands, Waiver};

use super::resolved::terms;
use super::{Config, FunctionTable, WaiverTable};

impl Config {
    pub fn demands(&self) -> Demands {
        let mut critical = Vec::new();
        let mut tables: Vec<(NameGlob, FunctionTable)> = Vec::new();
        for (name, table) in self.programs() {
            let patterns = [name.clone(), format!("{name} *")].map(|name| pattern(&name));
            tables.extend(patterns.map(|pattern| (pattern, table.for_a_run())));
            critical.extend(table.critical.into_iter().map(|runs| (name.clone(), runs)));
        }
        let of_programs = tables.len();
        for (name, table) in &self.function {
            tables.push((pattern(name), table.clone()));
            critical.extend(table.critical.iter().map(|call| (name.clone(), call.clone())));
        }
        tables[of_programs..].sort_by_key(|(pattern, _)| pattern.specificity());
        let merged = |name: &str| {
            let matching = tables.iter().filter(|(it, _)| it.as_str() == name || it.matches(name));
            let tables = matching.map(|(_, table)| table.clone());
            (name.to_owned(), tables.fold(FunctionTable::default(), FunctionTable::overridden_by))
        };
        let functions: BTreeMap<_, _> = tables.iter().map(|(it, _)| merged(it.as_str())).collect();
        let waivers = self.waiver.iter().cloned().map(|table| {
            let WaiverTable { name, reason, expires, call, when, diverged, leniency } = table;
            Waiver { name, reason, expires, call, args: None, when, diverged, leniency }
        });
        let mut terms = terms(self, &functions, &self.module);
        // A table that sets all back to the default still hides a glob's.
        for name in functions.into_keys() {
            terms.functions.entry(name).or_insert_with(|| terms.default.clone());
        }
        Demands::new(terms, waivers.collect(), critical)
    }
}

fn pattern(name: &str) -> NameGlob {
    NameGlob::new(name).unwrap_or_else(|_| NameGlob::literal(name))
}
