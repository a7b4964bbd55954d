//! Services. One is a program whose functions are its routes: an input is a call that starts the
//! server, and then one call for each request.

mod json;
mod limit;
mod references;
mod request;
mod route;
mod text;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::json::{from_json, to_json};
pub use self::limit::{Limit, LimitKind, Rate};
pub use self::references::{Reference, rearranged, substitute};
pub use self::request::{Body, Request, escaped, text_of};
pub use self::route::{Parameter, Place, Route, Schema, SchemaKind};
use crate::program::Program;
use crate::{Api, Call, Fields, Input};

/// The parts of an outcome's `world` that hold the reply. The others outlast it.
pub const REPLY_PARTS: [&str; 5] = ["body", "cookies", "handles", "headers", "type"];
pub const TOO_MANY: u16 = 429;
/// The one path without a route that is asked for.
pub const UNKNOWN_PATH: &str = "/unheard-of";
/// Those that no framework answers by itself.
pub const METHODS: [&str; 5] = ["GET", "POST", "PUT", "PATCH", "DELETE"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Service {
    /// Sent with each request, unless that says otherwise.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// Whether what the framework answers by itself is asked for and compared too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    /// In the order in which they are tried. Only running it shows them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub routes: Option<Vec<Route>>,
    /// The paths of its WebSockets, which are not compared.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sockets: Vec<String>,
    /// For variables that it reads as it starts, the values that its code tells apart.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub words: BTreeMap<String, Vec<String>>,
    /// Those outside the handlers of its routes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<Limit>,
}

impl Service {
    pub fn routes(&self) -> &[Route] {
        self.routes.as_deref().unwrap_or_default()
    }

    /// The first that takes its path, or else the first that would if a parameter parsed.
    pub fn route_of(&self, request: &Request) -> Option<&Route> {
        let routes = self.routes().iter().filter(|route| route.method == request.method);
        let near = routes.filter(|route| route.values_in(&request.path).is_some());
        near.min_by_key(|route| !route.takes(&request.path))
    }

    /// The call of a request, under its route.
    pub fn call(&self, name: &str, request: &Request) -> Call {
        Call::new(
            self.route_of(request).map_or(name.into(), |route| route.row(name)),
            request.arguments(),
        )
    }

    pub fn input(&self, name: &str, requests: &[Request]) -> Input {
        let start = Call::new(Program::start(name), Fields::default());
        Input::new(
            [start].into_iter().chain(requests.iter().map(|it| self.call(name, it))).collect(),
        )
    }

    /// Whether all of it has the types that its route declares. Only a lenient parser takes any other.
    pub fn is_canonical(&self, request: &Request) -> bool {
        self.route_of(request).is_none_or(|route| route.is_canonical(request))
    }

    /// Whether pyrity may make these requests up.
    pub fn may_generate(&self, requests: &[Request]) -> bool {
        let requests = requests.strip_suffix(&[Request::shutdown()]).unwrap_or(requests);
        requests.iter().enumerate().all(|(at, it)| !it.is_shutdown() && self.may_send(it, at))
    }

    /// For a request that comes after so many `earlier` ones.
    fn may_send(&self, request: &Request, earlier: usize) -> bool {
        let is_routed = self.routes().iter().any(|route| route.values_in(&request.path).is_some());
        let is_the_applications = self.route_of(request).is_some()
            || (METHODS.contains(&request.method.as_str())
                && (is_routed || request.path == UNKNOWN_PATH));
        (is_the_applications || self.strict)
            && request.fault().is_none()
            && !request.path.split('/').any(|part| matches!(part, "." | ".."))
            && request.references().iter().all(|it| (1..=earlier).contains(&it.reply))
    }
}

impl Api {
    /// The service, with its name, that a function starts or is a route of.
    pub fn service_of(&self, function: &str) -> Option<(&str, &Service)> {
        let (name, program) = self.program_of(function)?;
        Some((name, program.service.as_ref()?))
    }

    /// The route that a function stands for.
    pub fn route(&self, function: &str) -> Option<&Route> {
        let (name, service) = self.service_of(function)?;
        let (method, path) = function.strip_prefix(name)?.trim_start().split_once(' ')?;
        service.routes().iter().find(|route| route.method == method && route.path == path)
    }

    /// Whether a call is a run or a request that any parser reads alike, or is neither.
    pub fn is_canonical(&self, call: &Call) -> bool {
        match self.service_of(&call.function).and_then(|it| Some((it, Request::of(&call.args)?))) {
            Some(((_, service), request)) => service.is_canonical(&request),
            None => self.line_of(call).is_none_or(|line| line.is_canonical()),
        }
    }
}

impl Input {
    /// Those that it makes, if it is the input of a service.
    pub fn requests(&self) -> Vec<Request> {
        self.calls.iter().filter_map(|call| Request::of(&call.args)).collect()
    }
}
