//! The interpreter behind a shim of pyenv, asdf or mise.
//!
//! A shim chooses by the files of the folder that it is run in, and some of those can name programs.
//! So the project's choice is read here, and a shim is run only away from the project.

use std::process::{Command, Stdio};
use std::{env, fs};

use camino::{Utf8Path, Utf8PathBuf};

use crate::interpreter::entries;

struct Manager {
    /// The folder of its interpreters, beside `shims`.
    installs: &'static str,
    variables: &'static [&'static str],
    /// The files in which a project names its version, by precedence.
    files: &'static [&'static str],
    /// The file of its default version, beside `shims`.
    default: Option<&'static str>,
}

const MANAGERS: [Manager; 2] = [
    Manager {
        installs: "versions",
        variables: &["PYENV_VERSION"],
        files: &[".python-version"],
        default: Some("version"),
    },
    // asdf and mise have the same layout.
    Manager {
        installs: "installs/python",
        variables: &["MISE_PYTHON_VERSION", "ASDF_PYTHON_VERSION"],
        files: &[
            "mise.local.toml",
            ".mise.local.toml",
            "mise.toml",
            ".mise.toml",
            ".mise/config.toml",
            ".config/mise.toml",
            ".tool-versions",
            ".python-version",
        ],
        default: None,
    },
];

/// What the shim would run in the folder `near`.
pub(crate) fn resolve(shim: &Utf8Path, near: &Utf8Path) -> Result<Utf8PathBuf, String> {
    let home = shim.ancestors().nth(2).unwrap_or(shim);
    let Some(manager) = MANAGERS.iter().find(|it| home.join(it.installs).is_dir()) else {
        return ask(shim);
    };
    let Some((origin, versions)) = manager.choice(home, near) else { return ask(shim) };
    let installed = entries(&home.join(manager.installs));
    let executable = |version: &String| {
        let path = newest(&installed, version)?.join("bin").join(shim.file_name()?);
        path.exists().then_some(path)
    };
    match versions.iter().find_map(executable) {
        Some(path) => Ok(path),
        None if versions.iter().any(|version| version == "system") => system(shim),
        // asdf and mise read that file only where they are set to.
        None if manager.default.is_none() && origin.ends_with(".python-version") => ask(shim),
        None => Err(format!(
            "{origin} asks for Python {}, and {} has no such version",
            versions.join(" or "),
            home.join(manager.installs)
        )),
    }
}

impl Manager {
    /// The variable or file that chooses, and the versions that it names.
    fn choice(&self, home: &Utf8Path, near: &Utf8Path) -> Option<(String, Vec<String>)> {
        let variables = self
            .variables
            .iter()
            .filter_map(|&name| Some((name.into(), words(&env::var(name).ok()?))));
        let files = near.ancestors().flat_map(|dir| self.files.iter().map(|name| dir.join(name)));
        let files = files.chain(self.default.map(|name| home.join(name)));
        let files = files.filter_map(|file| Some((file.to_string(), versions_in(&file)?)));
        variables.chain(files).find(|(_, versions)| !versions.is_empty())
    }
}

fn words(text: &str) -> Vec<String> {
    let lines = text.lines().filter_map(|line| line.split('#').next());
    let words = lines.flat_map(|line| line.split([':', ' ', '\t']));
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

fn versions_in(file: &Utf8Path) -> Option<Vec<String>> {
    let text = fs::read_to_string(file).ok()?;
    if file.extension() == Some("toml") {
        let config: toml::Table = text.parse().ok()?;
        let python = config.get("tools")?.get("python")?;
        let version = |it: &toml::Value| Some(it.get("version").unwrap_or(it).as_str()?.to_owned());
        let listed = python.as_array().map_or(std::slice::from_ref(python), Vec::as_slice);
        Some(listed.iter().filter_map(version).collect())
    } else if file.ends_with(".tool-versions") {
        let mut lines = text.lines().map(words);
        Some(lines.find(|words| words.first().is_some_and(|tool| tool == "python"))?.split_off(1))
    } else {
        Some(words(&text))
    }
}

/// The installation of exactly this version, or else the newest whose number starts with it.
fn newest<'a>(installed: &'a [Utf8PathBuf], version: &str) -> Option<&'a Utf8PathBuf> {
    let rest = |folder: &Utf8PathBuf| match folder.file_name()?.strip_prefix(version)? {
        "" => Some(vec![u32::MAX]),
        rest => rest.strip_prefix('.')?.split('.').map(|number| number.parse().ok()).collect(),
    };
    Some(installed.iter().filter_map(|folder| Some((rest(folder)?, folder))).max()?.1)
}

/// The next program of the shim's name on `PATH`.
fn system(shim: &Utf8Path) -> Result<Utf8PathBuf, String> {
    let found = which::which_all(shim.file_name().unwrap_or_default()).into_iter().flatten();
    let mut paths = found.filter_map(|path| Utf8PathBuf::try_from(path).ok());
    let other = paths.find(|path| !path.parent().is_some_and(|folder| folder.ends_with("shims")));
    other.ok_or_else(|| "the version `system` is chosen, and PATH has only shims".into())
}

/// Away from the project, and with `-I -S`, neither its files nor a `.pth` file can take part.
fn ask(shim: &Utf8Path) -> Result<Utf8PathBuf, String> {
    let output = Command::new(shim)
        .args(["-I", "-S", "-c", "import sys; print(sys.executable)"])
        .current_dir("/")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| error.to_string())?;
    if output.status.success() {
        Ok(String::from_utf8_lossy(&output.stdout).trim_end().into())
    } else {
        let said = String::from_utf8_lossy(&output.stderr);
        Err(format!("its shim says: {}", said.lines().next().unwrap_or("nothing")))
    }
}
