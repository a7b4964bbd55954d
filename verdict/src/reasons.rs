//! All that reports say of each reason why something was not compared.

use pyrity_corpora::Reason;

#[derive(Debug, Clone, Copy)]
pub struct ReasonText {
    /// A few words, to stand beside a module.
    pub gist: &'static str,
    /// A heading, for a reader who knows neither language.
    pub title: &'static str,
    /// What could go wrong unseen.
    pub risk: &'static str,
    pub remedy: &'static str,
}

impl ReasonText {
    pub fn of(reason: Reason) -> Self {
        match reason {
            Reason::Unbound => Self {
                gist: "no Rust counterpart",
                title: "No Rust counterpart was found",
                risk: "Whatever calls this still needs the Python.",
                remedy: "Port it, name its counterpart with `rust`, or waive it.",
            },
            Reason::Signature => Self {
                gist: "parameters that do not fit",
                title: "The Rust takes other parameters",
                risk: "The Rust function was never called, so it may do anything.",
                remedy: "Change the Rust's parameters, or adapt them with a closure in `rust`.",
            },
            Reason::Build => Self {
                gist: "does not compile or start",
                title: "The Rust does not compile, or does not start",
                risk: "The Rust code was never run, so it may do anything.",
                remedy: "Mend what the compiler or the server's log reports.",
            },
            Reason::Unsupported => Self {
                gist: "beyond what pyrity can call",
                title: "pyrity cannot call the Rust, which may well be right",
                risk: "The Rust function was never called, so it may do anything.",
                remedy: "Write the call as a closure in `rust`, or do as the detail says.",
            },
            Reason::Stub => Self {
                gist: "not ported yet",
                title: "The Rust is still a placeholder",
                risk: "The port panics when this is called.",
                remedy: "Port it; `pyrity brief MODULE` gives what you need.",
            },
            Reason::Narrowed => Self {
                gist: "inputs that the port cannot take",
                title: "The Python accepts inputs that the Rust cannot take",
                risk: "A caller that passes such a value works today and cannot use the port.",
                remedy: "Widen the Rust's parameters, or state the domain: `pyrity suggest` gives the lines.",
            },
            Reason::UnmappedError => Self {
                gist: "errors that are not mapped",
                title: "Both fail, and nothing says that the failures mean the same",
                risk: "Both sides fail, but a caller that handles this error may not recognise the port's.",
                remedy: "Map the exception under [errors]: `pyrity suggest` gives the lines.",
            },
            Reason::Unobserved => Self {
                gist: "results that cannot be compared",
                title: "Part of the result could not be compared",
                risk: "Part of the result may be wrong or missing without any vector showing it.",
                remedy: "Give the Rust a public field or getter of that name, or choose what to compare with `observe`.",
            },
            Reason::Effects => Self {
                gist: "calls with effects",
                title: "A call reaches beyond what can be compared",
                risk: "The port may write, send or change something else than the Python, or nothing.",
                remedy: "Test the effect in another way, then compare the rest with `effects = \"ignore\"`.",
            },
            Reason::Environment => Self {
                gist: "the Python could not be run",
                title: "The Python could not be run",
                risk: "What the Python does here is unknown, so the port has nothing to be held to.",
                remedy: "Mend the cause; `pyrity doctor` checks the interpreter and the sandbox.",
            },
            Reason::NoInputs => Self {
                gist: "no inputs",
                title: "No input was found to try",
                risk: "No call was compared, so the port may do anything.",
                remedy: "Give it `inputs` or `types`, or give `[world]` the file, or the variable with its usual value.",
            },
            Reason::OnlyErrors => Self {
                gist: "only inputs that raise",
                title: "The Python refused every input that was tried",
                risk: "Only failures were compared: a port that always fails would look the same.",
                remedy: "Give it `inputs`, `runs` or `requests` on which it succeeds.",
            },
        }
    }
}
