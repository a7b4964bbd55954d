//! Runs the future of an `async fn` on tokio, whose timers and tasks need it.

use std::future::Future;
use std::pin::Pin;

pub fn block_on(future: Pin<&mut dyn Future<Output = ()>>) {
    let runtime = crate::their_tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.expect("tokio starts").block_on(future);
}
