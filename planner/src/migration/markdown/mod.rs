//! The plan as a page for a reviewer.

mod baseline;
mod phases;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::page::{Page, code, count, number, place, some, text};
use super::{ChangeMode, FileMap, Plan, Risk, RiskGroup};

impl Plan {
    /// Unless `full`, long tables are cut short.
    pub fn markdown(&self, full: bool) -> String {
        let mut page = Page::new(full);
        self.summary(&mut page);
        baseline::write(&mut page, &self.baseline);
        page.table(
            "## Programs\n\nEach is compared as a whole with a binary of the port.",
            ["Program", "Python"],
            self.programs.iter().map(|program| [code(&program.name), code(&program.python)]),
        );
        for service in &self.programs {
            page.list(
                &format!("### The routes of {}", code(&service.name)),
                service.routes.iter().map(|route| code(route)),
            );
        }
        if !self.phases.is_empty() {
            phases::write(&mut page, self, full);
        }
        file_map(&mut page, &self.file_map);
        self.dangers(&mut page, full);
        let problems = self.problems.iter().map(|problem| {
            format!("{}: {}", place(&problem.path, problem.line), text(&problem.message))
        });
        page.list("## Not understood", problems);
        page.list("## Assumptions", self.assumptions.clone());
        page.list("## Open questions", self.open_questions.clone());
        page.list("## Success criteria", self.success_criteria.clone());
        page.finish()
    }

    fn summary(&self, page: &mut Page) {
        let title = match (&self.goal, &self.target) {
            (Some(goal), _) => format!(": {}", text(goal)),
            (None, Some(target)) => format!(
                ": port {} to Rust",
                text(target.package.as_deref().unwrap_or("the Python"))
            ),
            (None, None) => String::new(),
        };
        page.block(format!("# Plan{title}"));
        let mode = match (self.change_mode, &self.source_language, &self.target_language) {
            (ChangeMode::Migration, Some(source), Some(target)) => {
                format!("migration, from {source} to {target}")
            }
            (mode, _, Some(language)) => format!("{mode}, in {language}"),
            (mode, ..) => mode.to_string(),
        };
        let mut facts = vec![format!("Status: **{}**", self.status), format!("Mode: {mode}")];
        facts.extend(
            self.target
                .as_ref()
                .map(|target| format!("Scope: {}, into {}", self.size(), code(&target.path))),
        );
        facts.extend(self.layout.map(|layout| {
            format!(
                "Layout: {}, to {} the Python",
                word(layout.place),
                match layout.python {
                    super::Fate::Coexist => "coexist with",
                    super::Fate::Replace => "replace",
                }
            )
        }));
        facts.push(format!("Digest: `{}`", self.digest));
        facts.push(format!("Approval: {}", text(&self.approval.to_string())));
        page.list("", facts);
        let checks = self.checks.iter().map(|check| {
            let result = match (&check.waived, check.passed) {
                (Some(reason), _) => format!("waived: {}", text(reason)),
                (None, true) => "passed".to_owned(),
                (None, false) => "**failed**".to_owned(),
            };
            [format!("`{}`", check.name), result, check.detail.clone()]
        });
        page.table("", ["Check", "Result", "Why"], checks);
    }

    fn size(&self) -> String {
        let modules = || self.modules.iter().filter(|module| module.in_scope);
        let functions = || modules().flat_map(|module| &module.functions);
        format!(
            "{}, {}, {} with {}",
            count(modules().count(), "module"),
            count(self.steps().map(|step| step.lines as usize).sum(), "line"),
            count(functions().count(), "public function"),
            count(functions().map(|function| function.vectors).sum(), "planned call"),
        )
    }

    fn dangers(&self, page: &mut Page, full: bool) {
        if !self.risks.is_empty() {
            page.block("## Risks");
        }
        let conflicts = self.conflicts.iter().map(|conflict| {
            [
                code(&conflict.step),
                count(conflict.dependents, "module"),
                conflict.obstacles.join(", "),
            ]
        });
        page.table(
            "### Conflicts\n\nMuch depends on these steps, yet they are hard to verify. Get evidence for them first.",
            ["Step", "Reached by", "Hard to verify for"],
            conflicts,
        );
        for group in [RiskGroup::Technical, RiskGroup::Product, RiskGroup::Evidence] {
            let risks = self.risks.iter().filter(|risk| risk.group == group);
            page.list(&format!("### {group:?}"), risks.map(|found| risk(found, full)));
        }
    }
}

/// The risk, and under it each thing that was seen, the commonest first.
fn risk(risk: &Risk, full: bool) -> String {
    let mut seen = BTreeMap::<&str, Vec<String>>::new();
    for site in &risk.sites {
        seen.entry(&site.what).or_default().push(format!("{}:{}", site.path, site.line));
    }
    let mut seen: Vec<_> = seen.into_iter().collect();
    seen.sort_by_key(|(_, places)| Reverse(places.len()));
    let shown = seen.len().min(if full { 100 } else { 5 });
    let mut item = format!(
        "**{}** ({}, {}). {}",
        risk.kind,
        word(risk.level),
        count(risk.sites.len(), "place"),
        risk.summary
    );
    for (what, places) in &seen[..shown] {
        item += &format!("\n  - {} at {}", code(what), some(places));
    }
    if shown < seen.len() {
        item += &format!("\n  - … and {} more", number(seen.len() - shown));
    }
    item
}

fn file_map(page: &mut Page, map: &FileMap) {
    if map.create.is_empty() && map.modify.is_empty() && map.absent.is_empty() {
        return;
    }
    page.block("## File map");
    page.list("### Create", map.create.iter().map(|path| code(path)));
    let modified = map.modify.iter().map(|change| {
        let range = |[first, last]: &[u32; 2]| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        let ranges: Vec<String> = change.ranges.iter().map(range).collect();
        [code(&change.path), ranges.join(", "), some(&change.what)]
    });
    page.table("### Modify", ["File", "Lines", "For"], modified);
    let resources = map.resources.iter().map(|change| {
        let severity = if change.severe { ", **severe**" } else { "" };
        [code(&change.address), place(&change.path, change.line), word(change.treatment) + severity]
    });
    page.table("### Resources", ["Resource", "Where", "Change"], resources);
    page.list("### Named but absent", map.absent.iter().map(|name| code(name)));
    let references = map
        .cross_references
        .iter()
        .map(|found| format!("{} refers to {}", place(&found.path, found.line), code(&found.to)));
    page.list("### Cross-references", references);
    let affected = map.blast_radius.iter().map(|affected| {
        [code(&affected.name), code(&affected.path), affected.distance.to_string()]
    });
    page.table("### Blast radius", ["Affected", "File", "Distance"], affected);
}

/// A variant's name as words.
fn word(variant: impl std::fmt::Debug) -> String {
    heck::ToSnakeCase::to_snake_case(&*format!("{variant:?}")).replace('_', " ")
}
