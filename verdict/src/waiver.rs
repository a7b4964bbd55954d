//! Waivers, and the vectors that they cover.

use jiff::civil::Date;
use pyrity_corpora::{Call, Fields, Outcome, Signature};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::difference::DifferenceKind;

/// A `[[waiver]]`, with its call parsed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Waiver {
    /// A module, a class or a function.
    pub name: String,
    pub reason: String,
    /// The last day on which it holds.
    #[schemars(with = "Option<String>")]
    pub expires: Option<Date>,
    /// The argument list of the one call that it covers, as written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// `call`, parsed. Reports leave it out.
    #[serde(skip)]
    pub args: Option<Fields>,
    /// Python that is true of the calls that it covers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<String>,
    /// Whether it covers every divergence.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diverged: bool,
    /// Whether it covers the leniencies of a program's parser that the port lacks, and nothing else.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub leniency: bool,
}

impl Waiver {
    /// Whether its name is the function's, or that of its class or module.
    pub fn names(&self, signature: &Signature) -> bool {
        self.name == signature.name
            || self.name == signature.module
            || signature.class.as_ref() == Some(&self.name)
    }

    /// Whether it picks single calls, and so leaves the function's other vectors alone.
    pub(crate) fn is_selective(&self) -> bool {
        self.call.is_some() || self.when.is_some() || self.leniency
    }

    /// Whether it covers a call with this kind of `divergence`, or else one that was not run or is quarantined.
    pub fn covers(
        &self,
        signature: &Signature,
        call: &Call,
        outcome: &Outcome,
        divergence: Option<DifferenceKind>,
    ) -> bool {
        let is_the_call =
            |args: &Fields| signature.with_defaults(args) == signature.with_defaults(&call.args);
        let is_leniency = divergence == Some(DifferenceKind::Leniency);
        // The row `todo` shares its name with the whole program, and excusing one is not excusing all.
        let is_whole = self.diverged
            && (is_leniency || !signature.is_of_a_program() || self.name == signature.name);
        let is_named = if is_leniency {
            self.name == signature.module
        } else {
            self.names(signature) && !self.leniency
        };
        is_named
            && (divergence.is_none() || is_whole || self.is_selective())
            && self.when.as_ref().is_none_or(|when| outcome.when.contains(when))
            && (self.call.is_none() || self.args.as_ref().is_some_and(is_the_call))
    }

    pub fn is_expired(&self, today: Date) -> bool {
        self.expires.is_some_and(|last| last < today)
    }

    /// What it covers, in a few words.
    pub fn extent(&self) -> String {
        match (&self.call, &self.when) {
            (Some(call), Some(when)) => format!("the call ({call}) when {when}"),
            (Some(call), None) => format!("the call ({call})"),
            (None, Some(when)) => format!("calls when {when}"),
            (None, None) if self.leniency => {
                "the leniencies of its parser that the port lacks".into()
            }
            (None, None) if self.diverged => "every vector that does not match".into(),
            (None, None) => "vectors that are not run or quarantined".into(),
        }
    }
}
