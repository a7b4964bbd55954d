//! A brief as a page.

use std::collections::BTreeMap;

use pyrity_planner::migration::page::{Page, code, count, some, text};

use super::Brief;

impl Brief<'_> {
    pub fn markdown(&self) -> String {
        let (mapping, mut page) = (self.mapping, Page::new(true));
        page.block(format!(
            "# Port {} to {}",
            code(&mapping.source_module),
            code(&mapping.target_module)
        ));
        let cycle = self
            .step
            .modules
            .iter()
            .map(|other| &other.source_module)
            .filter(|other| **other != mapping.source_module);
        let facts = [
            Some(format!("Write {}.", code(&mapping.target_path))),
            (self.step.modules.len() > 1)
                .then(|| format!("It is in an import cycle with {}.", some(cycle))),
            (!self.progress.is_empty()).then(|| format!("So far: {}.", self.progress)),
        ];
        page.block(facts.into_iter().flatten().collect::<Vec<_>>().join(" "));
        page.list("## Done when", self.step.checklist.iter().map(|item| item.text.clone()));
        if !self.signatures.is_empty() {
            page.block("## Signatures\n\nThese bind with no config. Other types bind too if they hold the same values.");
            page.fenced("rust", &self.signatures);
        }
        self.dependencies(&mut page);
        page.list("## Conventions", self.conventions.clone());
        self.dangers(&mut page);
        match &self.examples {
            Some(examples) => page.table(
                "## Examples",
                ["Call", "Python"],
                examples.iter().map(|example| [code(&example.call), code(&example.outcome)]),
            ),
            None => page.block("## Examples\n\nThere is no corpus yet; run `pyrity capture`."),
        }
        if let Some(program) = &self.program {
            let name = code(program.name);
            page.block(format!("## {name} as a whole\n\nIt is compared with the crate's binary, by what each run or request gives and by what it leaves."));
            program.main.iter().for_each(|main| page.fenced("rust", main));
            page.table(
                "",
                ["Input", "Python"],
                program.runs.iter().map(|run| [code(&run.call), code(&run.outcome)]),
            );
        }
        self.verdict(&mut page);
        // It is the longest part, and the only one that can be read elsewhere.
        page.block(format!("## Source\n\n{}", code(&mapping.source_path)));
        page.fenced("python", &self.source);
        page.finish()
    }

    fn dependencies(&self, page: &mut Page) {
        if !self.dependencies.is_empty() {
            page.block("## Dependencies");
        }
        for dependency in &self.dependencies {
            let module = code(dependency.module);
            page.block(match (dependency.target_module, dependency.ported) {
                (Some(target), true) => format!("{module} is ported as {}.", code(target)),
                (Some(target), false) => {
                    format!("{module} is still to be ported, as {}.", code(target))
                }
                (None, _) => format!("{module} is outside the scope; copy what you need of it."),
            });
            if !dependency.items.is_empty() {
                page.fenced("rust", &dependency.items.concat());
            }
        }
    }

    fn dangers(&self, page: &mut Page) {
        let traps = self.traps.iter().map(|trap| {
            let seen: Vec<String> = trap.seen.iter().map(|seen| code(seen)).collect();
            format!("{} ({}): {}", seen.join(", "), lines(&trap.lines), text(trap.advice))
        });
        page.list("## Traps in this code", traps);
        let mut risks = BTreeMap::<_, Vec<String>>::new();
        for risk in &self.risks {
            risks.entry(risk.summary).or_default().push(format!(
                "{} (line {})",
                code(risk.what),
                risk.line
            ));
        }
        page.list(
            "## Risks",
            risks.iter().map(|(summary, seen)| format!("{}: {summary}", seen.join(", "))),
        );
    }

    fn verdict(&self, page: &mut Page) {
        let findings = self.findings.iter().map(|(function, finding)| {
            let advice = finding.trap.as_ref().map(|trap| format!(" {}", text(&trap.advice)));
            format!(
                "{} {} ({}): {} gives {} in Python and {} in Rust.{}",
                code(function),
                text(&finding.summary),
                count(finding.vectors as usize, "vector"),
                code(&finding.call),
                code(&finding.legacy),
                code(&finding.port),
                advice.unwrap_or_default(),
            )
        });
        let not_run = self.not_run.iter().map(|entry| {
            format!(
                "{} was not run: {}",
                code(entry.function.as_ref().unwrap_or(&entry.module)),
                text(&entry.detail)
            )
        });
        page.list("## Findings of the last run", findings.chain(not_run));
    }
}

fn lines(lines: &[u32]) -> String {
    let numbers: Vec<String> = lines.iter().map(u32::to_string).collect();
    format!("line{} {}", if lines.len() > 1 { "s" } else { "" }, numbers.join(", "))
}
