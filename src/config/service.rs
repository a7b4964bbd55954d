//! A `[service.NAME]` table.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use pyrity_corpora::service::{Request, Service};
use pyrity_verdict::{Compare, ErrorMap};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{ProgramTable, WorldTable};

/// A WSGI or ASGI application, and the server that stands for it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with a name, such as [service.shop]")]
pub struct ServiceTable {
    /// `package.app:app`, or a factory such as `package:create_app()`.
    pub python: String,
    /// A binary of the crate; by default the one of this name, or else the only one.
    pub rust: Option<String>,
    /// In place of `rust`: any executable, and its arguments.
    pub command: Option<Vec<String>>,
    /// Such as `POST /orders {"sku": "tea"}; GET /orders/$1`. Each item starts from a new server.
    #[serde(default)]
    pub requests: Vec<String>,
    /// Requests that must match, whatever the threshold.
    #[serde(default)]
    pub critical: Vec<String>,
    /// Sent with each request, and sometimes left out.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// HAR files, whose requests are made again.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub traffic: Vec<Utf8PathBuf>,
    /// Whether what the framework answers by itself is asked for and compared too.
    #[serde(default)]
    pub strict: bool,
    /// Laid over `[world]`.
    #[serde(default)]
    pub world: WorldTable,
    /// Overrides `[errors]`, class by class.
    #[serde(default)]
    pub errors: ErrorMap,
    /// Overrides `[compare]`, key by key.
    #[serde(default)]
    pub compare: Compare,
    /// False: only requests from the config, the tests and the traffic.
    pub generate: Option<bool>,
}

impl ServiceTable {
    /// What it shares with a program.
    pub(super) fn as_a_program(&self) -> ProgramTable {
        let Self {
            python,
            rust,
            command,
            requests,
            critical,
            world,
            errors,
            compare,
            generate,
            ..
        } = self.clone();
        ProgramTable {
            python: Some(python),
            rust,
            command,
            runs: requests,
            critical,
            world,
            errors,
            compare,
            generate,
        }
    }

    pub(super) fn fault(&self) -> Option<&'static str> {
        let headers = self.headers.iter().map(|(name, value)| (name.clone(), Some(value.clone())));
        Request { headers: headers.collect(), ..Request::new("GET", "/") }.fault()
    }

    /// Before its routes are known.
    pub fn service(&self) -> Service {
        Service { headers: self.headers.clone(), strict: self.strict, ..Service::default() }
    }
}
