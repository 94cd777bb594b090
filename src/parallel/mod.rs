//! Sharing work among threads where that pays.

pub mod pool;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

/// Waking another thread costs some tens of microseconds.
const WORTH_SHARING: f64 = 150.0;
/// Starting one costs some hundreds.
const WORTH_STARTING: f64 = 600.0;
/// Items differ a lot in cost, so no thread takes more than this much at a time.
const SHARE: f64 = 100.0;

/// The results for `0..count`, in order. `microseconds` is a guess at the time for all of them on one thread.
pub fn map_range<T: Send>(count: usize, microseconds: f64, item: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    if count < 2 || microseconds < WORTH_SHARING {
        return (0..count).map(item).collect();
    }
    if microseconds >= WORTH_STARTING {
        pool::wake();
    }
    let longest = (count as f64 * SHARE / microseconds) as usize + 1;
    (0..count).into_par_iter().with_max_len(longest).map(item).collect()
}

/// Items of a few nanoseconds each that are worth a task of their own.
pub const CHUNK: usize = 16_384;

/// The results for `0..count`, in order, where each takes only a few nanoseconds.
#[inline]
pub fn map_many<T: Send>(count: usize, item: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    if count < 2 * CHUNK {
        (0..count).map(item).collect()
    } else {
        (0..count).into_par_iter().with_min_len(CHUNK / 4).map(item).collect()
    }
}

/// The first of many items that passes a quick test.
#[inline]
pub fn position<T: Sync>(items: &[T], test: impl Fn(&T) -> bool + Sync) -> Option<usize> {
    // Without an early exit, the loop over a chunk can use vector instructions.
    let has_one = |chunk: &[T]| chunk.iter().fold(false, |found, item| found | test(item));
    let start = if items.len() <= CHUNK { 0 } else { CHUNK * items.par_chunks(CHUNK).position_first(has_one)? };
    Some(start + items[start..].iter().position(&test)?)
}

/// Does numbered pieces of work on all threads, and has `join` take their results in order. Each is then freed while it
/// is in the cache, and its memory serves the next.
pub fn join_in_order<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync, mut join: impl FnMut(T) + Send) {
    let tell = |result| {
        join(result);
        Ok::<(), Infallible>(())
    };
    let Ok(()) = in_order(count, || (), |(), number| work(number), tell);
}

/// Does numbered pieces of work on all threads, and hands their results to `tell` in order until that fails.
///
/// Each thread has one piece in hand at most, which bounds the memory, and keeps one `scratch` for all of its pieces.
pub fn in_order<Scratch, T: Send, E: Send>(
    count: usize,
    scratch: impl Fn() -> Scratch + Sync,
    work: impl Fn(&mut Scratch, usize) -> T + Sync,
    tell: impl FnMut(T) -> Result<(), E> + Send,
) -> Result<(), E> {
    let next = AtomicUsize::new(0);
    let queue = Mutex::new((0, BTreeMap::new(), tell, Ok(())));
    let lane = || {
        let mut own = None;
        while let number = next.fetch_add(1, Ordering::Relaxed)
            && number < count
        {
            let result = work(own.get_or_insert_with(&scratch), number);
            let (told, waiting, tell, state) = &mut *queue.lock().expect("no panic under the lock");
            waiting.insert(number, result);
            while state.is_ok()
                && let Some(result) = waiting.remove(told)
            {
                *told += 1;
                *state = tell(result);
            }
            if state.is_err() {
                return;
            }
        }
    };
    rayon::in_place_scope(|scope| {
        (1..count.min(rayon::current_num_threads())).for_each(|_| scope.spawn(|_| lane()));
        lane();
    });
    queue.into_inner().expect("no panic under the lock").3
}
