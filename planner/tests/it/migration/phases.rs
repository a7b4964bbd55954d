//! The steps of a migration, their risks, and the forms in which they are printed.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Folder, SHOP, joined};

#[test]
fn steps_follow_the_imports_and_a_cycle_is_one_step() {
    let plan = Folder::new(SHOP).plan("");
    let steps = plan.phases.iter().flat_map(|phase| {
        let steps = phase.steps.iter();
        steps.map(|step| format!("{} {} < {}", phase.index, step.id, joined(&step.depends_on)))
    });
    let expected = [
        "0 manifest < ",
        "0 scaffold < ",
        "1 port:shop < manifest scaffold",
        "1 port:shop.money < manifest scaffold",
        "1 port:shop.payments < manifest scaffold",
        "1 port:shop.payments._fees < manifest scaffold",
        "1 port:shop.worker < manifest scaffold",
        "2 port:shop.payments.charge < port:shop.money port:shop.payments._fees",
        "3 port:shop.orders < port:shop.payments.charge",
        "4 port:shop.api < port:shop.orders",
        "5 parity < port:shop port:shop.api port:shop.payments port:shop.worker",
    ];
    assert_eq!(steps.collect::<Vec<_>>(), expected);
    assert_eq!(plan.phases[3].modules, ["shop.orders", "shop.stock"]);
}

#[test]
fn batches_are_bounded_and_no_two_steps_share_a_file() {
    let names = [
        "__init__",
        "__main__",
        "main",
        "lib",
        "type",
        "toRoman",
        "to_roman",
        "0001_first",
        "größe",
    ];
    let files = names.map(|name| format!("== pkg/{name}.py\ndef f(x: int): return x\n"));
    let plan = Folder::new(&files.concat()).plan("");
    assert_eq!(joined(plan.phases[1].batches.iter().map(Vec::len)), "5 4");
    let paths: BTreeSet<_> =
        plan.mappings().map(|own| own.target_path.replace("rust/pkg/src/", "")).collect();
    let expected = "_0001_first.rs gruf6udfe.rs lib.rs lib_.rs main_.rs main__.rs to_roman.rs to_roman_.rs type_.rs";
    assert_eq!(joined(paths), expected);
}

#[test]
fn a_step_imitates_the_nearest_rust_that_is_no_stub() {
    let shop = Folder::new(SHOP);
    let pattern = || {
        let plan = shop.plan("");
        plan.steps()
            .find(|step| step.id == "port:shop.orders")
            .unwrap()
            .patterns_from
            .clone()
            .unwrap()
    };
    assert_eq!(pattern(), "rust/shop/src/payments/charge.rs");
    shop.write("tools/src/a.rs", "pub fn a() {}");
    shop.write("rust/shop/src/api.rs", "pub fn b() { todo!(\"pyrity: not ported\") }");
    assert_eq!(pattern(), "tools/src/a.rs");
    shop.write("rust/shop/src/money.rs", "pub fn c() {}");
    assert_eq!(pattern(), "rust/shop/src/money.rs");
}

#[test]
fn risks_have_places_and_a_used_but_unverifiable_step_is_a_conflict() {
    let plan = Folder::new(SHOP).plan("");
    let risks = plan.risks.iter().map(|risk| {
        let first = &risk.sites[0];
        format!("{:?} {} {}:{}", risk.group, risk.kind, first.path, first.line)
    });
    let risks: Vec<String> = risks.collect();
    for expected in [
        "Technical eval src/shop/payments/charge.py:11",
        "Technical dependency src/shop/api.py:1",
        "Product entry_point pyproject.toml:12",
        "Product infrastructure Dockerfile:1",
        "Evidence clock src/shop/money.py:9",
    ] {
        assert!(risks.iter().any(|risk| risk == expected), "{expected} in {risks:#?}");
    }
    let conflicts = plan
        .conflicts
        .iter()
        .map(|own| format!("{} {} {:?}", own.step, own.dependents, own.obstacles));
    assert_eq!(joined(conflicts), "port:shop.money 4 [\"clock\"]");
}

#[test]
fn the_contract_holds_the_steps_as_subtasks() {
    let shop = Folder::new(SHOP);
    shop.write("rust/shop/src/payments/_fees.rs", "pub fn fee() {}");
    let plan = shop.plan("rewrite payments from Python to Rust");
    let contract = serde_json::to_value(plan.contract()).unwrap();
    #[rustfmt::skip]
    let rows = [
        ("/contract_version", json!("2")),
        ("/change_mode", json!("migration")),
        ("/provenance/base_ref", json!(null)),
        ("/environment", json!({ "language": "rust", "source_language": "python", "target_language": "rust" })),
        ("/baseline/available", json!(true)),
        ("/subtasks/3/files_to_modify", json!(["rust/shop/src/payments/_fees.rs"])),
        ("/subtasks/4/files_to_create", json!(["rust/shop/src/payments/charge.rs"])),
        ("/subtasks/4/patterns_from", json!(["rust/shop/src/payments/_fees.rs"])),
        ("/subtasks/4/depends_on", json!(["port:shop.payments._fees"])),
        ("/tfactory/lanes", json!(["unit", "equivalence"])),
        ("/tfactory/ac_to_code_map/port:shop.payments.charge#4", json!(["rust/shop/src/payments/charge.rs"])),
        ("/tfactory/equivalence/parity_threshold", json!(1.0)),
        ("/tfactory/equivalence/module_map/shop.payments.charge", json!("shop::payments::charge")),
    ];
    for (pointer, expected) in rows {
        assert_eq!(contract.pointer(pointer), Some(&expected), "{pointer}");
    }
}

#[test]
fn the_page_has_the_graph_and_keeps_the_repositorys_words_as_text() {
    let shop = Folder::new(SHOP);
    shop.write("k8s/odd.yaml", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a|`b`\u{1b}[0m\n");
    let page = shop.plan("port payments to Rust\n# <b>now</b>").markdown(false);
    for expected in [
        "# Plan: port payments to Rust\\\\n# \\<b\\>now\\</b\\>\n",
        "```mermaid\nflowchart LR\n",
        "  m1[\"shop.payments._fees\"]\n  m2[\"shop.payments.charge\"]\n  m1 --> m2\n",
        "| `` Pod/a\\|`b`\\u{1b}[0m `` |",
        "- `src/shop/orders.py:2` refers to `shop.payments.charge`",
    ] {
        assert!(page.contains(expected), "{expected} in:\n{page}");
    }
}
