//! Decides the gate, from the report alone so that an audit can decide it again.

use crate::{
    Approval, Extras, Failure, FailureKind as Kind, GateSettings, Lane, LaneName, Report, Status,
    WaiverReport, counted,
};

pub(crate) fn failures(report: &Report) -> Vec<Failure> {
    let mut gate = Gate { report, failures: Vec::new() };
    gate.parity();
    gate.critical();
    report.waivers.iter().for_each(|waiver| gate.waiver(waiver));
    gate.floors();
    gate.lanes();
    gate.approval();
    for drift in &report.extras.drift {
        let vectors = counted(drift.vectors, "vector");
        gate.fail(Kind::Drift, &drift.function, format!(
            "the Python's {} no longer gives the corpus's outcome on {vectors}; the legacy or its environment has changed, so run `pyrity capture`",
            drift.function
        ));
    }
    gate.failures
}

/// The lane `mutants` passes when there is a score and it reaches the floor.
pub(crate) fn add_mutants_lane(extras: &mut Extras, settings: &GateSettings) {
    let Some(mutants) =
        extras.mutants.as_ref().filter(|_| settings.lanes.contains(&LaneName::Mutants))
    else {
        return;
    };
    let score = mutants.score();
    extras.lanes.retain(|lane| lane.name != LaneName::Mutants);
    extras.lanes.push(Lane {
        name: LaneName::Mutants,
        passed: score.reaches(settings.mutants),
        summary: format!("{score} planted faults caught"),
        output: String::new(),
    });
}

struct Gate<'a> {
    report: &'a Report,
    failures: Vec<Failure>,
}

impl Gate<'_> {
    fn fail(&mut self, kind: Kind, name: &str, message: String) {
        self.failures.push(Failure::new(kind, name, message));
    }

    /// What a shard did not see may be in another.
    fn is_shard(&self) -> bool {
        self.report.part.as_ref().is_some_and(|part| part.shard.is_some())
    }

    fn parity(&mut self) {
        let Report { counts, modules, terms, .. } = self.report;
        if counts.matched == 0 {
            self.fail(Kind::NothingMatched, "", "no vector matched".into());
        }
        for module in modules.iter().filter(|module| module.counts.total > 0) {
            let (name, settled, threshold) =
                (&module.name, module.counts.settled(), terms.threshold(&module.name));
            if !settled.reaches(threshold) {
                let needed =
                    if threshold < 1.0 { format!("a share of {threshold}") } else { "all".into() };
                self.fail(
                    Kind::Threshold,
                    name,
                    format!("{name} has {settled} vectors matched or waived, and needs {needed}"),
                );
            }
            if module.fault.is_some()
                && module.counts.not_run
                    > module
                        .functions
                        .iter()
                        .map(|function| function.counts.not_run)
                        .fold(0, u64::saturating_add)
            {
                self.fail(
                    Kind::NotRun,
                    name,
                    format!("{name} could not be read or imported, and has no waiver"),
                );
            }
        }
        if self.report.part.is_none() && !counts.settled().reaches(terms.gate.overall) {
            let message = format!(
                "the run has {} vectors matched or waived, and needs a share of {}",
                counts.settled(),
                terms.gate.overall
            );
            self.fail(Kind::Threshold, "", message);
        }
        for module in modules {
            let lacking = module.functions.iter().filter(|function| {
                let certain = !self.is_shard() || function.target.is_none();
                certain
                    && function.status == Status::NotRun
                    && function.counts.waived < function.counts.total
            });
            let message = match lacking.collect::<Vec<_>>().as_slice() {
                [] => continue,
                [function] => format!("{} was not run, and has no waiver", function.name),
                [first, rest @ ..] => format!(
                    "{} and {} of its module were not run, and have no waiver",
                    first.name,
                    counted(rest.len() as u64, "other function")
                ),
            };
            self.fail(Kind::NotRun, &module.name, message);
        }
    }

    fn critical(&mut self) {
        for critical in &self.report.critical {
            let what = match critical.matched {
                Some(false) => "did not match",
                None if !self.is_shard() => "is not in the corpus",
                _ => continue,
            };
            let name = format!("{}: {}", critical.function, critical.call);
            self.fail(
                Kind::Critical,
                &name,
                format!("the critical call {} of {} {what}", critical.call, critical.function),
            );
        }
    }

    fn waiver(&mut self, WaiverReport { waiver, vectors, .. }: &WaiverReport) {
        let name = &waiver.name;
        if let Some(last) =
            waiver.expires.filter(|_| waiver.is_expired(self.report.provenance.date))
        {
            self.fail(
                Kind::ExpiredWaiver,
                name,
                format!(
                    "the waiver for {name} expired after {last}; settle what it covers, or renew it"
                ),
            );
        } else if *vectors == 0 && self.report.part.is_none() {
            self.fail(Kind::UnusedWaiver, name, format!("the waiver for {name} is unused, as it covers {} and there are none; remove it", waiver.extent()));
        }
    }

    fn floors(&mut self) {
        let Report { modules, terms, extras, .. } = self.report;
        let floor = terms.gate.coverage;
        let judged = !self.is_shard();
        // A module in which nothing matched needs a waiver, and has no coverage to speak of.
        let is_whole = |name| self.report.part.as_ref().is_none_or(|part| part.has_all_of(name));
        let whole: Vec<_> = modules.iter().filter(|module| is_whole(&module.name)).collect();
        let judged = judged && (!whole.is_empty() || modules.is_empty());
        for module in whole.into_iter().filter(|module| judged && module.counts.matched > 0) {
            let (name, lines) = (&module.name, module.strength.lines);
            if lines.total > 0 && !lines.reaches(floor) {
                self.fail(Kind::Coverage, name, format!("matched vectors reach {lines} lines of {name}, and must reach a share of {floor}"));
            }
        }
        if judged && self.report.strength.lines.total == 0 && floor > 0.0 {
            self.fail(
                Kind::Coverage,
                "",
                "the gate has a floor for coverage, and the corpus holds none".into(),
            );
        }
        match extras.mutants.as_ref().map(|mutants| mutants.score()) {
            Some(score) if !score.reaches(terms.gate.mutants) => {
                self.fail(
                    Kind::Mutants,
                    "",
                    format!(
                        "the corpus catches {score} planted faults, and must catch a share of {}",
                        terms.gate.mutants
                    ),
                );
            }
            None if terms.gate.wants_mutants() && self.report.part.is_none() => {
                self.fail(
                    Kind::Mutants,
                    "",
                    "the gate needs a mutation score, and none was taken".into(),
                );
            }
            _ => {}
        }
    }

    fn lanes(&mut self) {
        let Report { terms, extras, part, .. } = self.report;
        let message = match extras.lanes.iter().find(|lane| lane.name == LaneName::CargoTest) {
            Some(lane) if !lane.passed => format!("the port's own tests failed: {}", lane.summary),
            None if part.is_none() && terms.gate.lanes.contains(&LaneName::CargoTest) => {
                "the lane cargo-test was not run".into()
            }
            _ => return,
        };
        self.fail(Kind::Lane, "cargo-test", message);
    }

    fn approval(&mut self) {
        let message = match &self.report.extras.approval {
            _ if !self.report.terms.gate.approval => return,
            Approval::Approved { .. } => return,
            Approval::None => {
                "the plan is not approved; read `pyrity plan`, then run `pyrity approve`".into()
            }
            Approval::Void { by, moved } => {
                format!("the approval by {by} is void ({moved}); run `pyrity approve` again")
            }
        };
        self.fail(Kind::Approval, "", message);
    }
}
