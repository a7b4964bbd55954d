//! Turns the marks that calls pass in the instrumented code into each function's coverage.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{
    AccessKind, Api, Coverage, CoveredPath, Input, Kind, Point, Signature, VectorId, short_name,
};
use serde::Deserialize;
use serde_json::json;

use crate::batch::{Batch, Mode};
use crate::channel::{Address, Ending, parse};
use crate::describe::INSPECTION_LIMIT;
use crate::{Error, Session};

/// A `def` that lies in no other, with all that is nested in it.
#[derive(Deserialize)]
struct FunctionBody {
    name: String,
    path: String,
    first: u32,
    last: u32,
    /// A mark, and the line and branch that it stands for.
    points: Vec<(u32, u32, Option<u32>)>,
    /// The lines of its statements and of each nested function's, outer ones first.
    scopes: Vec<(u32, u32)>,
}

impl FunctionBody {
    fn is_entered(&self, passed: &BTreeSet<u32>) -> bool {
        self.points.iter().any(|(mark, ..)| passed.contains(mark))
    }

    /// Less those of a decorator or a factory that ran at the import, and only made what is entered.
    fn points_for(&self, passed: &BTreeSet<u32>) -> Vec<(u32, u32, Option<u32>)> {
        let scope = |line| self.scopes.iter().rfind(|it| (it.0..=it.1).contains(&line));
        let reached = self.points.iter().filter(|it| passed.contains(&it.0));
        let entered = BTreeSet::from_iter(reached.filter_map(|it| scope(it.1)));
        let only_makes = |outer: &(u32, u32)| {
            !entered.contains(outer) && entered.iter().any(|it| outer.0 <= it.0 && it.1 <= outer.1)
        };
        self.points.iter().filter(|it| !scope(it.1).is_some_and(only_makes)).copied().collect()
    }

    fn defines(&self, function: &Signature) -> bool {
        // A plain attribute has the line of the method that sets it, but no code.
        // Nor has a generated comparison, which has the line of the constructor.
        let is_data = matches!(function.kind, Kind::Attribute | Kind::Constant)
            || matches!(short_name(&function.name), "__eq__" | "__lt__");
        self.path == function.path
            && (self.first..=self.last).contains(&function.line)
            && (!is_data || self.name == short_name(&function.name))
    }
}

/// For each set of marks, the vectors that passed just those.
type CoveredPaths = BTreeMap<Vec<u32>, BTreeSet<VectorId>>;

impl Session {
    /// The coverage of each function that these inputs, of one entry, call.
    pub fn coverage(
        &mut self,
        api: &Api,
        inputs: &[Input],
    ) -> Result<BTreeMap<String, Coverage>, Error> {
        let batch = Batch::new(api, &self.shared.settings, inputs)?;
        let pass = self.run(&batch, &batch.all(), Mode::Coverage, 0, true)?;
        let mut routes = BTreeMap::<&str, CoveredPaths>::new();
        for (input, record) in inputs.iter().zip(pass.records) {
            let (id, marks): (_, Vec<Vec<u32>>) = (input.id(), record.extra());
            for (call, marks) in input.calls.iter().zip(marks).filter(|(call, _)| call.on.is_none())
            {
                routes.entry(&call.function).or_default().entry(marks).or_default().insert(id);
            }
        }
        if routes.is_empty() {
            return Ok(BTreeMap::new());
        }
        let read = pass.accessed.iter().filter(|access| access.kind == AccessKind::Read);
        let paths: Vec<_> =
            read.map(|access| &access.path).filter(|_| batch.program.is_none()).collect();
        let files = inputs.first().map(|input| api.files_behind(input.entry())).unwrap_or_default();
        let task = json!({ "op": "bodies", "paths": paths, "files": files });
        let address = Address {
            instrumented: true,
            fresh: false,
            program: batch.program,
            ..Address::new(batch.module(), INSPECTION_LIMIT)
        };
        let reply = self.with_channel(|channel| channel.ask(address, &task, ""))?;
        let bodies: Vec<FunctionBody> =
            if reply.end == Ending::Done { parse(&reply.body)? } else { Vec::new() };
        let passed: BTreeSet<u32> =
            routes.values().flat_map(|routes| routes.keys().flatten()).copied().collect();
        let covered = routes.into_iter().filter_map(|(name, routes)| {
            let function = api.functions.get(name).filter(|it| it.kind != Kind::Start)?;
            let own: BTreeSet<u32> = routes.keys().flatten().copied().collect();
            let is_in_scope = |body: &FunctionBody| {
                api.functions
                    .values()
                    .any(|other| other.in_scope && other.kind != Kind::Run && body.defines(other))
            };
            let counts = |body: &&FunctionBody| match function.kind {
                // What no run enters is held against the program as a whole.
                Kind::Run => {
                    body.is_entered(&own)
                        || (name == function.module
                            && !body.is_entered(&passed)
                            && !is_in_scope(body))
                }
                _ => body.defines(function) || (body.is_entered(&own) && !is_in_scope(body)),
            };
            Some((name.into(), cover(bodies.iter().filter(counts), &own, routes)))
        });
        Ok(covered.collect())
    }
}

fn cover<'a>(
    bodies: impl Iterator<Item = &'a FunctionBody>,
    passed: &BTreeSet<u32>,
    routes: CoveredPaths,
) -> Coverage {
    let mut meanings = BTreeMap::<u32, Vec<Point>>::new();
    for body in bodies {
        for (mark, line, branch) in body.points_for(passed) {
            meanings.entry(mark).or_default().push(Point { path: body.path.clone(), line, branch });
        }
    }
    let points: BTreeSet<Point> = meanings.values().flatten().cloned().collect();
    let points: Vec<Point> = points.into_iter().collect();

    let mut merged = CoveredPaths::new();
    for (marks, vectors) in routes {
        let reached = marks.iter().filter_map(|mark| meanings.get(mark)).flatten();
        let indexes: BTreeSet<u32> =
            reached.filter_map(|point| Some(points.binary_search(point).ok()? as u32)).collect();
        merged.entry(indexes.into_iter().collect()).or_default().extend(vectors);
    }
    let routes = merged.into_iter().map(|(points, vectors)| CoveredPath {
        points,
        vectors: vectors.into_iter().take(Coverage::VECTORS_PER_ROUTE).collect(),
    });
    Coverage { points, routes: routes.collect() }
}
