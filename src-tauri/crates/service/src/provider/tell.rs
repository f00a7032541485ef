//! A message to the run in progress.

use agent::Fate;
use api::{Error, ModeChoice, ProviderResponse, Response};
use safety::Order;

use crate::Core;
use crate::errors::{failed, usage};
use crate::runs::check_message;

impl Core {
    pub(super) async fn tell(&self, text: &str, mode: ModeChoice) -> Result<Response, Error> {
        check_message(text)?;
        if let Some(order) = order_in(text) {
            return self.obey(order, text).await;
        }
        let fate = self.inbox.post(self.journal(), text, mode).map_err(failed)?;
        let fate = fate.ok_or_else(|| usage("No run is in progress, so this was not sent."))?;
        match fate.await.unwrap_or(Fate::Returned) {
            Fate::Taken => Ok(Response::Done),
            Fate::Next { text, mode } => {
                Ok(Response::Provider(ProviderResponse::SayNext { text, mode }))
            }
            Fate::Returned => Err(failed(
                "The run did not end as planned, so this was not acted on. Send it again if it \
                 still holds.",
            )),
        }
    }

    async fn obey(&self, order: Order, text: &str) -> Result<Response, Error> {
        let halt = || self.controls.raise(if order >= Order::Stop { order } else { Order::Go });
        if let Err(error) = self.inbox.obey(self.journal(), text, halt) {
            tracing::error!(%error, "an order was not recorded");
        }
        match order {
            Order::Go => self.resume().map(|()| Response::Done),
            Order::Pause => self.pause().map(|()| Response::Done),
            Order::Stop => self.stop().await.map(Response::Verified),
            Order::Withdraw => self.withdraw().await.map(Response::Verified),
        }
    }
}

/// The typed forms of the four buttons. "Stop, the tip is crashing" is one; "stop after this scan"
/// is for a model to read.
fn order_in(message: &str) -> Option<Order> {
    let message = message.to_lowercase();
    let clauses = message.split(['.', ',', ';', ':', '!', '\n']).filter(|it| !it.trim().is_empty());
    let orders: Vec<Option<Order>> = clauses.map(order_of).collect();
    // Only Stop counts among other words: `scan; withdraw` is a script for later.
    match orders.iter().all(Option::is_some) {
        true => orders.into_iter().flatten().max(),
        false => orders.into_iter().flatten().find(|&order| order == Order::Stop),
    }
}

fn order_of(clause: &str) -> Option<Order> {
    const FILLERS: &[&str] =
        &["please", "now", "right", "it", "the", "tip", "scan", "scanning", "run", "everything"];
    let mut words: Vec<_> = clause.split_whitespace().filter(|it| !FILLERS.contains(it)).collect();
    words.dedup();
    match words[..] {
        ["stop" | "halt" | "abort"] => Some(Order::Stop),
        ["withdraw" | "retract"] => Some(Order::Withdraw),
        ["pause"] => Some(Order::Pause),
        ["resume"] => Some(Order::Go),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_order_is_obeyed_without_a_model() {
        for (message, expected) in [
            ("STOP!", Some(Order::Stop)),
            ("stop stop stop", Some(Order::Stop)),
            ("Please abort the scan now", Some(Order::Stop)),
            ("No, stop, the tip is crashing", Some(Order::Stop)),
            ("Stop. Withdraw the tip!", Some(Order::Withdraw)),
            ("pause", Some(Order::Pause)),
            ("Resume please", Some(Order::Go)),
            ("stop after this scan", None),
            ("don't stop", None),
            ("stop?", None),
            ("scan", None),
            ("scan; withdraw", None),
            ("withdraw; coarse x+ 10 steps", None),
            ("When that is done, withdraw", None),
        ] {
            assert_eq!(order_in(message), expected, "{message}");
        }
    }
}
