//! Retries with exponential backoff, for failures that may pass.

use std::{
    future::Future,
    sync::{atomic::Ordering, Mutex},
    time::Duration,
};

use tokio::time::{sleep, timeout_at, Instant};
use tonic::Code;

use crate::{connection::locked, Client, Error, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// Long enough to get past a replica that has just stopped, and short enough to report a wrong address soon.
const FIRST_CONTACT: Duration = Duration::from_secs(2);
pub(crate) const AVOID_FOR: Duration = Duration::from_secs(60);

/// The memory of a fast path's failure, after which it is left alone for a while.
#[derive(Default)]
pub(crate) struct Avoidance(Mutex<Option<Instant>>);

impl Avoidance {
    pub(crate) fn begin(&self) {
        *locked(&self.0) = Some(Instant::now());
    }

    pub(crate) fn is_active(&self) -> bool {
        locked(&self.0).is_some_and(|since| since.elapsed() < AVOID_FOR)
    }
}

/// The deadline, request id and count of device faults that the RPCs of one attempt share.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    pub(crate) deadline: Option<Instant>,
    pub(crate) request_id: u64,
    pub(crate) device_faults: u32,
}

impl Attempt {
    /// Returns a copy with a fresh deadline for cleaning up, which the operation's own deadline must not stop.
    pub(crate) fn for_cleanup(self) -> Self {
        Self { deadline: Some(Instant::now() + Duration::from_secs(5)), ..self }
    }
}

impl Client {
    /// Runs `work` until it succeeds or a retry cannot help. Each attempt sends its own data, so only the loss of
    /// one of `handles` is final.
    pub(crate) async fn with_retries<T, F>(&self, handles: &[&str], work: impl Fn(Attempt) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let began = Instant::now();
        let deadline = self.timeout.and_then(|timeout| began.checked_add(timeout));
        let mut attempt = Attempt { deadline, request_id: fastrand::u64(..), device_faults: 0 };
        let (mut paused, mut pause) = (Duration::ZERO, FIRST_PAUSE);
        loop {
            let outcome = match deadline {
                Some(deadline) => timeout_at(deadline, work(attempt)).await.unwrap_or_else(|_| Err(too_late())),
                None => work(attempt).await,
            };
            let Err(error) = outcome else { return outcome };
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(too_late());
            }
            let faults = attempt.device_faults + u32::from(error.reason == "DEVICE_FAULT");
            let reported = error.metadata.get("device_faults").and_then(|count| count.parse().ok());
            attempt.device_faults = faults.max(reported.unwrap_or(0));
            // Callers that were refused together must not come back together.
            let wait = pause.max(error.retry_after.unwrap_or_default()).mul_f64(1.0 + fastrand::f64() / 2.0);
            let is_in_time = paused + wait <= self.retry_for && deadline.is_none_or(|at| Instant::now() + wait < at);
            if !is_in_time || faults > 1 || !self.is_transient(&error, handles, began.elapsed() + wait) {
                return Err(error);
            }
            sleep(wait).await;
            (paused, pause) = (paused + wait, LONGEST_PAUSE.min(2 * pause));
        }
    }

    fn is_transient(&self, error: &Error, handles: &[&str], age_at_next_try: Duration) -> bool {
        error.retry_after.is_some()
            || (error.is_cut_off() && (self.has_answered.load(Ordering::Relaxed) || age_at_next_try < FIRST_CONTACT))
            || error.metadata.get("handle").is_some_and(|handle| !handles.contains(&handle.as_str()))
            || error.reason == "INCOMPLETE_DATA"
            // A range is sent twice only if it was cut off, and then the worker may have had it after all.
            || error.reason == "ALREADY_WRITTEN"
    }
}

fn too_late() -> Error {
    Error::new(Code::DeadlineExceeded, "", "the deadline passed before the work was done; allow more time")
}
