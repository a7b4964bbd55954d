//! The config as the verdict takes it, with the calls in it parsed.

use anyhow::Result;
use pyrity_corpora::{Api, Input};
use pyrity_planner::parse_arguments;
use pyrity_verdict::{Rules, Waiver};

use super::Source;
use crate::config::{WaiverTable, no_match};

pub fn rules(source: &Source, api: &Api) -> Result<Rules> {
    let waivers = source.project.config.waiver.iter();
    Ok(Rules {
        waivers: waivers.map(|table| waiver(source, api, table)).collect::<Result<_>>()?,
        critical: critical(source, api)?,
        ..source.analysis.resolved.rules()
    })
}

fn waiver(source: &Source, api: &Api, table: &WaiverTable) -> Result<Waiver> {
    let WaiverTable { name, reason, expires, call, when, diverged, leniency } = table.clone();
    let parse = |call: &String| {
        let refuse = |message: String| source.project.text.error(&["waiver", call], message);
        if !api.functions.contains_key(&name) {
            let cause = no_match(&name, "function", api.functions.keys());
            return Err(refuse(format!("a waiver with a `call` names a function, but {cause}")));
        }
        let parsed = parse_arguments(api, &name, call);
        parsed.map(|call| call.args).map_err(|error| refuse(error.to_string()))
    };
    let args = call.as_ref().map(parse).transpose()?;
    Ok(Waiver { name, reason, expires, call, args, when, diverged, leniency })
}

fn critical(source: &Source, api: &Api) -> Result<Vec<Input>> {
    let manifest = &source.analysis.manifest;
    let ids: Vec<_> = manifest.critical.values().flatten().collect();
    let given = manifest.inputs.values().flatten().filter(|found| !found.origin.is_generated());
    let mut inputs: Vec<Input> = given
        .filter(|found| !ids.is_empty() && ids.contains(&&found.input.id()))
        .map(|found| {
            if api.program_of(found.input.entry()).is_some() {
                api.with_final_reads(found.input.clone())
            } else {
                found.input.clone()
            }
        })
        .collect();
    for (name, table) in &source.analysis.resolved.functions {
        // The manifest knows nothing of a retired module.
        if !manifest.critical.contains_key(name) && api.functions.contains_key(name) {
            for text in &table.critical {
                if api.program_of(name).is_some() {
                    inputs.push(pyrity_planner::parse_runs(api, name, text)?);
                    continue;
                }
                let call = parse_arguments(api, name, text).map(Input::from);
                inputs.push(call.or_else(|_| pyrity_planner::parse_input(api, text))?);
            }
        }
    }
    Ok(inputs)
}
