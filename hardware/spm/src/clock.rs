//! The one source of time, so that tests can run hours in milliseconds.

pub use jiff::Timestamp;

use crate::Seconds;

#[async_trait::async_trait]
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;

    async fn sleep(&self, time: Seconds);
}
