//! All that is known of the Python to be ported: its API, its text, and what the corpus saw.

use std::collections::BTreeMap;

use camino::Utf8Path;
use pyrity_corpora::store::{self, Index, Store};
use pyrity_corpora::{Api, Signature};
use pyrity_planner::SourceModule;
use pyrity_planner::migration::{Outline, Plan, Source, read_plain};

use crate::behaviour::{Behaviour, Behaviours};
use crate::learned::Learned;

pub struct Legacy<'a> {
    pub(crate) plan: &'a Plan,
    /// The folder to which the plan's paths are relative.
    pub(crate) home: &'a Utf8Path,
    /// Without the programs.
    pub(crate) api: Api,
    /// Those that the corpus has come with their parsers.
    pub(crate) programs: BTreeMap<String, pyrity_corpora::program::Program>,
    pub(crate) corpus: Option<&'a Index>,
    pub(crate) learned: BTreeMap<String, Learned>,
    pub(crate) outlines: BTreeMap<&'a str, Outline>,
    source: Source<'a>,
    behaviours: Behaviours,
}

impl<'a> Legacy<'a> {
    pub fn read(
        plan: &'a Plan,
        home: &'a Utf8Path,
        source: Source<'a>,
        corpus: Option<(&Store, &'a Index)>,
    ) -> Result<Self, store::Error> {
        let mut api = source.manifest.api.clone();
        let mut learned = BTreeMap::new();
        let mut programs = api.programs.clone();
        if let Some((store, index)) = corpus {
            for (name, program) in &mut programs {
                let Some((known, entry)) =
                    index.api.programs.get(name).zip(index.modules.get(name))
                else {
                    continue;
                };
                program.command =
                    known.command.clone().filter(|_| entry.capture.import_error.is_none());
                if source.inspection.modules.iter().all(|module| module.name != *name) {
                    for vector in store.vectors(entry)? {
                        Learned::add(&mut learned, &index.api, &vector?);
                    }
                }
            }
            for module in &source.inspection.modules {
                let is_fresh = |entry: &&store::Entry| {
                    entry
                        .capture
                        .files
                        .opened
                        .get(&module.path)
                        .is_none_or(|hash| *hash == module.hash)
                };
                let Some(entry) = index.modules.get(&module.name).filter(is_fresh) else {
                    continue;
                };
                for vector in store.vectors(entry)? {
                    Learned::add(&mut learned, &index.api, &vector?);
                }
                let functions =
                    index.api.functions.iter().filter(|(_, found)| found.module == module.name);
                api.functions.extend(functions.map(|(name, found)| (name.clone(), found.clone())));
                let classes =
                    index.api.classes.iter().filter(|(_, found)| found.module == module.name);
                api.classes.extend(classes.map(|(name, found)| (name.clone(), found.clone())));
            }
        }
        // A program's `main` stands for the function that starts it.
        let mut api = api.without_programs();
        api.functions.retain(|name, _| programs.values().all(|it| !it.launch.is_function(name)));
        let modules = source.inspection.modules.iter().filter(|module| !module.compiled);
        let outline = |module: &SourceModule| {
            Outline::of(&read_plain(source.root, &module.path).unwrap_or_default())
        };
        let outlines = modules.map(|module| (&*module.name, outline(module))).collect();
        Ok(Self {
            behaviours: Behaviours::new(&outlines, &api),
            corpus: corpus.map(|(_, index)| index),
            plan,
            home,
            api,
            programs,
            learned,
            outlines,
            source,
        })
    }

    pub(crate) fn text(&self, module: &str) -> String {
        let path = self.api.modules.get(module).map(|module| &module.path);
        path.and_then(|path| read_plain(self.source.root, path)).unwrap_or_default()
    }

    /// The definition of a function, which for an inherited method is the base class's.
    fn definition(&self, function: &Signature) -> Option<&pyrity_planner::Definition> {
        let mut modules = self.source.inspection.modules.iter();
        let module = modules.find(|module| module.path == function.path)?;
        let short = pyrity_corpora::short_name;
        // A generated method stands on its class's line, and is not that of the next class.
        let is_at_its_line = |found: &pyrity_planner::Definition| {
            let between = found.line.min(function.line)..=found.line.max(function.line);
            module.definitions.iter().filter(|other| between.contains(&other.line)).count() == 1
        };
        let namesakes = module.definitions.iter().filter(|found| {
            found.name == function.name
                || (short(&found.name) == short(&function.name) && is_at_its_line(found))
        });
        namesakes
            .min_by_key(|found| (found.name != function.name, found.line.abs_diff(function.line)))
    }

    pub(crate) fn summary(&self, function: &Signature) -> &str {
        self.definition(function).map_or("", |found| &found.summary)
    }

    pub(crate) fn class_summary(&self, class: &pyrity_corpora::Class) -> &str {
        let modules =
            self.source.inspection.modules.iter().filter(|module| module.name == class.module);
        let mut definitions = modules.flat_map(|module| &module.definitions);
        definitions.find(|found| found.name == class.name).map_or("", |found| &found.summary)
    }

    /// What the code shows, corrected by what the corpus saw.
    pub(crate) fn behaviour(&self, function: &Signature) -> Behaviour {
        let name = match self.definition(function) {
            Some(found) => found.name.clone(),
            None => function.name.replace(".__init__", ".__post_init__"),
        };
        let mut behaviour = self.behaviours.get(&name);
        if let Some(learned) = self.learned.get(&function.name) {
            behaviour.raises.retain(|_, is_spelled_out| *is_spelled_out);
            behaviour.raises.extend(learned.raised.iter().map(|class| (class.clone(), true)));
            behaviour.changes.extend(learned.changed.iter().cloned());
        }
        behaviour
    }
}
