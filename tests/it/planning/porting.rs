//! From a scaffold to a passed gate, with `status` and `brief` along the way.

use serde_json::json;

use super::{configured_shop, shop};
use crate::fixture::Fixture;

const STUB: &str = "todo!(\"pyrity: not ported\")";
const CENTS: &str = "if (0.0..1e9).contains(&amount) { Ok((amount * 100.0).round() as i64) } else { Err(Error::ValueError) }";

fn next(shop: &Fixture) -> serde_json::Value {
    shop.run(&["status", "--json"]).exits(0).json()["next"].clone()
}

#[test]
fn status_and_briefs_follow_the_work_until_the_gate_passes() {
    let shop = configured_shop();
    shop.append("pyrity.toml", "[gate]\napproval = true\n");
    assert_eq!(next(&shop), json!(["manifest", "scaffold"]));
    shop.run(&["scaffold"]).exits(0);
    let report = shop.run(&["check", "--json"]).exits(3).json();
    assert_eq!(
        (&report["status"], &report["not_run"][0]["reason"]),
        (&json!("not_run"), &json!("stub"))
    );
    assert_eq!(next(&shop), json!(["port:shop.money"]));

    shop.edit("rust/shop/src/money.rs", STUB, CENTS);
    shop.run(&["check"]).exits(1);
    (shop.run(&["brief", "shop.money"]).exits(0))
        .says("return round(amount * 100)")
        .says("pub fn cents(amount: f64) -> Result<i64, Error>")
        .says("`round` (line 4)")
        .says("raises ValueError")
        .says("`shop.money.cents` returns another value");
    shop.edit("rust/shop/src/money.rs", "round()", "round_ties_even()");
    shop.run(&["status"]).says("edited since it was verified");
    shop.run(&["verify", "shop.money"]);
    assert_eq!(next(&shop), json!(["port:shop.fees"]));
    shop.run(&["brief", "shop.fees"])
        .says("`shop.money` is ported")
        .says("pub fn cents(amount: f64) -> Result<i64, Error>;");

    shop.edit("rust/shop/src/fees.rs", STUB, "Ok(crate::money::cents(amount)? / 50)");
    shop.run(&["verify"]).exits(3).says("approv");
    shop.run(&["approve", "--by", "reviewer"]).exits(0);
    assert_eq!(shop.run(&["verify", "--json"]).exits(0).json()["approval"]["by"], "reviewer");
    shop.run(&["status"]).says("6 of 6 steps done").says("verify (module shop.money)");

    std::fs::remove_file(shop.path("shop/fees.py")).unwrap();
    shop.edit("pyrity.toml", "[source]\n", "[source]\nretired = [\"shop.fees\"]\n");
    shop.run(&["verify"]).exits(0);
}

#[test]
fn a_scaffold_overwrites_nothing_and_only_adds_to_the_config() {
    let shop = configured_shop();
    shop.append("pyrity.toml", "\n[errors]\nValueError = [\"Mine\"] # ours\n");
    let config = shop.read("pyrity.toml");
    shop.write("rust/shop/src/lib.rs", "pub mod money;\n");
    shop.write("rust/shop/src/money/mod.rs", "// mine\n");
    shop.run(&["scaffold"]).exits(0).says("Add `pub mod fees;` to rust/shop/src/lib.rs");
    assert_eq!(shop.read("rust/shop/src/lib.rs"), "pub mod money;\n");
    assert!(!shop.path("rust/shop/src/money.rs").exists());
    assert!(shop.read("rust/shop/src/fees.rs").contains("pub enum Error"));
    assert_eq!(shop.read("pyrity.toml"), config + "\n[port]\ncrate = \"rust/shop\"\n");
    let before = shop.files(".");
    assert_eq!(shop.run(&["scaffold", "--json"]).exits(0).json()["created"], json!([]));
    assert_eq!(shop.files("."), before);
}

#[test]
fn a_scaffold_without_a_config_writes_one_with_its_goal_and_records_the_layout() {
    let shop = shop();
    shop.write("Dockerfile", "FROM python\nCMD python -m shop.fees\n");
    shop.run(&["scaffold", "--goal", "port money to Rust", "--replace"]).exits(0);
    let config = shop.read("pyrity.toml");
    assert!(
        config.contains("include = [\"shop.money\"]")
            && config.contains("ValueError = [\"Error::ValueError\"]")
    );
    assert!(!shop.path("rust/shop/src/fees.rs").exists());
    let plan = shop.run(&["plan", "--json"]).exits(0).json();
    assert_eq!(plan["layout"], json!({ "place": "beside", "python": "replace" }));
    assert_eq!(plan["file_map"]["resources"][0]["severe"], true);
}

#[test]
fn a_port_in_a_new_repository_lies_next_to_the_project() {
    let parent = Fixture::new(&[("old/shop.py", super::MONEY)]);
    parent.run(&["scaffold", "old", "--new-repository"]).exits(0);
    assert!(parent.read("shop-rs/src/lib.rs").contains("pub fn cents"));
    assert!(parent.read("old/pyrity.toml").contains("crate = \"../shop-rs\""));
}

#[test]
fn parity_waits_for_every_stub_and_a_passed_gate_wants_no_more_files() {
    let shop = configured_shop();
    shop.write("shop/__init__.py", "from shop.fees import fee\n");
    shop.write("shop/version.py", "__version__ = '1'\n");
    shop.append("pyrity.toml", "[inputs]\ngenerate = false\n");
    shop.append("pyrity.toml", "[function.\"shop.*\"]\ninputs = [\"1.0\", \"2.5\"]\n");
    shop.run(&["capture"]).exits(0);
    shop.run(&["scaffold"]).exits(0);
    assert_eq!(next(&shop), json!(["port:shop.money"]));

    std::fs::remove_file(shop.path("rust/shop/src/version.rs")).unwrap();
    shop.edit("rust/shop/src/lib.rs", "pub mod version;", "");
    shop.edit("rust/shop/src/money.rs", STUB, CENTS);
    shop.edit("rust/shop/src/fees.rs", STUB, "Ok(crate::money::cents(amount)? / 50)");
    shop.run(&["verify"]).exits(0);
    let status = shop.run(&["status"]).exits(0).says("7 of 7 steps done");
    assert!(!status.stdout.contains("to create"), "{}", status.stdout);
}
