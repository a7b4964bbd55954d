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
    "read", "write", "items", "keys", "values", "encode", "decode", "search", "__init__",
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
        for (module, outline) in outlines {
            for body in &outline.bodies {
                let caller = format!("{module}.{}", body.name);
                all.entry(caller.clone()).or_default().absorb(body, api);
                for (call, caught) in &body.calls {
                    edges.extend(callees(call, body, module, outlines, api).into_iter().map(
                        |callee| Edge {
                            caller: caller.clone(),
                            callee,
                            caught,
                            is_on_self: call.starts_with("self."),
                        },
                    ));
                }
            }
        }
        while edges.iter().filter(|edge| spread(&mut all, edge, api)).count() > 0 {}
        Self(all)
    }

    /// A function with no body in sight is taken to give a value.
    pub fn get(&self, name: &str) -> Behaviour {
        let unseen = || Behaviour { gives_value: true, ..Behaviour::default() };
        self.0.get(name).cloned().unwrap_or_else(unseen)
    }
}

impl Behaviour {
    fn absorb(&mut self, body: &Body, api: &Api) {
        for (call, caught) in &body.calls {
            let method = call.rfind('.').map_or("", |dot| &call[dot..]);
            let known = IMPLICIT
                .iter()
                .find(|(calls, _)| calls.contains(&&**call) || calls.contains(&method));
            if let Some((_, class)) = known.filter(|(_, class)| !is_caught(class, caught, api)) {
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
fn spread(all: &mut BTreeMap<String, Behaviour>, edge: &Edge, api: &Api) -> bool {
    let Some(callee) = all.get(&edge.callee).cloned() else {
        return false;
    };
    let caller = all.entry(edge.caller.clone()).or_default();
    let mut is_news = edge.is_on_self
        && callee.changes.contains("self")
        && caller.changes.insert("self".to_owned());
    for (class, is_spelled_out) in callee.raises {
        if caller.raises.get(&class) < Some(&is_spelled_out) && !is_caught(&class, edge.caught, api)
        {
            caller.raises.insert(class, is_spelled_out);
            is_news = true;
        }
    }
    is_news
}

fn is_caught(class: &str, caught: &[String], api: &Api) -> bool {
    let mut lineage = BTreeSet::from([class, "Exception", "BaseException"]);
    let mut waiting = if caught.is_empty() { Vec::new() } else { vec![class] };
    while let Some(class) = waiting.pop() {
        let own = api.classes.values().filter(|own| short_name(&own.name) == class);
        let bases = own.flat_map(|own| &own.bases).map(|base| short_name(base));
        waiting.extend(bases.filter(|base| lineage.insert(base)));
    }
    caught.iter().any(|caught| lineage.contains(short_name(caught)))
}

/// The definitions that a call may mean, in its own module or else in those that it imports.
fn callees(
    call: &str,
    body: &Body,
    module: &str,
    outlines: &BTreeMap<&str, Outline>,
    api: &Api,
) -> Vec<String> {
    let class = body.name.rsplit_once('.').map_or("", |(class, _)| class);
    let (object, name) =
        call.split_once('.').map_or((None, call), |(object, name)| (Some(object), name));
    let find = |module: &str, fits: &dyn Fn(&str, &str) -> bool| -> Vec<String> {
        let bodies = outlines.get(module).into_iter().flat_map(|outline| &outline.bodies);
        let fitting = bodies.filter(|body| {
            let (owner, own) = body.name.rsplit_once('.').unwrap_or(("", &body.name));
            fits(owner, own)
        });
        fitting.map(|body| format!("{module}.{}", body.name)).collect()
    };
    let exactly = |within: &str| {
        find(within, &|owner, own| match object {
            None if matches!(own, "__init__" | "__post_init__" | "__new__") => {
                owner == name || (name == "cls" && owner == class && within == module)
            }
            None => owner.is_empty() && own == name,
            Some("self" | "cls") => owner == class && own == name && within == module,
            Some(object) => {
                own == name
                    && (owner == object || (owner.is_empty() && short_name(within) == object))
            }
        })
    };
    let as_method = |within: &str| {
        find(within, &|owner, own| {
            object.is_some()
                && !owner.is_empty()
                && own == name
                && !BUILT_IN_METHODS.contains(&name)
        })
    };
    let imports =
        || api.modules.get(module).into_iter().flat_map(|own| &own.imports).map(String::as_str);
    let near = || [module].into_iter().chain(imports());
    let found = near().map(exactly).chain(near().map(as_method)).find(|found| !found.is_empty());
    found.unwrap_or_default()
}
