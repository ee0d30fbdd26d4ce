//! Work on several items at once, while the next is being made.

use std::{
    collections::VecDeque,
    num::NonZeroUsize,
    panic::resume_unwind,
    thread::{self, ScopedJoinHandle},
};

/// Gives each item to `work` on a thread of its own, and returns the results in order, or the earliest item's error.
///
/// At most `window` items are worked on at once. The calling thread meanwhile makes one more, and then waits.
pub(crate) fn map<T: Send, U: Send, E: Send>(
    items: impl IntoIterator<Item = Result<T, E>>,
    window: NonZeroUsize,
    work: impl Fn(T) -> Result<U, E> + Sync,
) -> Result<Vec<U>, E> {
    let work = &work;
    thread::scope(|scope| {
        let (mut running, mut results) = (VecDeque::new(), Vec::new());
        for item in items {
            if running.len() == window.get() {
                results.extend(running.pop_front().map(finish).transpose()?);
            }
            // An item that could not be made waits its turn like the rest, since an earlier one may fail too.
            let is_last = item.is_err();
            running.push_back(scope.spawn(move || item.and_then(work)));
            if is_last {
                break;
            }
        }
        results.into_iter().map(Ok).chain(running.into_iter().map(finish)).collect()
    })
}

fn finish<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}
