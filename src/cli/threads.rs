//! The one pool of threads that files, parts, faces and tiles share.

use std::num::NonZeroU16;

use anyhow::{Context, Result};
use rayon::{ThreadBuilder, ThreadPoolBuilder};

/// Deep enough for the recursion of readers, and for tasks that a waiting thread takes on.
const STACK_BYTES: usize = 8 << 20;

/// Makes this thread the first worker of the pool, so that it starts on the work without waiting for the others.
pub fn start(jobs: Option<NonZeroU16>) -> Result<()> {
    let mut waiting = Vec::new();
    let pool = ThreadPoolBuilder::new()
        .num_threads(jobs.map_or(0, |jobs| jobs.get().into()))
        .use_current_thread()
        .spawn_handler(|worker| {
            waiting.push(worker);
            Ok(())
        })
        .build()
        .context("cannot start threads")?;
    std::mem::forget(pool);
    spawn_chain(waiting);
    Ok(())
}

/// Each worker starts the next, so a small job pays for one thread at most. Where the system refuses a thread, the
/// others do its share.
fn spawn_chain(mut waiting: Vec<ThreadBuilder>) {
    let Some(worker) = waiting.pop() else { return };
    let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        spawn_chain(waiting);
        worker.run();
    });
}
