//! Other interpreters, virtual environments, installed packages and Docker.

use std::process::Command;
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Origin, SourcedInput};
use pyrity_oracle::{Extension, Interpreter, find_interpreter};
use pyrity_sandbox::Backend;

use crate::legacy::{Folder, Legacy, backend, default_python, fixture};
use crate::{describing, extensions, guidance, outcomes, recording};

fn run(program: impl AsRef<str>, args: &[&str]) {
    let program = program.as_ref();
    let output = Command::new(program).args(args).output();
    let output = output.unwrap_or_else(|error| panic!("{program}: {error}"));
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
}

fn native(root: &Utf8Path, python: &Interpreter) -> Legacy {
    Legacy::new(root, python.clone(), &backend(Backend::Native), |_| {})
}

fn python_in(environment: &Utf8Path) -> Interpreter {
    find_interpreter(Some(environment), environment).unwrap()
}

/// `python3.X` in one of the folders of `PYRITY_TEST_PYTHONS`, which is a list like `PATH`, or on `PATH`.
fn python_of(version: &str) -> Interpreter {
    let name = format!("python{version}");
    let folders = env::var("PYRITY_TEST_PYTHONS").unwrap_or_default();
    let listed = folders.split(':').map(|folder| Utf8Path::new(folder).join(&name));
    let path = listed.into_iter().find(|path| path.exists()).unwrap_or(name.into());
    find_interpreter(Some(&path), &fixture("")).unwrap()
}

macro_rules! versions {
    ($($test:ident: $version:literal,)*) => {
        $(#[test]
        #[ignore = "needs that interpreter on PATH or in PYRITY_TEST_PYTHONS"]
        fn $test() {
            check_version($version);
        })*
    };
}

versions! {
    cpython_3_9: "3.9",
    cpython_3_10: "3.10",
    cpython_3_11: "3.11",
    cpython_3_12: "3.12",
    cpython_3_13: "3.13",
    cpython_3_14: "3.14",
    cpython_3_15: "3.15",
}

fn check_version(version: &str) {
    let python = python_of(version);
    let legacy = native(&fixture("outcomes"), &python);
    let interpreter = legacy.oracle.environment().unwrap().interpreter;
    assert!(interpreter.starts_with(&format!("CPython {version}.")), "{interpreter}");
    outcomes::MODULES.iter().fold(legacy, |legacy, module| legacy.check_rows(module));
    native(&fixture("shadowing"), &python).check_rows("uses_them");
    let guided = native(&fixture("guided"), &python).described("guided");
    guidance::check_instrumented_code_means_the_same(&guided);
    guidance::check_hints(&guided);
    describing::check_real_signatures(|root| native(root, &python));
    recording::check_suite(native(&fixture("suite/src"), &python));
}

