//! What a plan says of the repository as it is.

use pyrity_planner::migration::Fact;

use super::{Folder, SHOP, joined};

fn shown(facts: &[Fact]) -> String {
    joined(
        facts
            .iter()
            .map(|fact| format!("{}{}@{}:{}", fact.name, fact.detail, fact.path, fact.line)),
    )
}

#[test]
fn the_stack_is_named_with_file_and_line() {
    let baseline = Folder::new(SHOP).plan("").baseline;
    assert_eq!(baseline.languages, ["python", "hcl"]);
    #[rustfmt::skip]
    let rows = [
        (&baseline.versions[..], "python3.12.1@.python-version:1 python>=3.11@pyproject.toml:3 python3.12@Dockerfile:1 terraform~> 1.7@infra/main.tf:2"),
        (&baseline.package_managers, "uv@uv.lock:1 pip@pyproject.toml:1"),
        (&baseline.frameworks, "fastapi==0.110.0@pyproject.toml:5"),
        (&baseline.databases, "postgresql>=3.1@pyproject.toml:6 redis@src/shop/worker.py:1"),
        (&baseline.cloud_sdks, "aws@pyproject.toml:7"),
        (&baseline.entry_points, "shop-workershop.worker:main@pyproject.toml:12"),
        (baseline.test_command.as_slice(), "pytest@pyproject.toml:15"),
        (&baseline.linters, "ruff@pyproject.toml:14"),
    ];
    for (facts, expected) in rows {
        assert_eq!(shown(facts), expected);
    }
    assert_eq!(joined(baseline.not_read.iter().map(|fact| &fact.path)), "infra/broken.tf");
}

#[test]
fn each_kind_of_manifest_gives_its_dependencies() {
    #[rustfmt::skip]
    let rows = [
        ("requirements.txt", "-r base.txt\n# note\nFlask[async]==3.0 ; python_version > '3'\ngit+https://t@git.test/x", "Flask==3.0@requirements.txt:3"),
        ("setup.cfg", "[options]\ninstall_requires =\n    flask>=2\nzip_safe = no", "flask>=2@setup.cfg:3"),
        ("setup.py", "setup(\n  install_requires=[\n    'flask[a]>=2',\n    'six',\n  ],\n  name='x')", "flask>=2@setup.py:3 six@setup.py:4"),
        ("pyproject.toml", "[tool.poetry.dependencies]\npython = '^3.9'\nflask = { version = '^3' }", "flask^3@pyproject.toml:3"),
        ("environment.yml", "channels:\n  - forge\ndependencies:\n  - python=3.11\n  - numpy=2", "numpy=2@environment.yml:5"),
        ("package.json", "{\n\"dependencies\": {\n\"express\": \"^4\"\n}, \"main\": null}", "express^4@package.json:3"),
        ("go.mod", "module x\ngo 1.22\nrequire code.test/pq v1.2.0", "code.test/pqv1.2.0@go.mod:3"),
    ];
    for (file, text, expected) in rows {
        let baseline = Folder::new(&format!("== {file}\n{text}")).plan("").baseline;
        assert_eq!(shown(&baseline.dependencies), expected);
    }
}

#[test]
fn infrastructure_is_listed_with_what_runs_the_python_in_scope() {
    let plan = Folder::new(SHOP).plan("rewrite payments from Python to Rust");
    let rows = plan.baseline.infrastructure.iter().map(|found| {
        let mark = if found.runs_legacy { " LEGACY" } else { "" };
        let runs = joined(&found.modules);
        format!("{} {}:{} [{runs}]{mark}", found.address, found.path, found.line)
    });
    let expected = [
        "Dockerfile Dockerfile:1 [shop.api] LEGACY",
        "chart/storefront chart/Chart.yaml:1 [shop.api] LEGACY",
        "Deployment/storefront chart/templates/deployment.yaml:2 [shop.api] LEGACY",
        "service/web compose.yaml:2 [shop.api] LEGACY",
        "service/cache compose.yaml:5 []",
        "terraform infra/main.tf:1 []",
        "aws_sqs_queue.jobs infra/main.tf:5 []",
        "aws_lambda_function.jobs infra/main.tf:9 [shop.worker]",
        "aws_db_instance.main infra/main.tf:17 []",
        "helm_release.storefront infra/main.tf:21 [shop.api] LEGACY",
        "output.handler_arn infra/main.tf:25 []",
        "ConfigMap/nightly-settings k8s/nightly.yaml:1 []",
        "CronJob/nightly k8s/nightly.yaml:8 [shop.worker]",
    ];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
}

