//! Places the boxes and arrows of the import graph, with each importer above what it imports.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use petgraph::graph::DiGraph;
use petgraph::visit::{Dfs, Walker};

pub(super) const WIDTH: usize = 1000;
pub(super) const BOX_WIDTH: usize = 184;
pub(super) const BOX_HEIGHT: usize = 46;
const PER_ROW: usize = 5;
const ROW_HEIGHT: usize = 80;
const MOST_BOXES: usize = 45;
/// Past this many arrows, those that a chain of others implies are left out.
const MOST_ARROWS: usize = 40;

pub(super) type Edges = BTreeSet<(usize, usize)>;

/// Splits sorted module names into few enough runs to draw, along packages where it can.
pub(super) fn group(names: &[Vec<&str>]) -> Vec<Range<usize>> {
    let mut groups = split(names, 0..names.len());
    loop {
        let splits = groups.iter().map(|group| split(names, group.clone()));
        let fitting = splits
            .enumerate()
            .filter(|(_, parts)| parts.len() > 1 && groups.len() + parts.len() <= MOST_BOXES + 1);
        let Some((at, parts)) = fitting.max_by_key(|(at, _)| groups[*at].len()) else {
            break;
        };
        groups.splice(at..=at, parts);
    }
    let runs = groups.chunks(groups.len().div_ceil(MOST_BOXES).max(1));
    runs.map(|run| run[0].start..run[run.len() - 1].end).collect()
}

/// How many leading parts all these sorted names share.
pub(super) fn shared_depth(names: &[Vec<&str>]) -> usize {
    let (Some(first), Some(last)) = (names.first(), names.last()) else {
        return 0;
    };
    first.iter().zip(last).take_while(|(a, b)| a == b).count()
}

fn split(names: &[Vec<&str>], range: Range<usize>) -> Vec<Range<usize>> {
    let mut start = range.start;
    let names = &names[range];
    let depth = shared_depth(names);
    let runs = names.chunk_by(|a, b| a.get(depth) == b.get(depth));
    runs.map(|run| {
        start += run.len();
        start - run.len()..start
    })
    .collect()
}

/// The boxes that a box's arrows lead to, and the box itself.
fn reach(count: usize, edges: &Edges, from: usize) -> BTreeSet<usize> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(count, edges.len());
    (0..count).for_each(|_| _ = graph.add_node(()));
    graph.extend_with_edges(edges);
    Dfs::new(&graph, from.into()).iter(&graph).map(|node| node.index()).collect()
}

/// Leaves out the arrows that a chain of others implies, if there are too many to follow.
pub(super) fn thin(count: usize, mut edges: Edges) -> Edges {
    for edge @ (from, to) in edges.clone() {
        if edges.len() <= MOST_ARROWS {
            break;
        }
        edges.remove(&edge);
        if !reach(count, &edges, from).contains(&to) {
            edges.insert(edge);
        }
    }
    edges
}

/// The top left corner of each box. The members of a cycle share a level.
pub(super) fn place(count: usize, edges: &Edges) -> Vec<(usize, usize)> {
    let reach: Vec<_> = (0..count).map(|from| reach(count, edges, from)).collect();
    let below = |upper: usize, lower: usize| {
        reach[upper].contains(&lower) && !reach[lower].contains(&upper)
    };
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_key(|&at| (0..count).filter(|&lower| below(at, lower)).count());
    let mut level = vec![0; count];
    let mut levels: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for at in order {
        let lower = (0..count).filter(|&lower| below(at, lower));
        level[at] = lower.map(|lower| level[lower] + 1).max().unwrap_or(0);
        levels.entry(level[at]).or_default().push(at);
    }
    let mut corners = vec![(0, 0); count];
    let mut top = 4;
    for mut boxes in levels.into_values().rev() {
        boxes.sort_by_key(|&at| {
            let sources = edges.iter().filter(|&&(from, to)| to == at && level[from] > level[at]);
            let lefts: Vec<usize> = sources.map(|&(from, _)| corners[from].0).collect();
            lefts.iter().sum::<usize>().checked_div(lefts.len()).unwrap_or(WIDTH)
        });
        for row in boxes.chunks(PER_ROW) {
            let step = WIDTH / row.len().max(3);
            let left = (WIDTH - step * row.len() + step - BOX_WIDTH) / 2;
            for (column, &at) in row.iter().enumerate() {
                corners[at] = (left + column * step, top);
            }
            top += ROW_HEIGHT;
        }
    }
    corners
}

/// The SVG path of an arrow between two boxes. One that skips a row bows aside, clear of the box between.
pub(super) fn arrow(from: (usize, usize), to: (usize, usize)) -> String {
    let [(x1, y1), (x2, y2)] = [from, to].map(|(x, y)| ((x + BOX_WIDTH / 2) as i64, y as i64));
    let (height, half) = (BOX_HEIGHT as i64, BOX_WIDTH as i64 / 2);
    let lean = ((x2 - x1) / 8).clamp(-60, 60);
    let (start, end) = (x1 + lean, x2 - lean);
    if y1 == y2 {
        let (y, dip) = (y1 + height, y1 + height + 22 + lean / 12);
        return format!("M{start} {y}C{start} {dip} {end} {dip} {end} {y}");
    }
    if x1 == x2 && y2 - y1 > ROW_HEIGHT as i64 {
        let side = if x1 > WIDTH as i64 / 2 { -1 } else { 1 };
        let (x, bow) = (x1 + side * half, x1 + side * (half + 56));
        let (y1, y2) = (y1 + height / 2, y2 + height / 2);
        return format!("M{x} {y1}C{bow} {y1} {bow} {y2} {x} {y2}");
    }
    let (y1, y2) = (y1 + height, y2);
    let middle = (y1 + y2) / 2;
    format!("M{start} {y1}C{start} {middle} {end} {middle} {end} {y2}")
}