#[test]
fn an_environment_and_its_editable_installs_run_only_in_the_sandbox() {
    let source = "import os, flat, mapped, installed
#> f => [1,2,3,false]
def f(): return [flat.N, mapped.N, installed.N, os.path.exists(flat.__file__[:-7] + '.env')]";
    let files = [("app/m.py", source), ("flat/flat.py", "N = 1"), ("flat/.env", "KEY=1")];
    let folder = Folder::with(&[&files[..], &[("other/mapped/__init__.py", "N = 2")]].concat());
    let (top, venv) = (&folder.path, folder.path.join("flat/.venv"));
    run(default_python().path(), &["-m", "venv", "--without-pip", venv.as_str()]);
    let site = venv.join("lib").read_dir_utf8().unwrap().next().unwrap().unwrap();
    let finder = format!(
        "import sys\nMAPPING = {{'mapped': '{top}/other/mapped'}}\nsys.path.append('{top}/other')"
    );
    let marker = format!("import os; os.access('{top}', os.W_OK) and open('{top}/ran', 'w')");
    for (name, text) in [
        ("installed.py", "N = 3"),
        ("installed-1.5.dist-info/RECORD", "installed.py,,"),
        ("unused-2.dist-info/RECORD", "unused.py,,"),
        ("__editable___mapped_finder.py", &finder),
        ("editable.pth", &format!("{top}/flat\nimport __editable___mapped_finder\n{marker}")),
    ] {
        let path = site.path().join("site-packages").join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let legacy = native(&top.join("app"), &python_in(&venv)).check_rows("m");
    let packages = legacy.oracle.environment().unwrap().packages;
    assert_eq!(Vec::from_iter(packages), [("installed".into(), "1.5".into())]);
    assert!(!top.join("ran").exists());
}

#[test]
fn a_python_that_is_not_there_is_named() {
    let error = find_interpreter(Some("no/such/python".into()), &fixture("")).unwrap_err();
    assert!(error.to_string().starts_with("cannot use the Python `no/such/python`"), "{error}");
}

const WITH_PACKAGES: &str = r#"
import attrs, datetime, pydantic
class Order(pydantic.BaseModel):
    count: int
    notes: list[str] = pydantic.Field(default_factory=list)
@attrs.define
class Box:
    side: float
    tags: list[str] = attrs.Factory(list)
#> pack {"order": {"$new": {"class": "m.Order", "args": {"count": 2}}}} => [{"$object":{"class":"m.Order","fields":{"count":2,"notes":[]}}},{"$object":{"class":"m.Box","fields":{"side":2,"tags":[]}}}]
#~ pack {"order": {"$new": {"class": "m.Order", "args": {"count": "many"}}}} => outside
def pack(order: Order): return [order, Box(order.count)]
#> accepts_now => true
def accepts_now():
    now = datetime.datetime.now()
    return pydantic.TypeAdapter(datetime.datetime).validate_python(now, strict=True) == now
"#;

#[test]
#[ignore = "installs packages with uv"]
fn packages_and_compiled_extensions_come_from_a_uv_environment() {
    let folder = Folder::with(&[("app/m.py", WITH_PACKAGES)]);
    let venv = folder.path.join(".venv");
    run("uv", &["venv", "--python", default_python().path().as_str(), venv.as_str()]);
    let packages = ["attrs", "pydantic>=2", "pytest", "jellyfish==1.1.3"];
    run("uv", &[&["pip", "install", "--python", venv.as_str()], &packages[..]].concat());
    let python = python_in(&venv);

    let legacy = native(&folder.path.join("app"), &python).check_rows("m");
    let shown = |name: &str| describing::shown(&legacy.api.functions[name]);
    assert_eq!(shown("m.Order.__init__"), "(count: int, notes: list[str] = []) -> Any");
    assert_eq!(shown("m.Box.__init__"), "(side: float, tags: list[str] = []) -> Any");
    assert!(legacy.oracle.environment().unwrap().packages.contains_key("pydantic-core"));
    recording::check_suite(native(&fixture("suite/src"), &python));
    recording::check_command(native(&fixture("suite/src"), &python));

    let folder = Folder::with(&[("m.py", "def soundex(s): ...")]);
    let legacy = Legacy::new(&folder.path, python, &backend(Backend::Native), |settings| {
        settings.extensions.insert("m".into(), "jellyfish._rustyfish".into());
    });
    let legacy = legacy.described("m");
    let port = Extension::new(&legacy.oracle, &legacy.api).unwrap();
    let answers = |input| extensions::answers(&legacy, &port, "m", input);
    assert_eq!(answers(r#"soundex {"s": "Robert"}"#), r#"{"returned":"R163"}"#);
    assert!(answers(r#"soundex {"s": 1}"#).starts_with(r#"{"inexpressible":{"param":"s""#));
}

#[test]
#[ignore = "needs a Docker daemon"]
fn docker_contains_runaways_and_gives_the_same_vectors() {
    let capture = |legacy: Legacy| {
        let legacy = legacy.described("unstable");
        let input = legacy.input("unstable", r#"sizes {"text": "abcdefgh"}"#);
        let mut session = legacy.oracle.session().unwrap();
        session.capture(&legacy.api, &[SourcedInput { origin: Origin::Witness, input }]).unwrap()
    };
    let docker = outcomes::check_runaways(Backend::Docker).check_rows("effects");
    assert_eq!(capture(docker), capture(Legacy::at(&fixture("outcomes"))));
}

/// Removes the image when the test ends.
struct Image(String);

impl Drop for Image {
    fn drop(&mut self) {
        let _ = Command::new("docker").args(["rmi", "--force", &self.0]).output();
    }
}

#[test]
#[ignore = "needs a Docker daemon and its client"]
fn the_python_of_an_image_is_used_with_its_packages() {
    let source = "import only_here\n#~ f => 7\ndef f(): return only_here.N";
    let folder = Folder::with(&[("app/m.py", source)]);
    let archive = folder.path.join("image.tar");
    run(default_python().path(), &["-S", fixture("image.py").as_str(), archive.as_str()]);
    let image = Image(format!("pyrity-oracle-test:{}", std::process::id()));
    run("docker", &["import", archive.as_str(), &image.0]);
    let sandbox =
        pyrity_sandbox::Settings { image: Some(image.0.clone()), ..backend(Backend::Docker) };
    let python = Interpreter::in_image(Some(&Utf8PathBuf::from("/opt/python/bin/python3")));
    Legacy::new(&folder.path.join("app"), python, &sandbox, |_| {}).check_rows("m");
}
