//! Every format, rendered from verdicts that the real judge gave.

mod audit;
mod browser;
mod case;
mod folder;
mod formats;
mod honesty;
mod page;
