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
pub struct Controls(watch::Sender<Standing>);

#[derive(Clone, Copy, Debug, Default)]
struct Standing {
    order: Order,
    /// The sternest that did not come from the run itself.
    from_outside: Order,
    /// Withdrawals that the run has announced as its own, and that are yet to be raised.
    own_withdrawals: u32,
    is_deserted: bool,
}

impl Controls {
    pub fn order(&self) -> Order {
        self.0.borrow().order
    }

    /// A milder order never replaces a sterner one.
    pub fn raise(&self, order: Order) {
        self.0.send_modify(|present| {
            present.order = order.max(present.order);
            if order == Order::Withdraw && present.own_withdrawals > 0 {
                present.own_withdrawals -= 1;
            } else {
                present.from_outside = order.max(present.from_outside);
            }
        });
    }

    /// Ends a pause, and nothing sterner.
    pub fn resume(&self) {
        self.0.send_modify(|present| {
            for order in [&mut present.order, &mut present.from_outside] {
                if *order == Order::Pause {
                    *order = Order::Go;
                }
            }
        });
    }

    /// For the start of a run: orders were about the one before.
    pub fn reset(&self) {
        self.0.send_replace(Standing::default());
    }

    /// The stop to come is the program's end, and nobody is taking the instrument over.
    pub fn desert(&self) {
        self.0.send_modify(|present| present.is_deserted = present.from_outside < Order::Stop);
    }

    pub(crate) fn is_deserted(&self) -> bool {
        self.0.borrow().is_deserted
    }

    pub(crate) fn announce_own_withdrawal(&self) {
        self.0.send_modify(|present| present.own_withdrawals += 1);
    }

    /// Lets a run go on after its own withdrawal. False if anyone else has ordered anything.
    pub(crate) fn lift_own_orders(&self) -> bool {
        self.0.send_if_modified(|present| {
            let is_own = present.from_outside == Order::Go;
            if is_own {
                present.order = Order::Go;
            }
            is_own
        })
    }

    pub async fn until(&self, wanted: impl Fn(Order) -> bool) -> Order {
        let mut orders = self.0.subscribe();
        // The sender is in `self`, so the channel cannot close.
        orders.wait_for(|now| wanted(now.order)).await.map_or(Order::Stop, |now| now.order)
    }

    pub async fn stopped(&self) {
        self.until(|order| order >= Order::Stop).await;
    }
}
