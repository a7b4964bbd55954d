//! What an approval records, what keeps it and what voids it.

use serde_json::Value;

use super::{commit, configured_shop, shop};
use crate::fixture::Fixture;

fn approved() -> Fixture {
    let shop = configured_shop();
    shop.run(&["approve", "--by", "reviewer"]).exits(0);
    shop
}

#[test]
fn an_approval_is_saved_and_outlasts_the_planned_work() {
    let shop = configured_shop();
    let head = commit(&shop);
    let digest = shop.run(&["plan", "--json"]).json()["digest"].clone();
    assert!(!shop.path("parity").exists());
    shop.run(&["approve", "--by", "reviewer"]).exits(0);
    shop.run(&["approve", "--by", "reviewer"]).exits(0);
    let record: Value = serde_json::from_str(&shop.read("parity/decisions.jsonl")).unwrap();
    assert_eq!((&record["digest"], &record["baseline_commit"]), (&digest, &head.into()));
    assert!(shop.read("parity/plans/PLAN_v1.md").contains("approved by reviewer"));

    commit(&shop);
    shop.run(&["scaffold"]).exits(0);
    shop.edit("rust/shop/src/fees.rs", "todo!(\"pyrity: not ported\")", "Ok(0)");
    shop.write("shop/money.py", super::MONEY.replace('\n', "\r\n"));
    let plan = shop.run(&["plan", "--json"]).json();
    assert_eq!((&plan["approved"], &plan["digest"]), (&true.into(), &digest));
}

#[test]
fn a_change_to_the_legacy_or_the_footprint_voids_it_and_is_named() {
    for (path, text, moved) in [
        ("shop/money.py", "def cents(amount): return 0\n", "shop/money.py changed"),
        ("shop/tax.py", "def tax(): return 0\n", "shop/tax.py entered the scope"),
        ("pyrity.toml", "[source]\nexclude = [\"shop.fees\"]\n", "shop/fees.py left the scope"),
        (
            "pyrity.toml",
            "[port]\ncrate = \"port\"\n",
            "rust/shop/src/lib.rs became port/src/lib.rs",
        ),
        ("pyrity.toml", "[plan]\ngoal = \"fix fees\"\n", "the mode went from migration to modify"),
    ] {
        let shop = approved();
        shop.write(path, text);
        shop.run(&["plan"]).exits(0).says("is void").says(moved);
        shop.run(&["approve", "--by", "second"]).says("Plan v2 is approved by second");
        assert_eq!(shop.files("parity/plans").len(), 2);
    }
}

#[test]
fn a_failed_check_blocks_approval_until_it_is_waived() {
    let (shop, goal) = (shop(), "add a Go client for fees");
    shop.run(&["plan", "--goal", goal]).exits(3).says("language-reconciled failed");
    shop.run(&["approve", "--by", "reviewer", "--goal", goal]).exits(3);
    assert!(!shop.path("parity").exists());
    let waiver = "language-reconciled=the client lives elsewhere";
    shop.run(&["approve", "--by", "reviewer", "--goal", goal, "--waive", waiver]).exits(0);
    shop.run(&["plan"]).exits(0).says("is approved").says("waived: the client lives elsewhere");
}

#[test]
fn approve_means_the_plan_that_was_shown() {
    let shop = configured_shop();
    let shown = shop.run(&["plan", "--json", "--goal", "port money to Rust"]).json();
    let digest = shown["digest"].as_str().unwrap();
    shop.run(&["approve", "--by", "reviewer"]).exits(0).says(digest);
    shop.append("shop/money.py", "LIMIT = 1\n");
    shop.run(&["approve", "--by", "reviewer", "--digest", digest]).exits(2).says("digest is now");
}

#[test]
fn damaged_decisions_are_named_and_not_appended_to() {
    let shop = approved();
    shop.append("parity/decisions.jsonl", "<<<<<<< HEAD\n");
    let before = shop.files("parity");
    shop.run(&["approve", "--by", "second"]).exits(2).says("parity/decisions.jsonl:2");
    assert_eq!(shop.files("parity"), before);
}
