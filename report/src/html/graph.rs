//! The import graph of the judged modules, with whole packages as boxes where there are many.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_verdict::{Counts, ModuleReport, Report, Status, grouped};

use super::layout::{self, BOX_HEIGHT, Edges};
use super::{anchor, label};

/// How many characters fit in a box.
const LABEL: usize = 24;

pub(super) struct Graph {
    pub nodes: Vec<Node>,
    pub arrows: Vec<Arrow>,
    pub height: usize,
    pub is_grouped: bool,
    pub is_thinned: bool,
}

pub(super) struct Node {
    pub name: String,
    pub label: String,
    pub caption: String,
    pub status: Status,
    /// Of its worst module.
    pub anchor: String,
    pub x: usize,
    pub y: usize,
}

pub(super) struct Arrow {
    pub from: usize,
    pub to: usize,
    pub path: String,
}

/// From each box to those that import it, as in a plan; also through modules with nothing public to call.
fn edges(report: &Report, boxes: &BTreeMap<&str, usize>) -> Edges {
    let mut edges = Edges::new();
    for (&module, &to) in boxes {
        let (mut seen, mut open) = (BTreeSet::new(), vec![module]);
        while let Some(importer) = open.pop() {
            for import in report.imports.get(importer).into_iter().flatten() {
                match boxes.get(import.as_str()) {
                    Some(&from) => edges.extend((from != to).then_some((from, to))),
                    None => open.extend(seen.insert(import).then_some(import.as_str())),
                }
            }
        }
    }
    edges
}

fn name(parts: &[Vec<&str>], is_package: bool) -> String {
    let depth = layout::shared_depth(parts);
    match parts {
        [first, .., _] if is_package => format!("{}.*", first[..depth].join(".")),
        [first, .., last] => format!("{} to {}", first.join("."), last[depth..].join(".")),
        _ => parts.concat().join("."),
    }
}

fn node(name: String, modules: &[&ModuleReport], (x, y): (usize, usize)) -> Node {
    let status = modules.iter().map(|module| module.counts).sum::<Counts>().status();
    let worst = modules.iter().rev().max_by_key(|module| module.status);
    let length = name.chars().count();
    Node {
        label: match length > LABEL {
            true => "…".chars().chain(name.chars().skip(length + 1 - LABEL)).collect(),
            false => name.clone(),
        },
        caption: match modules.len() {
            1 => label(&status).into(),
            count => format!("{} · {} modules", label(&status), grouped(count as u64)),
        },
        anchor: worst.map(|module| anchor(&module.name)).unwrap_or_default(),
        name,
        status,
        x,
        y,
    }
}

impl Graph {
    pub fn of(report: &Report) -> Self {
        let mut modules: Vec<_> = report.modules.iter().collect();
        modules.sort_by(|one, other| one.name.split('.').cmp(other.name.split('.')));
        let parts: Vec<Vec<&str>> =
            modules.iter().map(|module| module.name.split('.').collect()).collect();
        let groups = layout::group(&parts);
        let members = groups.iter().enumerate().flat_map(|(at, group)| {
            modules[group.clone()].iter().map(move |module| (module.name.as_str(), at))
        });
        let all = edges(report, &members.collect());
        let corners = layout::place(groups.len(), &all);
        let drawn = layout::thin(groups.len(), all.clone());
        let nodes = groups.iter().zip(&corners).map(|(group, &corner)| {
            let own = &parts[group.clone()];
            let package = &own[0][..layout::shared_depth(own)];
            let is_package = !package.is_empty()
                && parts.iter().filter(|name| name.starts_with(package)).count() == own.len();
            node(name(own, is_package), &modules[group.clone()], corner)
        });
        let arrow = |&(from, to): &(usize, usize)| Arrow {
            from,
            to,
            path: layout::arrow(corners[from], corners[to]),
        };
        Self {
            nodes: nodes.collect(),
            arrows: drawn.iter().map(arrow).collect(),
            height: corners.iter().map(|(_, y)| y + BOX_HEIGHT + 24).max().unwrap_or(0),
            is_grouped: groups.len() < modules.len(),
            is_thinned: drawn.len() < all.len(),
        }
    }
}
