//! What a function can raise and what it changes, followed through the calls that can be resolved
//! by name. The result only shapes stubs, so a wrong guess costs the porter one edit.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Api, short_name};
use pyrity_planner::migration::{Body, Outline};

/// What built-ins raise on arguments of the right type.
const IMPLICIT: &[(&[&str], &str)] = &[
    (&["/?", "//?", "%?"], "ZeroDivisionError"),
    (
        &["int", "float", "chr", ".index", ".fromisoformat", ".strptime", "math.sqrt", "math.log"],
        "ValueError",
    ),
];

/// Raised for arguments or subclasses that Rust's types rule out.
const RULED_OUT: &[&str] = &["TypeError", "NotImplementedError", "StopIteration"];

/// On an unknown object, these are likelier a built-in's methods than the project's.
#[rustfmt::skip]
const BUILT_IN_METHODS: &[&str] = &[
    "get", "pop", "add", "append", "update", "replace", "format", "match", "split", "join", "index", "count", "copy", "remove",
    "read", "write", "items", "keys", "values", "encode", "decode", "search",
];

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Behaviour {
    /// Short names of classes; true for those that a `raise` spells out.
    pub raises: BTreeMap<String, bool>,
    /// Parameters, and `self`.
    pub changes: BTreeSet<String>,
    pub gives_value: bool,
}

/// By the dotted name of a definition.
pub(crate) struct Behaviours(BTreeMap<String, Behaviour>);

struct Edge<'a> {
    caller: String,
    callee: String,
    caught: &'a [String],
    is_on_self: bool,
}

impl Behaviours {
    pub fn new(outlines: &BTreeMap<&str, Outline>, api: &Api) -> Self {
        let mut all = BTreeMap::<String, Behaviour>::new();
        let mut edges = Vec::new();
        let names = Names::new(outlines, api);
        for (module, outline) in outlines {
            for body in &outline.bodies {
                let caller = format!("{module}.{}", body.name);
                all.entry(caller.clone()).or_default().absorb(body, &names);
                for (call, caught) in &body.calls {
                    edges.extend(names.callees(call, body, module).into_iter().map(|callee| {
                        Edge {
                            caller: caller.clone(),
                            callee,
                            caught,
                            is_on_self: call.starts_with("self."),
                        }
                    }));
                }
            }
        }
        while edges.iter().filter(|edge| spread(&mut all, edge, &names)).count() > 0 {}
        Self(all)
    }

    /// A function with no body in sight is taken to give a value.
    pub fn get(&self, name: &str) -> Behaviour {
        let unseen = || Behaviour { gives_value: true, ..Behaviour::default() };
        self.0.get(name).cloned().unwrap_or_else(unseen)
    }
}

impl Behaviour {
    fn absorb(&mut self, body: &Body, names: &Names) {
        for (call, caught) in &body.calls {
            let method = call.rfind('.').map_or("", |dot| &call[dot..]);
            let known = IMPLICIT
                .iter()
                .find(|(calls, _)| calls.contains(&&**call) || calls.contains(&method));
            if let Some((_, class)) = known.filter(|(_, class)| !names.is_caught(class, caught)) {
                self.raises.entry((*class).to_owned()).or_default();
            }
        }
        let raised = body.raises.iter().map(|class| short_name(class));
        let raised = raised.filter(|class| !RULED_OUT.contains(class));
        self.raises.extend(raised.map(|class| (class.to_owned(), true)));
        self.changes.extend(body.changes.iter().cloned());
        self.gives_value |= body.gives_value;
    }
}

/// Gives the caller what the callee does. Whether that was news.
fn spread(all: &mut BTreeMap<String, Behaviour>, edge: &Edge, names: &Names) -> bool {
    let Some(callee) = all.get(&edge.callee).cloned() else {
        return false;
    };
    let caller = all.entry(edge.caller.clone()).or_default();
    let mut is_news = edge.is_on_self
        && callee.changes.contains("self")
        && caller.changes.insert("self".to_owned());
    for (class, is_spelled_out) in callee.raises {
        if caller.raises.get(&class) < Some(&is_spelled_out)
            && !names.is_caught(&class, edge.caught)
        {
            caller.raises.insert(class, is_spelled_out);
            is_news = true;
        }
    }
    is_news
}

/// The project's definitions and classes, by their short names.
struct Names<'a> {
    api: &'a Api,
    /// Each with its module. A constructor goes by the name of its class.
    functions: BTreeMap<&'a str, Vec<(&'a str, &'a Body)>>,
    bases: BTreeMap<&'a str, Vec<&'a str>>,
}

impl<'a> Names<'a> {
    fn new(outlines: &'a BTreeMap<&str, Outline>, api: &'a Api) -> Self {
        let mut names = Self { api, functions: BTreeMap::new(), bases: BTreeMap::new() };
        for (module, outline) in outlines {
            for body in &outline.bodies {
                let (owner, own) = parts(body);
                let called_as = if is_constructor(own) { owner } else { own };
                names.functions.entry(called_as).or_default().push((module, body));
            }
        }
        for class in api.classes.values() {
            let bases = class.bases.iter().map(|base| short_name(base));
            names.bases.entry(short_name(&class.name)).or_default().extend(bases);
        }
        names
    }

    fn is_caught(&self, class: &str, caught: &[String]) -> bool {
        if caught.is_empty() {
            return false;
        }
        let mut lineage = BTreeSet::from([class, "Exception", "BaseException"]);
        let mut waiting = vec![class];
        while let Some(class) = waiting.pop() {
            let bases = self.bases.get(class).into_iter().flatten().copied();
            waiting.extend(bases.filter(|base| lineage.insert(base)));
        }
        caught.iter().any(|caught| lineage.contains(short_name(caught)))
    }

    /// The definitions that a call may mean, in its own module or else in those that it imports.
    fn callees(&self, call: &str, caller: &Body, module: &str) -> Vec<String> {
        let class = parts(caller).0;
        let (object, name) = match call.split_once('.') {
            Some((object, name)) => (Some(object), name),
            None => (None, if call == "cls" { class } else { call }),
        };
        let imports = self.api.modules.get(module).map_or(&[][..], |own| &own.imports);
        // The lower, the likelier.
        let rank = |within: &str, body: &Body| {
            let (owner, own) = parts(body);
            let is_exact = match object {
                None => owner.is_empty() || is_constructor(own),
                Some("self" | "cls") => owner == class && within == module,
                Some(object) => {
                    owner == object || (owner.is_empty() && short_name(within) == object)
                }
            };
            let is_method =
                object.is_some() && !owner.is_empty() && !BUILT_IN_METHODS.contains(&name);
            let is_near = within == module || imports.iter().any(|import| import == within);
            ((is_exact || is_method) && is_near).then_some((!is_exact, within != module))
        };
        let namesakes = self.functions.get(name).into_iter().flatten();
        let ranked: Vec<_> = namesakes
            .filter_map(|&(within, body)| Some((rank(within, body)?, within, body)))
            .collect();
        let best = ranked.iter().map(|(rank, ..)| *rank).min();
        let likeliest = ranked.iter().filter(|(rank, ..)| Some(*rank) == best);
        likeliest.map(|(_, within, body)| format!("{within}.{}", body.name)).collect()
    }
}

/// The class, or nothing, and the function's own name.
fn parts(body: &Body) -> (&str, &str) {
    body.name.rsplit_once('.').unwrap_or(("", &body.name))
}

fn is_constructor(name: &str) -> bool {
    matches!(name, "__init__" | "__post_init__" | "__new__")
}
