//! Finds the inputs that tests and doctests spell out.

use pyrity_corpora::{Api, Input, Origin, Value};
use rayon::prelude::*;

use crate::eval::{Arguments, Evaluated, Evaluator, MAX_TURNS};
use crate::imports::tidy;
use crate::inspection::Sighting;
use crate::names::{Binding, Meaning, Names, Project, Scope, owner};
use crate::source::{Role, Tree, Unit};
use crate::syntax::{Def, Expr};

/// How many fixtures deep a fixture may ask for others.
const FIXTURE_DEPTH: u32 = 5;

/// The arguments of one run of a test.
type Parameters<'a> = Vec<(&'a str, Evaluated<'a>)>;

pub fn find(project: &Project<'_>, api: &Api, tree: &Tree) -> Vec<Sighting> {
    let units = tree.tests.par_iter().chain(&tree.sources);
    let with_examples =
        units.filter(|unit| unit.role == Role::Test || !unit.facts.doctests.is_empty());
    let mut all: Vec<_> = with_examples.flat_map_iter(|unit| in_unit(project, api, unit)).collect();
    tidy(&mut all);
    all
}

fn in_unit(project: &Project<'_>, api: &Api, unit: &Unit) -> Vec<Sighting> {
    let mut suite = Suite {
        project,
        unit,
        evaluator: Evaluator::new(project, api, &unit.name),
        origins: Vec::new(),
        has_more_params: false,
    };
    suite.doctests();
    if let Some(module) = project.module(&unit.name).filter(|module| module.unit.role == Role::Test)
    {
        suite.evaluator.run(&unit.facts.body);
        suite.evaluator.keep_as_variables();
        suite.finish(Origin::Test);
        suite.tests_of(module);
    }
    let sighting = |(trail, origin): (Vec<_>, Origin)| {
        let (calls, raises) = trail.into_iter().unzip();
        Sighting { origin, input: Input::new(calls), raises }
    };
    suite.evaluator.trails.into_iter().zip(suite.origins).map(sighting).collect()
}

struct Suite<'a> {
    project: &'a Project<'a>,
    unit: &'a Unit,
    evaluator: Evaluator<'a>,
    /// One for each of the evaluator's trails.
    origins: Vec<Origin>,
    /// Whether a fixture of the current test has parameters that it has not yet run with.
    has_more_params: bool,
}

impl<'a> Suite<'a> {
    fn finish(&mut self, origin: Origin) {
        self.origins.resize(self.evaluator.trails.len(), origin);
        self.evaluator.restart();
    }

    fn doctests(&mut self) {
        // Examples often use their own package without importing it.
        let package = self.unit.name.split('.').next().unwrap_or_default();
        let is_free = matches!(self.project.global(&self.unit.name, package), Meaning::Unbound(_));
        for examples in &self.unit.facts.doctests {
            self.evaluator.locals.extend(is_free.then(|| {
                (package.to_owned(), Evaluated::Named(Meaning::Module(package.to_owned())))
            }));
            self.evaluator.run(examples);
            self.finish(Origin::Doctest);
        }
    }

    fn tests_of(&mut self, scope: &'a Scope<'a>) {
        let lineage = self.project.lineage(scope).classes;
        for (name, binding) in lineage
            .iter()
            .filter(|class| class.unit.name == self.unit.name)
            .flat_map(|class| class.defined())
        {
            match (binding, self.project.class(&format!("{}.{name}", scope.name))) {
                (Binding::Def(def), _) if name.starts_with("test") => self.test(scope, def),
                (Binding::Class(_), Some(class)) => self.tests_of(class),
                _ => {}
            }
        }
    }

    fn test(&mut self, scope: &'a Scope<'a>, def: &'a Def) {
        let marks =
            def.decorators.iter().chain(scope.class.iter().flat_map(|class| &class.decorators));
        let tables: Vec<_> = marks.filter_map(|mark| self.table(mark, def)).collect();
        let origin = if tables.is_empty() { Origin::Test } else { Origin::Parametrize };
        let rows = tables.iter().fold(vec![Parameters::new()], |rows, table| {
            let longer = rows
                .iter()
                .flat_map(|row| table.iter().map(move |more| [row.as_slice(), more].concat()));
            longer.take(MAX_TURNS).collect()
        });
        let turns = MAX_TURNS / rows.len().max(1);
        for row in rows {
            for turn in 0..turns {
                self.run(scope, def, &row, turn);
                if !std::mem::take(&mut self.has_more_params) {
                    break;
                }
            }
        }
        self.finish(origin);
    }

