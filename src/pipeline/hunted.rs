//! What the brief hunt of each entry rests on, and so which entries must be hunted again.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pyrity_corpora::{Api, Binding, Hash, Kind, Signature, Type};
use serde::{Deserialize, Serialize};

use super::{BuiltPort, Corpus, port};

const NOTE: &str = "hunted-entries";

/// The tables that are about single functions, or about no call at all.
const LOCAL_TABLES: [&str; 4] = ["function", "waiver", "gate", "plan"];

/// The hunts that need not be repeated, by entry.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct PastHunts(BTreeMap<String, PastHunt>);

#[derive(Serialize, Deserialize)]
struct PastHunt {
    key: Hash,
    calls: u64,
}

/// For each entry, the hash of the port's code and the config that bear on it.
pub(super) struct Footings(BTreeMap<String, Hash>);

impl Footings {
    pub fn new(corpus: &Corpus, port: &BuiltPort, entries: &[&Signature]) -> Result<Self> {
        let (source, api) = (corpus.source, &corpus.index.api);
        let code = port::port_settings(source)?.map(|settings| settings.code()).transpose()?;
        // After an edit during the build, it is not the code that runs.
        let is_as_built = port::port_hash(source)? == Some(port.hash);
        let code = code.filter(|_| is_as_built);
        let mut config: toml::Table =
            source.project.text.content.trim_start_matches('\u{feff}').parse()?;
        config.retain(|table, _| !LOCAL_TABLES.contains(&table));
        let toolchain = port.built().and_then(|built| built.toolchain());
        let shared = Hash::of_json(&(
            (config, toolchain, &corpus.index.environment),
            (&api.classes, &api.programs, &api.world),
        ));
        let waivers = super::rules(source, api)?.waivers;
        let footing = |entry: &&Signature| {
            let functions = involved(api, entry);
            let target = |function: &&Signature| match port.port().binding(&function.name) {
                Binding::Bound { target, .. } => Some(target),
                Binding::NotRun { .. } => None,
            };
            let targets: Vec<_> = functions.iter().filter_map(target).collect();
            let code = match &code {
                Some(code) if entry.kind == Kind::Start => code.whole(),
                Some(code) => code.reached_from(&targets),
                None => port.hash,
            };
            let settings = functions.iter().map(|function| {
                let table = source.analysis.resolved.functions.get(&function.name);
                let own = Vec::from_iter(waivers.iter().filter(|waiver| waiver.names(function)));
                (format!("{table:?}"), own)
            });
            let all = (shared, code, &targets, &functions, Vec::from_iter(settings));
            (entry.name.clone(), Hash::of_json(&all))
        };
        Ok(Self(entries.iter().map(footing).collect()))
    }

    /// With what the corpus holds of each entry's module: its Python's files, and its vectors.
    fn keys(&self, corpus: &Corpus) -> BTreeMap<&String, Hash> {
        let modules = corpus.index.modules.iter().map(|(name, it)| (name, Hash::of_json(it)));
        let modules: BTreeMap<_, _> = modules.collect();
        let key = |entry: &String, footing: &Hash| {
            let module = corpus.index.api.functions.get(entry).map(|it| modules.get(&it.module));
            Hash::of_json(&(footing, module))
        };
        self.0.iter().map(|(entry, footing)| (entry, key(entry, footing))).collect()
    }
}

impl PastHunts {
    /// Those that still stand, and had at least this many calls.
    pub fn recall(corpus: &Corpus, footings: &Footings, calls: u64) -> Self {
        let mut past: Self = corpus.source.work.recall(NOTE, Hash::of(b"")).unwrap_or_default();
        let keys = footings.keys(corpus);
        past.0.retain(|entry, hunt| hunt.calls >= calls && keys.get(entry) == Some(&hunt.key));
        past
    }

    pub fn has(&self, entry: &str) -> bool {
        self.0.contains_key(entry)
    }

    /// Adds hunts. The corpus has their witnesses by now, and all keys are taken from it anew, so
    /// that one entry's witness does not make the others of its module due.
    pub fn remember(
        mut self,
        corpus: &Corpus,
        footings: &Footings,
        hunted: &BTreeSet<&str>,
        calls: u64,
    ) {
        for (entry, key) in footings.keys(corpus) {
            let earlier = self.0.get(entry).map(|hunt| hunt.calls);
            if let Some(calls) = earlier.or(hunted.contains(entry.as_str()).then_some(calls)) {
                self.0.insert(entry.clone(), PastHunt { key, calls });
            }
        }
        corpus.source.work.remember(NOTE, Hash::of(b""), &self);
    }
}

/// All that an input of an entry may call: later calls, and the members of each class whose
/// instances those take or give.
fn involved<'a>(api: &'a Api, entry: &'a Signature) -> Vec<&'a Signature> {
    let mut functions = [vec![entry], api.followers(entry)].concat();
    let mut seen = BTreeSet::new();
    let mut next = 0;
    while let Some(function) = functions.get(next) {
        next += 1;
        let mut classes = Vec::from_iter(function.class.as_ref());
        classes_in(api, &function.returns, false, &mut classes);
        function.params.iter().for_each(|param| classes_in(api, &param.ty, true, &mut classes));
        while let Some(name) = classes.pop() {
            let Some(class) = api.classes.get(name).filter(|_| seen.insert(name)) else { continue };
            functions.extend(api.members(name));
            class.fields.iter().for_each(|field| classes_in(api, &field.ty, false, &mut classes));
            classes.extend(
                api.classes.values().filter(|it| it.bases.contains(name)).map(|it| &it.name),
            );
        }
    }
    functions
}

/// An argument without a type may be an instance of any class.
fn classes_in<'a>(api: &'a Api, ty: &'a Type, is_argument: bool, found: &mut Vec<&'a String>) {
    match ty {
        Type::Class(class) => found.push(class),
        Type::Any | Type::Unsupported(_) if is_argument => found.extend(api.classes.keys()),
        _ => ty.parts().into_iter().for_each(|part| classes_in(api, part, is_argument, found)),
    }
}
