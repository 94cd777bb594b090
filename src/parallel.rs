//! Sharing work among threads where that pays.

use rayon::prelude::*;

/// Waking another thread costs some tens of microseconds.
const WORTH_SHARING: f64 = 150.0;
/// Items differ a lot in cost, so no thread takes more than this much at a time.
const SHARE: f64 = 100.0;

/// The results for `0..count`, in order. `microseconds` is a guess at the time for all of them on one thread.
pub fn map_range<T: Send>(count: usize, microseconds: f64, item: impl Fn(usize) -> T + Sync + Send) -> Vec<T> {
    if count < 2 || microseconds < WORTH_SHARING {
        return (0..count).map(item).collect();
    }
    let longest = (count as f64 * SHARE / microseconds) as usize + 1;
    (0..count).into_par_iter().with_max_len(longest).map(item).collect()
}