    /// The rows of `parametrize`, or of `parameterized.expand`.
    fn table(&mut self, mark: &'a Expr, def: &'a Def) -> Option<Vec<Parameters<'a>>> {
        let (names, rows) = match mark.word() {
            "parametrize" => (
                mark.positional(0).or(mark.keyword("argnames"))?.listed_names(),
                mark.positional(1).or(mark.keyword("argvalues"))?,
            ),
            "expand" => (
                def.params.iter().skip(1).map(|param| param.name.as_str()).collect(),
                mark.positional(0)?,
            ),
            _ => return None,
        };
        let is_bare = names.len() == 1 && mark.positional(0).and_then(Expr::items).is_none();
        let row = |thing: Evaluated<'a>| {
            let cells = match thing {
                Evaluated::Row(cells) => cells,
                Evaluated::Items(cells, _) if !is_bare => cells,
                Evaluated::Value(Value::Tuple(cells) | Value::List(cells)) if !is_bare => {
                    cells.into_iter().map(Evaluated::Value).collect()
                }
                cell => vec![cell],
            };
            names.iter().copied().zip(cells).collect()
        };
        Some(self.evaluator.items(rows)?.into_iter().map(row).collect())
    }

    fn run(&mut self, scope: &'a Scope<'a>, def: &'a Def, row: &Parameters<'a>, turn: usize) {
        self.evaluator.locals.clear();
        if scope.class.is_some() {
            self.evaluator
                .locals
                .insert("self".to_owned(), Evaluated::Named(Meaning::Class(scope.name.clone())));
            for name in ["setUpClass", "setup_class", "setUp", "setup_method", "setup"] {
                let set_up = self.project.helper(&format!("{}.{name}", scope.name));
                set_up.into_iter().for_each(|(_, def)| _ = self.evaluator.run(&def.body));
            }
        }
        let arguments = self.arguments(scope, def, row, turn, 0);
        self.evaluator.run_helper(&self.unit.name, def, arguments, false);
    }

    fn arguments(
        &mut self,
        scope: &Scope<'a>,
        def: &'a Def,
        row: &Parameters<'a>,
        turn: usize,
        depth: u32,
    ) -> Arguments<Evaluated<'a>> {
        let mut arguments = Arguments::default();
        for param in def.params.iter().filter(|param| param.default.is_none()) {
            let given =
                row.iter().find(|(name, _)| *name == param.name).map(|(_, thing)| thing.clone());
            let thing = given.or_else(|| self.fixture(scope, &param.name, row, turn, depth));
            arguments.keywords.push((param.name.clone(), thing.unwrap_or_default()));
        }
        arguments
    }

    fn fixture(
        &mut self,
        scope: &Scope<'a>,
        name: &str,
        row: &Parameters<'a>,
        turn: usize,
        depth: u32,
    ) -> Option<Evaluated<'a>> {
        let packages = std::iter::successors(Some(owner(&self.unit.name)), |package| {
            (!package.is_empty()).then(|| owner(package))
        });
        let conftests = packages
            .map(|package| format!("{package}.conftest").trim_start_matches('.').to_owned());
        let mut homes = [scope.name.clone(), self.unit.name.clone()].into_iter().chain(conftests);
        let (module, def) = homes
            .find_map(|home| self.project.helper(&format!("{home}.{name}")))
            .filter(|_| depth < FIXTURE_DEPTH)?;
        let params = def.decorator(&["fixture"])?.keyword("params");
        let arguments = self.arguments(scope, def, row, turn, depth + 1);
        if let Some(params) = params {
            let outer = std::mem::replace(&mut self.evaluator.scope, module.to_owned());
            let choices = self.evaluator.items(params).unwrap_or_default();
            self.evaluator.scope = outer;
            self.has_more_params |= turn + 1 < choices.len();
            let choice = choices.get(turn % choices.len().max(1)).cloned();
            self.evaluator.locals.insert("request.param".to_owned(), choice.unwrap_or_default());
        }
        Some(self.evaluator.run_helper(module, def, arguments, true))
    }
}
