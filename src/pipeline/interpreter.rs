//! Lends the legacy's interpreter to a port that is a PyO3 crate.

use std::sync::Arc;

use anyhow::Result;
use pyrity_corpora::{Api, PortError};
use pyrity_differ::{Imported, Interpreter, Library, Settings, extension_module};
use pyrity_oracle::{Extension, Oracle};

use super::Source;

struct Python {
    oracle: Oracle,
    build_config: String,
    module: String,
}

impl Interpreter for Python {
    fn build_config(&self) -> &str {
        &self.build_config
    }

    fn import(&self, built: &Library, api: &Api) -> Result<[Imported; 2], PortError> {
        let library =
            pyrity_oracle::Library::new(built.file.clone(), built.folder.clone(), &self.module)?;
        let plain = Extension::of_library(&self.oracle, api, library, &built.renamed)?;
        let guided = plain.for_hunt();
        Ok([Box::new(plain), Box::new(guided)])
    }
}

/// The settings with the interpreter, if the port needs one. No other port starts any Python.
pub(super) fn with_interpreter(source: &Source, settings: &Settings) -> Result<Settings> {
    let Some(module) = extension_module(settings) else { return Ok(settings.clone()) };
    let oracle = source.oracle()?;
    let python = Python { build_config: oracle.pyo3_config()?, oracle, module };
    Ok(Settings { python: Some(Arc::new(python)), ..settings.clone() })
}
