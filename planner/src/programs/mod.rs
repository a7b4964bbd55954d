//! The commands that a project offers, and what it means for the scope that one is compared.

mod offered;
mod readme;
mod routes;

use std::collections::BTreeSet;

use camino::Utf8Path;
use pyrity_corpora::program::{Launch, Program, Run};
use pyrity_corpora::{Api, Input, Kind, LeftOut, LeftOutKind, Module, NameGlob, Origin, Signature};

pub use self::offered::{Offered, offered};
pub(crate) use self::routes::written_routes;
use crate::api::set_aside_unmentioned;
use crate::error::nearest;
use crate::inspection::Sighting;
use crate::parse::bad_input;
use crate::{Error, Inspection, Settings, SourceModule};
use pyrity_corpora::service::{Request, Service};

/// The module in which a program starts.
pub(crate) fn module_of<'a>(
    launch: &Launch,
    modules: &'a [SourceModule],
) -> Option<&'a SourceModule> {
    let named = |name: &str| modules.iter().find(|module| module.name == name);
    match launch {
        Launch::Function(module, _) | Launch::Application(module, _) => named(module),
        Launch::Module(module) => named(&format!("{module}.__main__")).or(named(module)),
        Launch::Script(path) => modules.iter().find(|module| module.path == *path),
    }
}

/// Runs such as `add milk; list`, of which later ones may repeat the program's name; or requests.
pub fn parse_runs(api: &Api, function: &str, text: &str) -> Result<Input, Error> {
    if let Some((name, service)) = api.service_of(function) {
        let requests = Request::parse_all(text)
            .map_err(|cause| bad_input(text, format!("requests to {name}"), cause))?;
        return Ok(service.input(name, &requests));
    }
    let refuse = |cause| bad_input(text, "runs of a program".into(), cause);
    let (name, program) =
        api.program_of(function).ok_or_else(|| refuse(format!("{function} is no program")))?;
    let mut runs = Run::parse_all(text).map_err(|error| refuse(error.to_string()))?;
    for run in
        runs.iter_mut().skip(1).filter(|run| run.words.first().is_some_and(|word| word == name))
    {
        run.words.remove(0);
    }
    Ok(program.input(name, &runs))
}

impl Inspection {
    /// Puts a program in scope, with the runs that its README shows.
    pub fn add_program(
        &mut self,
        settings: &Settings,
        name: &str,
        launch: Launch,
        service: Option<Service>,
    ) -> Result<(), Error> {
        let (path, line) = self.place_of(&settings.root, &launch)?;
        let excluded = Vec::from_iter(
            settings
                .exclude
                .iter()
                .filter_map(|glob| NameGlob::new(glob.trim_end_matches(".*")).ok()),
        );
        let is_library = |module: &&SourceModule| {
            !module.name.contains('.')
                && !path.starts_with(&format!("{}/", module.name))
                && module.path != path
                && excluded.iter().any(|glob| glob.covers(&module.name))
        };
        let libraries =
            self.modules.iter().filter(is_library).map(|module| module.name.clone()).collect();
        let program = Program { launch, libraries, command: None, service };
        let shown = readme::inputs(&settings.root, name, &program).into_iter();
        self.leads.sightings.extend(shown.map(|input| Sighting {
            origin: Origin::Edge,
            raises: vec![false; input.calls.len()],
            input,
        }));
        self.api.set_program(name, program, &path, line);
        self.api.modules.entry(name.into()).or_insert(Module { path, ..Module::default() });
        Ok(())
    }

    fn place_of(&self, root: &Utf8Path, launch: &Launch) -> Result<(String, u32), Error> {
        match (module_of(launch, &self.modules), launch) {
            (Some(module), Launch::Function(_, function)) => {
                let name = format!("{}.{function}", module.name);
                let defined = module.definitions.iter().find(|definition| definition.name == name);
                Ok((module.path.clone(), defined.map_or(1, |definition| definition.line)))
            }
            (Some(module), _) => Ok((module.path.clone(), 1)),
            (None, Launch::Script(path)) if root.join(path).is_file() => Ok((path.clone(), 1)),
            (None, Launch::Script(path)) => {
                let cause = "it is no file under the source root; other forms are \"package.cli:main\" and \"-m package\"";
                Err(bad_input(path, "the Python of a program".into(), cause.into()))
            }
            (
                None,
                Launch::Function(module, _)
                | Launch::Application(module, _)
                | Launch::Module(module),
            ) => {
                let nearest = nearest(module, self.modules.iter().map(|known| known.name.as_str()));
                let advice =
                    nearest.map(|name| format!("; did you mean `{name}`?")).unwrap_or_default();
                let cause = format!("the source has no module `{module}`{advice}");
                Err(bad_input(&launch.to_string(), "the Python of a program".into(), cause))
            }
        }
    }

    /// Leaves the functions behind the programs to be judged through those, but for the `ported`
    /// ones. If the port cannot have functions at all, the others leave the scope too.
    pub fn judge_through_programs(&mut self, ported: &BTreeSet<String>, has_library: bool) {
        let api = &mut self.api;
        let starts = api.programs.keys().map(|name| Program::start(name));
        let behind = BTreeSet::from_iter(
            starts.flat_map(|start| api.files_behind(&start)).map(String::from),
        );
        let is_behind =
            |module: &str| api.modules.get(module).is_some_and(|it| behind.contains(&it.path));
        let is_launched = |function: &Signature| {
            api.programs.values().any(|it| it.launch.is_function(&function.name))
        };
        let (mut leaving, mut unused) = (BTreeSet::new(), BTreeSet::new());
        for function in api.functions.values_mut().filter(|it| it.in_scope && !it.is_of_a_program())
        {
            if is_behind(&function.module)
                && ported.contains(&function.name)
                && !is_launched(function)
            {
                function.if_ported = true;
            } else if is_behind(&function.module) || !has_library {
                function.in_scope = false;
                leaving.extend((function.kind != Kind::Constructor).then(|| function.name.clone()));
                unused.extend(
                    api.modules
                        .get(&function.module)
                        .filter(|it| !behind.contains(&it.path))
                        .map(|it| &it.path),
                );
            }
        }
        let why = "no program uses it, and the port has no library";
        let unused = unused.into_iter().map(|path| LeftOut {
            kind: LeftOutKind::File,
            name: path.clone(),
            why: why.into(),
        });
        self.left_out.extend(unused);
        api.functions.retain(|name, _| !leaving.contains(name));
        let served =
            api.functions.values().filter(|it| it.in_scope).filter_map(|it| it.class.clone());
        let served = Vec::from_iter(served);
        let spare = set_aside_unmentioned(api, served.iter().map(String::as_str), [].into_iter());
        self.leads.spare.functions.extend(spare.functions);
        self.leads.spare.classes.extend(spare.classes);
        let is_known = |function: &str| api.functions.contains_key(function);
        self.leads
            .sightings
            .retain(|it| it.input.calls.iter().all(|call| is_known(&call.function)));
        self.left_out.retain(|part| {
            let class = part.name.rsplit_once('.').map_or("", |(class, _)| class);
            part.kind != LeftOutKind::SpecialMethod || served.iter().any(|it| it == class)
        });
    }
}
