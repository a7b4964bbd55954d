//! A PyO3 crate as the port: a library is built of it, which the legacy's interpreter imports.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Api, Binding, Port, PortError, Reason, Signature, Value};
use pyrity_sandbox::Sandbox;

use crate::cargo::{PortCopy, Project};
use crate::compile::{Compiled, Product, compile};
use crate::table::Table;
use crate::{Error, Progress, Settings, files};

const SOURCE: &str = include_str!("../runtime/extension.rs");

/// The interpreter that an extension is built for and runs in.
pub trait Interpreter: Send + Sync {
    /// Its description for PyO3's build scripts, which so need not run it.
    fn build_config(&self) -> &str;

    /// The imported library, and the same with runners that report features and operands.
    fn import(&self, library: &Library, api: &Api) -> Result<[Imported; 2], PortError>;
}

pub type Imported = Box<dyn Port + Send>;

impl fmt::Debug for dyn Interpreter {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.build_config())
    }
}

impl PartialEq for dyn Interpreter {
    fn eq(&self, other: &Self) -> bool {
        self.build_config() == other.build_config()
    }
}

pub struct Library {
    pub file: Utf8PathBuf,
    /// The copy of the port's folders that it was compiled in.
    pub folder: Utf8PathBuf,
    /// The `rust` of the config, by the Python module, class or function that has one.
    pub renamed: BTreeMap<String, String>,
}

/// The dotted name of the extension module that the port's crate is, if it is one.
pub fn extension_module(settings: &Settings) -> Option<String> {
    Some(Project::find(settings).ok()?.pyo3?.module)
}

pub(crate) struct Extension {
    /// Absent if the crate does not compile.
    imported: Option<[Imported; 2]>,
    pub table: Table,
    pub toolchain: String,
}

impl Extension {
    pub fn new(
        settings: &Settings,
        python: &Arc<dyn Interpreter>,
        api: &Api,
        sandbox: &dyn Sandbox,
        progress: Progress,
    ) -> Result<Self, Error> {
        let Compiled { table, executable, toolchain, .. } =
            compile(settings, api, Product::Extension, sandbox, progress)?;
        let classes = settings.classes.iter();
        let classes = classes.filter_map(|(name, it)| Some((name.clone(), it.rust.clone()?)));
        let renamed = classes.chain(settings.modules.clone()).chain(settings.functions.clone());
        let work =
            settings.work.canonicalize_utf8().map_err(Error::file("read", &settings.work))?;
        let folder = PortCopy::under(&work).root().into();
        let library = executable.map(|file| Library { file, folder, renamed: renamed.collect() });
        let imported = library.map(|library| python.import(&library, api)).transpose();
        Ok(Self { imported: imported.map_err(Error::Port)?, table, toolchain })
    }

    pub fn port(&self, guided: bool) -> Option<&dyn Port> {
        Some(&*self.imported.as_ref()?[usize::from(guided)])
    }

    pub fn binding(&self, function: &str) -> Binding {
        match self.port(false).map(|port| port.binding(function)) {
            Some(Binding::Bound { target, .. }) => {
                let export = self.table.exports.get(function);
                Binding::Bound { target, location: export.and_then(|it| it.location.clone()) }
            }
            Some(refused) => refused,
            None => self.table.binding(function),
        }
    }

    pub fn constants(&self, function: &str) -> Vec<Value> {
        self.table.exports.get(function).map(|it| it.constants.clone()).unwrap_or_default()
    }

    /// The API without what the extension answers for: the functions that it has, the members of
    /// its classes, and whatever shares a module's state with those.
    pub fn rest_of(&self, api: &Api) -> Api {
        let has = |function: &&Signature| {
            !matches!(self.binding(&function.name), Binding::NotRun { reason: Reason::Unbound, .. })
        };
        let own: Vec<_> = api.functions.values().filter(has).collect();
        let mut rest = api.clone();
        rest.functions.retain(|_, function| {
            !own.iter().any(|own| {
                own.name == function.name
                    || own.class.is_some() && own.class == function.class
                    || own.shared_state.is_some() && own.shared_state == function.shared_state
            })
        });
        rest.classes.retain(|name, _| own.iter().all(|own| own.class.as_ref() != Some(name)));
        rest
    }
}

/// Writes the root file of the library into the harness's workspace.
pub(crate) fn write(folder: &Utf8Path, library: &str) -> Result<(), Error> {
    let port = crate::bind::ident(library);
    files::write(&folder.join("extension.rs"), format!("{SOURCE}\nextern crate {port};\n"))
}
