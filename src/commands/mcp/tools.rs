//! The tools, and the command line that each call stands for. No option that writes a waiver, an
//! approval or a setting can be reached from here.

use anyhow::{Context, Result, bail};
use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

pub struct Tool {
    pub name: &'static str,
    description: &'static str,
    /// Options that it always has.
    options: &'static [&'static str],
    params: &'static [Param],
}

struct Param {
    name: &'static str,
    form: Form,
    description: &'static str,
}

#[derive(PartialEq)]
enum Form {
    Required,
    Optional,
    /// `--name=VALUE`, for each of a list.
    Repeated,
}

pub struct Call {
    pub words: Vec<String>,
    /// From 1.
    pub page: usize,
}

pub const TOOLS: [Tool; 7] = [
    Tool {
        name: "plan",
        description: "The migration plan: which modules to port, in what order, to which files, and \
                      the risks. It only reads the source.",
        options: &[],
        params: &[Param {
            name: "path",
            form: Form::Optional,
            description: "A folder, a package or one file; by default the project",
        }],
    },
    Tool {
        name: "status",
        description: "How far each step of the plan has come, and what can start next.",
        options: &[],
        params: &[],
    },
    Tool {
        name: "brief",
        description: "All that it takes to port one module: Rust signatures, where Python and Rust \
                      differ in its code, and examples. It is richer after the first `check`.",
        options: &[],
        params: &[Param {
            name: "module",
            form: Form::Required,
            description: "A module's dotted name; or a program, a subcommand or a route",
        }],
    },
    Tool {
        name: "check",
        description: "Builds the port, runs it and the Python on the same inputs, and gives the \
                      first findings, what changed since the last run, and the verdict. The first \
                      run may take minutes. With `only` it is quick, and no verdict on the whole.",
        options: &["--short"],
        params: &[
            Param {
                name: "only",
                form: Form::Repeated,
                description: "Modules, classes, functions, programs or routes, by dotted name or glob",
            },
            Param {
                name: "python",
                form: Form::Optional,
                description: "Where there is no pyrity.toml yet: the Python's folder or file",
            },
            Param {
                name: "rust",
                form: Form::Optional,
                description: "With `python`: the folder of the crate, which may still be empty of code",
            },
        ],
    },
    Tool {
        name: "show",
        description: "Every vector of a finding with what both sides give now, and a test to paste. \
                      For a name, all its findings and what was not compared.",
        options: &[],
        params: &[Param {
            name: "finding",
            form: Form::Required,
            description: "An id that `check` printed, or the name of a function, class or module",
        }],
    },
    Tool {
        name: "try",
        description: "Makes one call on both sides, and stores nothing. It also tells what the \
                      Python does before there is a port of it.",
        options: &[],
        params: &[Param {
            name: "call",
            form: Form::Required,
            description: "Such as `billing.fees.total([1], rate=0.5)`, `o = Account('ada'); \
                          o.balance`, `todo add milk` or `shop GET /orders/1`",
        }],
    },
    Tool {
        name: "suggest",
        description: "Config lines that would settle what the last `check` could not compare. They \
                      narrow the claim, so they are for a person to accept; nothing is written.",
        options: &[],
        params: &[],
    },
];

impl Tool {
    pub fn listed(&self) -> rmcp::model::Tool {
        let property = |param: &Param| {
            let mut schema = match param.form {
                Form::Repeated => json!({ "type": "array", "items": { "type": "string" } }),
                _ => json!({ "type": "string" }),
            };
            schema["description"] = param.description.into();
            (param.name.to_owned(), schema)
        };
        let mut properties: JsonObject = self.params.iter().map(property).collect();
        let page = "Which page of a long answer; by default the first";
        properties
            .insert("page".into(), json!({ "type": "integer", "minimum": 1, "description": page }));
        let required = self.params.iter().filter(|param| param.form == Form::Required);
        let schema = JsonObject::from_iter([
            ("type".into(), "object".into()),
            ("properties".into(), properties.into()),
            ("required".into(), required.map(|param| param.name).collect()),
            ("additionalProperties".into(), false.into()),
        ]);
        let hints = ToolAnnotations::new().read_only(self.name != "check").destructive(false);
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(hints)
    }

    /// No value can be taken for an option: each follows an `=`, or else the `--`.
    pub fn call(&self, mut arguments: JsonObject) -> Result<Call> {
        arguments.retain(|_, value| !value.is_null());
        let page = arguments.remove("page").map_or(Some(1), |page| page.as_u64());
        let page = page.filter(|page| *page > 0).context("`page` is a whole number from 1")?;
        let mut words =
            Vec::from_iter([self.name].iter().chain(self.options).map(|it| it.to_string()));
        let mut positional = vec!["--".to_owned()];
        for Param { name, form, .. } in self.params {
            let text = |value: Value| match value {
                Value::String(text) => Ok(text),
                other => bail!("`{name}` takes text, not {other}"),
            };
            match (form, arguments.remove(*name)) {
                (Form::Required, None) => bail!("`{}` needs the argument `{name}`", self.name),
                (_, None) => {}
                (Form::Repeated, Some(Value::Array(values))) => {
                    for value in values {
                        words.push(format!("--{name}={}", text(value)?));
                    }
                }
                (Form::Repeated, Some(value)) => words.push(format!("--{name}={}", text(value)?)),
                (_, Some(value)) => positional.push(text(value)?),
            }
        }
        if let Some(unknown) = arguments.keys().next() {
            let known = Vec::from_iter(self.params.iter().map(|param| param.name).chain(["page"]));
            bail!("`{}` has no argument `{unknown}`; it takes {}", self.name, known.join(", "));
        }
        Ok(Call { words: [words, positional].concat(), page: page.try_into()? })
    }
}
