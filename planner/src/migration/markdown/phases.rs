//! The section on the order of the work.

use std::cmp::Reverse;

use super::word;
use crate::migration::page::{Page, code, count, number, some};
use crate::migration::{Level, Phase, Plan, Step, mermaid};

/// Past this many steps, a reader wants a row for each phase rather than for each step.
const MANY_STEPS: usize = 40;

pub(super) fn write(page: &mut Page, plan: &Plan, full: bool) {
    page.block("## Phases");
    let (caption, chart) = mermaid::chart(plan);
    page.block(caption);
    page.fenced("mermaid", &chart);
    page.block(
        "A step that ports is done when its files exist, no stub is left in them, every public \
         function binds, and `pyrity verify MODULE` passes. The steps of a batch share no file.",
    );
    let is_large = plan.steps().count() > MANY_STEPS;
    if is_large {
        overview(page, plan, full);
    }
    for phase in plan.phases.iter().filter(|_| full || !is_large) {
        let heading = format!("### Phase {}: {}", phase.index, phase.title);
        if phase.modules.is_empty() {
            let chore = |step: &Step| {
                format!("`{}`: {}. Done when {}.", step.id, step.title, step.checklist[0].text)
            };
            page.list(&heading, phase.steps.iter().map(chore));
        } else {
            porting(page, &heading, phase, full);
        }
    }
}

fn overview(page: &mut Page, plan: &Plan, full: bool) {
    let row = |phase: &Phase| {
        let mut steps: Vec<&Step> = phase.steps.iter().collect();
        steps.sort_by_key(|step| Reverse(step.lines));
        let named = steps.iter().take(2).map(|step| match step.modules.len() {
            0 | 1 => code(&step.id),
            size => format!("{} (a cycle of {size})", code(&step.id)),
        });
        [
            phase.index.to_string(),
            number(phase.modules.len()),
            number(steps.iter().map(|step| step.lines as usize).sum()),
            number(phase.batches.len()),
            number(steps.iter().filter(|step| step.risk == Level::High).count()),
            named.collect::<Vec<_>>().join(", "),
        ]
    };
    let mut whole = Page::new(true);
    let columns = ["Phase", "Modules", "Lines", "Batches", "High-risk steps", "Largest steps"];
    whole.table("", columns, plan.phases.iter().map(row));
    page.block(whole.finish());
    if !full {
        page.block(format!("`--full` lists all {}.", count(plan.steps().count(), "step")));
    }
}

fn porting(page: &mut Page, heading: &str, phase: &Phase, full: bool) {
    let row = |step: &Step| {
        let batch = phase.batches.iter().position(|batch| batch.contains(&step.id));
        let sources = step.modules.iter().map(|mapping| code(&mapping.source_module));
        let into = match &step.modules[..] {
            [mapping] => code(&mapping.target_module),
            cycle if full => {
                format!("a cycle of {}: {}", cycle.len(), sources.collect::<Vec<_>>().join(", "))
            }
            cycle => format!(
                "a cycle of {}: {}",
                cycle.len(),
                some(cycle.iter().map(|mapping| &mapping.target_module))
            ),
        };
        [
            code(&step.id),
            into,
            some(step.depends_on.iter().map(|id| id.trim_start_matches("port:"))),
            (batch.unwrap_or(0) + 1).to_string(),
            format!("{} ({})", word(step.effort), count(step.lines as usize, "line")),
            word(step.risk),
            step.patterns_from.as_deref().map(code).unwrap_or_default(),
        ]
    };
    page.table(
        heading,
        ["Step", "Becomes", "After", "Batch", "Effort", "Risk", "Imitate"],
        phase.steps.iter().map(row),
    );
}
