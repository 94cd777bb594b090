//! The one pool of threads that the command line's files, parts, faces and tiles share.

use std::num::NonZeroU16;
use std::sync::Mutex;

use rayon::{ThreadBuilder, ThreadPoolBuildError, ThreadPoolBuilder};

/// Deep enough for the recursion of readers, and for tasks that a waiting thread takes on.
const STACK_BYTES: usize = 8 << 20;

/// The workers that have no thread yet.
static WAITING: Mutex<Vec<ThreadBuilder>> = Mutex::new(Vec::new());

/// Makes this thread the first worker of a pool. It does all the work until [`wake`] is called.
pub fn open(jobs: Option<NonZeroU16>) -> Result<(), ThreadPoolBuildError> {
    let hold = |worker| {
        WAITING.lock().expect("no panic under the lock").push(worker);
        Ok(())
    };
    let builder = ThreadPoolBuilder::new().num_threads(jobs.map_or(0, |jobs| jobs.get().into()));
    builder.use_current_thread().spawn_handler(hold).build().map(std::mem::forget)
}

/// Starts the other workers. Each starts the next, so a short job pays for one thread at most. Where the system refuses
/// a thread, the others do its share.
pub fn wake() {
    let Some(worker) = WAITING.lock().expect("no panic under the lock").pop() else { return };
    let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        wake();
        worker.run();
    });
}
