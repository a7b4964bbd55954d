//! Drives headless Chromium over its debugging pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use camino::Utf8Path;
use serde_json::{Value, json};

/// Chromium wants the pipe on descriptors 3 and 4. Its own sandbox cannot start as root, and it resolves no name.
const START: &str = "exec chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
    --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' --remote-debugging-pipe --user-data-dir=\"$0\" \
    3<&0 4>&1 </dev/null >/dev/null 2>&1";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    /// What the browser said unasked.
    pub events: Vec<Value>,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn open(page: &Utf8Path) -> Self {
        let profile = tempfile::tempdir().unwrap();
        let mut shell = Command::new("sh");
        shell.args(["-c", START]).arg(profile.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = shell.spawn().unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { process, replies, session: None, events: Vec::new(), _profile: profile };
        let target = browser.send("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session = Some(browser.send("Target.attachToTarget", attach)["sessionId"].take());
        for domain in ["Page", "Network", "Runtime", "Log"] {
            browser.send(&format!("{domain}.enable"), json!({}));
        }
        browser.send("Page.navigate", json!({ "url": format!("file://{page}") }));
        browser.eval("new Promise((done) => document.readyState === 'complete' ? done() : addEventListener('load', () => done()))");
        browser
    }

    pub fn send(&mut self, method: &str, params: Value) -> Value {
        let mut message = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{message}\0")
            .expect("is chromium installed?");
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium ended; is it installed?");
            let mut reply: Value = serde_json::from_slice(&bytes).unwrap();
            if reply["id"] == 1 {
                assert!(reply["error"].is_null(), "{method}: {reply}");
                return reply["result"].take();
            }
            self.events.push(reply);
        }
    }

    pub fn eval(&mut self, script: &str) -> Value {
        let params = json!({ "expression": script, "returnByValue": true, "awaitPromise": true });
        let mut reply = self.send("Runtime.evaluate", params);
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply}");
        reply["result"]["value"].take()
    }

    /// How many of the elements that a selector matches can be seen.
    pub fn visible(&mut self, selector: &str) -> Value {
        self.eval(&format!("[...document.querySelectorAll({selector:?})].filter((one) => one.checkVisibility()).length"))
    }

    pub fn press(&mut self, key: &str) {
        let text = match key {
            "Enter" => "\r",
            _ if key.len() == 1 => key,
            _ => "",
        };
        self.send("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": key, "text": text }));
        self.send("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key }));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends, with its children, when the pipe closes.
        let _ = self.process.wait();
    }
}
