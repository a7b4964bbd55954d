//! The section on the repository as it is.

use std::collections::{BTreeMap, BTreeSet};

use crate::migration::page::{Page, code, count, place, text};
use crate::migration::{Baseline, Fact, Resource, ResourceKind};

pub(super) fn write(page: &mut Page, baseline: &Baseline) {
    let listed = |facts: &[Fact]| {
        let mut seen = BTreeSet::new();
        let facts: Vec<_> =
            facts.iter().filter(|fact| seen.insert((&fact.name, &fact.detail))).collect();
        let shown = facts.iter().take(8).map(|fact| {
            let named = format!("{} {}", fact.name, fact.detail);
            let named = if fact.path.ends_with(".py") && !fact.detail.contains([':', '=']) {
                &fact.name
            } else {
                named.trim()
            };
            format!("{} ({})", code(named), text(&format!("{}:{}", fact.path, fact.line)))
        });
        let more = (facts.len() > 8).then(|| format!("and {} more", facts.len() - 8));
        shown.chain(more).collect::<Vec<_>>().join(", ")
    };
    let folders =
        baseline.layout.iter().filter(|folder| folder.path != "." || !folder.languages.is_empty());
    let folders =
        folders.map(|folder| format!("{} ({})", code(&folder.path), count(folder.files, "file")));
    let quoted = |value: &Option<String>| value.as_deref().map(code).unwrap_or_default();
    let facts = [
        ("Not available", baseline.reason.as_deref().map(text).unwrap_or_default()),
        ("Repository", quoted(&baseline.repository)),
        ("Ref", quoted(&baseline.base_ref)),
        ("Commit", quoted(&baseline.commit)),
        ("Languages", baseline.languages.join(", ")),
        ("Versions", listed(&baseline.versions)),
        ("Package managers", listed(&baseline.package_managers)),
        ("Frameworks", listed(&baseline.frameworks)),
        ("Databases", listed(&baseline.databases)),
        ("Cloud SDKs", listed(&baseline.cloud_sdks)),
        ("Layout", folders.take(20).collect::<Vec<_>>().join(", ")),
        ("Entry points", listed(&baseline.entry_points)),
        ("Test command", listed(baseline.test_command.as_slice())),
        ("Linters", listed(&baseline.linters)),
        ("Infrastructure", census(&baseline.infrastructure)),
    ];
    let known = facts.into_iter().filter(|(_, value)| !value.is_empty());
    page.list("## Baseline", known.map(|(label, value)| format!("{label}: {value}")));
    let mut resources: Vec<_> = baseline.infrastructure.iter().collect();
    resources.sort_by_key(|resource| {
        (!resource.runs_legacy, resource.runs.is_none(), is_wiring(resource))
    });
    let rows = resources.into_iter().map(|resource| {
        let runs = match (&resource.runs, resource.runs_legacy) {
            (Some(how), true) => format!("**yes**: {}", text(how)),
            (Some(how), false) => format!("other Python: {}", text(how)),
            (None, _) => String::new(),
        };
        [
            resource.kind.label().to_owned(),
            code(&resource.address),
            place(&resource.path, resource.line),
            runs,
        ]
    });
    page.table(
        "### Infrastructure",
        ["Kind", "Resource", "Where", "Runs the Python in scope"],
        rows,
    );
    let unread =
        baseline.not_read.iter().map(|fact| format!("{}: {}", code(&fact.path), fact.detail));
    page.list("### Not read", unread);
}

/// Whether it is a Terraform block that deploys nothing itself.
fn is_wiring(resource: &Resource) -> bool {
    const WIRING: &[&str] = &["var", "output", "locals", "data", "provider", "terraform", "moved"];
    let first = resource.address.split('.').next().unwrap_or_default();
    resource.kind == ResourceKind::Terraform && WIRING.contains(&first)
}

/// How many there are of each kind, since the table may show only the first.
fn census(resources: &[Resource]) -> String {
    let mut kinds = BTreeMap::new();
    for resource in resources {
        *kinds.entry(resource.kind).or_default() += 1;
    }
    let counted = kinds.into_iter().map(|(kind, amount)| {
        let noun = match kind {
            ResourceKind::Terraform => "Terraform block",
            ResourceKind::Helm => "Helm chart",
            ResourceKind::Kubernetes => "Kubernetes object",
            ResourceKind::Compose => "Compose service",
            ResourceKind::Dockerfile => "Dockerfile",
        };
        count(amount, noun)
    });
    counted.collect::<Vec<_>>().join(", ")
}
