//! `pyrity mcp`: the porting loop as tools for a coding agent.
//!
//! Each tool runs a command in a process of its own. So it says what the command line says, takes
//! the same locks, can be cancelled, and cannot take the server down with it.

mod answer;
mod child;
mod tools;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context as _, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::answer::Answer;
use self::tools::{Call, TOOLS};
use crate::cli::{Context, Exit};

const INSTRUCTIONS: &str = "\
pyrity shows whether a Rust port behaves like the Python that it replaces. To port a module: \
`status` says which is next, and `brief` gives its signatures, traps and examples. Write the Rust \
with your own tools, then call `check` with `only` set to what you wrote. `show` lists a finding's \
vectors, and `try` asks both sides about one call. End with `check` of everything: only that is a \
verdict on the port. Mend the Rust, not the config: a waiver or a narrower domain is for a person \
to decide, and each is reported.";

/// Serve plan, status, brief, check, show, try and suggest to a coding agent, over MCP on stdio
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity mcp --config /path/to/pyrity.toml")]
pub struct Args {}

struct Server {
    /// The options that every command gets.
    globals: Vec<String>,
    /// Each tool's latest answer with its words, so that a later page does not run it again.
    latest: Mutex<BTreeMap<&'static str, (Vec<String>, Answer)>>,
}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let given = &context.globals;
    let globals = [
        given.config.as_ref().map(|file| format!("--config={file}")),
        given.sandbox.map(|sandbox| format!("--sandbox={sandbox:?}").to_lowercase()),
        given.jobs.map(|jobs| format!("--jobs={jobs}")),
    ];
    let server =
        Server { globals: globals.into_iter().flatten().collect(), latest: Mutex::default() };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => _ = service.waiting().await?,
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(error) => return Err(error).context("stdin does not come from an MCP client"),
        }
        Ok(Exit::Passed)
    });
    // Waiting for the thread that reads stdin could take for ever.
    runtime.shutdown_background();
    served
}

impl Server {
    async fn answer(
        &self,
        tool: &'static str,
        Call { words, page }: Call,
        request: &RequestContext<RoleServer>,
    ) -> Result<CallToolResult> {
        let kept = self.latest().get(tool).filter(|(then, _)| page > 1 && *then == words).cloned();
        let answer = match kept {
            Some((_, answer)) => answer,
            None => child::run(&[&self.globals[..], &words].concat(), request).await?,
        };
        self.latest().insert(tool, (words, answer.clone()));
        let content = vec![ContentBlock::text(answer.page(page, tool)?)];
        Ok(match answer.is_error {
            true => CallToolResult::error(content),
            false => CallToolResult::success(content),
        })
    }

    fn latest(&self) -> MutexGuard<'_, BTreeMap<&'static str, (Vec<String>, Answer)>> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pyrity", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(TOOLS.iter().map(tools::Tool::listed).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == call.name) else {
            let names = TOOLS.map(|tool| tool.name).join(", ");
            let message = format!("there is no tool {:?}; there are {names}", call.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let answered = match tool.call(call.arguments.unwrap_or_default()) {
            Ok(call) => self.answer(tool.name, call, &request).await,
            Err(error) => Err(error),
        };
        let failed = |error: anyhow::Error| {
            let text = pyrity_report::plain(&format!("error: {error:#}"));
            CallToolResult::error(vec![ContentBlock::text(text)])
        };
        Ok(answered.unwrap_or_else(failed).into())
    }
}
