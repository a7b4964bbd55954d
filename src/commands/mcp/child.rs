//! Runs one command for a tool, and passes its progress on to the client.

use std::io::{BufRead, BufReader, Read, Seek};
use std::process::{Child, Command, Stdio};
use std::thread;

use anyhow::{Context, Result};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;

use super::answer::Answer;
use crate::cli::Exit;

/// A command that is ended if nobody waits for its end.
struct Running(Child);

pub async fn run(words: &[String], request: &RequestContext<RoleServer>) -> Result<Answer> {
    let mut stdout = tempfile::tempfile()?;
    let mut command = Command::new(std::env::current_exe()?);
    command.args(words).env("NO_COLOR", "1").env_remove("CLICOLOR_FORCE");
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(Stdio::piped());
    let mut child = Running(command.spawn().context("cannot start pyrity")?);
    let stderr = BufReader::new(child.0.stderr.take().context("pyrity has no stderr")?);
    let (sender, mut lines) = tokio::sync::mpsc::unbounded_channel();
    thread::spawn(move || stderr.lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));

    let (mut text, mut steps) = (String::new(), 0.0);
    while let Some(line) =
        request.ct.run_until_cancelled(lines.recv()).await.context("cancelled")?
    {
        match (progress_in(&line), request.meta.get_progress_token()) {
            (Some(message), Some(token)) => {
                steps += 1.0;
                let progress = ProgressNotificationParam::new(token, steps).with_message(message);
                // A client that has gone cancels the request too.
                let _ = request.peer.notify_progress(progress).await;
            }
            (Some(_), None) => {}
            (None, _) => text.extend([&line, "\n"]),
        }
    }
    let status = child.0.wait()?;
    if !text.is_empty() {
        text.push('\n');
    }
    stdout.rewind().and(stdout.read_to_string(&mut text))?;
    let results = [Exit::Passed, Exit::Diverged, Exit::Failed].map(|exit| Some(exit as i32));
    let is_error = !results.contains(&status.code());
    if is_error && status.code() != Some(Exit::NoVerdict as i32) {
        text += &format!("error: pyrity ended with {status}");
    }
    Ok(Answer { text, is_error })
}

/// The `Building` of `[   0.3 s] Building`.
fn progress_in(line: &str) -> Option<&str> {
    let (seconds, message) = line.strip_prefix('[')?.split_once(" s] ")?;
    seconds.trim().parse::<f64>().is_ok().then_some(message)
}

impl Drop for Running {
    fn drop(&mut self) {
        // Its workers end with it, and the corpus stays whole.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
