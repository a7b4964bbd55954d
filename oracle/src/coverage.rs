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
}

impl FunctionBody {
    fn defines(&self, function: &Signature) -> bool {
        // A plain attribute has the line of the method that sets it, but no code.
        let is_data = matches!(function.kind, Kind::Attribute | Kind::Constant);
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
            let extra = record.extra().and_then(|extra| serde_json::from_str(extra).ok());
            let (id, marks): (_, Vec<Vec<u32>>) = (input.id(), extra.unwrap_or_default());
            for (call, marks) in input.calls.iter().zip(marks).filter(|(call, _)| call.on.is_none())
            {
                routes.entry(&call.function).or_default().entry(marks).or_default().insert(id);
            }
        }
        if routes.is_empty() {
            return Ok(BTreeMap::new());
        }
        let read = pass.accessed.iter().filter(|access| access.kind == AccessKind::Read);
        let paths: Vec<_> = read.map(|access| &access.path).collect();
        let task = json!({ "op": "bodies", "paths": paths });
        let address =
            Address { instrumented: true, ..Address::new(batch.module(), INSPECTION_LIMIT) };
        let reply = self.with_channel(|channel| channel.ask(address, &task, ""))?;
        let bodies: Vec<FunctionBody> =
            if reply.end == Ending::Done { parse(&reply.body)? } else { Vec::new() };
        let covered = routes.into_iter().filter_map(|(name, routes)| {
            Some((name.into(), cover(api, api.functions.get(name)?, &bodies, routes)))
        });
        Ok(covered.collect())
    }
}

fn cover(
    api: &Api,
    function: &Signature,
    bodies: &[FunctionBody],
    routes: CoveredPaths,
) -> Coverage {
    let passed: BTreeSet<u32> = routes.keys().flatten().copied().collect();
    let is_helper = |body: &FunctionBody| {
        body.points.iter().any(|(mark, ..)| passed.contains(mark))
            && !api.functions.values().any(|other| other.in_scope && body.defines(other))
    };
    let mut meanings = BTreeMap::<u32, Vec<Point>>::new();
    for body in bodies.iter().filter(|body| body.defines(function) || is_helper(body)) {
        for &(mark, line, branch) in &body.points {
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
