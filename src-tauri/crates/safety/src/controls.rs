//! Pause, Stop and Withdraw as a level that every part of a run can see at once.

use tokio::sync::watch;

/// Mildest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    #[default]
    Go,
    Pause,
    Stop,
    Withdraw,
}

#[derive(Clone, Debug, Default)]
pub struct Controls(watch::Sender<Order>);

impl Controls {
    pub fn order(&self) -> Order {
        *self.0.borrow()
    }

    /// A milder order never replaces a sterner one.
    pub fn raise(&self, order: Order) {
        self.0.send_modify(|present| *present = order.max(*present));
    }

    /// Ends a pause, and nothing sterner.
    pub fn resume(&self) {
        self.0.send_modify(|present| {
            if *present == Order::Pause {
                *present = Order::Go;
            }
        });
    }

    /// For the start of a run: orders were about the one before.
    pub fn reset(&self) {
        self.0.send_replace(Order::Go);
    }

    pub async fn until(&self, wanted: impl Fn(Order) -> bool) -> Order {
        let mut orders = self.0.subscribe();
        // The sender is in `self`, so the channel cannot close.
        orders.wait_for(|&order| wanted(order)).await.map_or(Order::Stop, |order| *order)
    }

    pub async fn stopped(&self) {
        self.until(|order| order >= Order::Stop).await;
    }
}
