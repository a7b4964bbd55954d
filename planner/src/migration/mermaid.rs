//! The import graph of a plan's scope, as a Mermaid flowchart that is small enough to read.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Plan;
use super::page::count;

const MAX_NODES: usize = 30;
const MAX_EDGES: usize = 45;

/// A caption and the chart. Modules fold into their packages until the chart is small enough.
pub(super) fn chart(plan: &Plan) -> (String, String) {
    let modules: Vec<_> = plan.modules.iter().filter(|module| module.in_scope).collect();
    let sizes = |depth| {
        let mut sizes = BTreeMap::<&str, usize>::new();
        for module in &modules {
            *sizes.entry(fold(&module.name, depth)).or_default() += 1;
        }
        sizes
    };
    let deepest = modules.iter().map(|module| module.name.split('.').count()).max().unwrap_or(1);
    let fitting = (1..=deepest).rev().find(|&depth| sizes(depth).len() <= MAX_NODES);
    let depth = fitting
        .filter(|&depth| sizes(depth).len() > 1)
        .unwrap_or((fitting.unwrap_or(0) + 1).min(deepest));
    let mut weights = BTreeMap::<_, usize>::new();
    let all = sizes(depth);
    for module in &modules {
        let user = fold(&module.name, depth);
        let imported = module.imports.iter().map(|name| fold(name, depth));
        for used in imported.filter(|used| *used != user && all.contains_key(used)) {
            *weights.entry((used, user)).or_default() += 1;
        }
    }
    let mut nodes: Vec<_> = all.iter().collect();
    let degree = |name: &str| {
        weights
            .iter()
            .filter(|((used, _), _)| *used == name)
            .map(|(_, weight)| weight)
            .sum::<usize>()
    };
    nodes.sort_by_cached_key(|(name, _)| Reverse(degree(name)));
    nodes.truncate(MAX_NODES);
    nodes.sort();
    let index = |name: &str| nodes.iter().position(|(known, _)| **known == name);
    let mut edges: Vec<_> = weights
        .iter()
        .filter_map(|((used, user), weight)| Some((Reverse(*weight), index(used)?, index(user)?)))
        .collect();
    edges.sort();
    edges.truncate(MAX_EDGES);

    let mut chart = String::from("flowchart LR\n");
    for (index, (name, size)) in nodes.iter().enumerate() {
        let name = name.replace(|char: char| !char.is_alphanumeric() && !"._".contains(char), "_");
        let size =
            if **size > 1 { format!(" ({})", count(**size, "module")) } else { String::new() };
        chart += &format!("  m{index}[\"{name}{size}\"]\n");
    }
    for (_, used, user) in &edges {
        chart += &format!("  m{used} --> m{user}\n");
    }
    let mut caption = String::from("An arrow leads from a module to one that imports it.");
    if nodes.len() < all.len() || edges.len() < weights.len() {
        caption +=
            &format!(" The chart shows the {} most used of {} links.", edges.len(), weights.len());
    }
    (caption, chart)
}

/// The first `depth` parts of a dotted name.
fn fold(name: &str, depth: usize) -> &str {
    name.match_indices('.').nth(depth - 1).map_or(name, |(end, _)| &name[..end])
}