#[test]
fn secrets_in_the_repository_stay_out_of_the_plan() {
    let plan = Folder::new(SHOP).plan("");
    let all = serde_json::to_string(&plan).unwrap() + &plan.markdown(true);
    assert!(all.contains("inhouse") && !all.contains("s3cret"));
}

#[test]
fn the_plan_is_the_same_in_any_folder_and_however_files_are_saved() {
    let (clean, windows) = (Folder::new(SHOP), Folder::new(""));
    for file in format!("\n{SHOP}").split("\n== ").skip(1) {
        let path = file.lines().next().unwrap();
        let text = std::fs::read_to_string(clean.path.join(path)).unwrap();
        windows.write(path, &format!("\u{feff}{}", text.replace('\n', "\r\n")));
    }
    let json = |folder: &Folder| serde_json::to_string_pretty(&folder.plan("")).unwrap();
    assert_eq!(json(&clean), json(&windows));
}

#[test]
fn deeply_nested_terraform_costs_only_its_file() {
    let deep = format!("== a.tf\nx = {}\n== b.tf\nmodule \"b\" {{}}", "[".repeat(100_000));
    let baseline = Folder::new(&deep).plan("").baseline;
    assert_eq!(baseline.not_read[0].detail, "nested too deeply");
    assert_eq!(baseline.infrastructure[0].address, "module.b");
}

#[test]
fn an_expression_that_the_parser_refuses_hides_no_block() {
    let text = "== a.tf\nterraform {\n  required_version = \"1.9\"\n}\nmodule \"é\" {\n  a = \"é\" ?? 1\n}\nmodule \"b\" {}";
    let baseline = Folder::new(text).plan("").baseline;
    let blocks = baseline.infrastructure.iter();
    let blocks = blocks.map(|block| format!("{}:{}-{}", block.address, block.line, block.end_line));
    assert_eq!(joined(blocks), "terraform:1-3 module.é:4-6 module.b:7-7");
    assert_eq!(shown(&baseline.versions), "terraform1.9@a.tf:2");
}

#[test]
fn the_page_names_a_pin_once_and_puts_what_is_deployed_first() {
    let pin = "terraform {\n  required_version = \"1.9\"\n}";
    let files =
        format!("== a.tf\n{pin}\nvariable \"a_b\" {{}}\n== b.tf\n{pin}\nmodule \"db\" {{}}");
    let page = Folder::new(&files).plan("").markdown(false);
    assert!(page.contains("- Versions: `terraform 1.9` (a.tf:2)\n"), "{page}");
    assert!(page.contains("- Infrastructure: 4 Terraform blocks\n"), "{page}");
    assert!(page.contains("---|\n| Terraform | `module.db` |"), "{page}");
}

#[test]
fn a_wsgi_module_is_an_entry_point_unless_it_only_defines_helpers() {
    let files = "== shop/wsgi.py\napplication = make()\n== bare/wsgi.py\ndef application(a, b): ...\n== kit/asgi.py\ndef make(): ...";
    let entries = Folder::new(files).plan("").baseline.entry_points;
    assert_eq!(joined(entries.iter().map(|entry| &entry.name)), "bare.wsgi shop.wsgi");
}
