//! `act` and `propose_rule` as another program calls them. Nothing that it sends is the operator's
//! word: it asks for nothing irreversible, and pins no rule.

use api::{Answer, ApprovalLevel, Ask};
use models::Tool;
use record::RunId;
use safety::{Author, Operator, Report};

use crate::Agent;
use crate::tools::parse;

impl Agent<'_> {
    pub async fn serve_outsider(&self, tool: Tool, argument: &str) -> Report {
        let agent = Agent { operator: &PlansOnly(self.operator), ..*self };
        let serve = async {
            Ok(match tool {
                Tool::Act => agent.submit(&parse(argument)?, Author::Model { message: "" }).await,
                _ => agent.teach(parse(argument)?).await,
            })
        };
        serve.await.unwrap_or_else(|slip| slip)
    }
}

/// Leaves every rule proposed, for the operator to confirm in their own time.
struct PlansOnly<'a>(&'a dyn Operator);

#[async_trait::async_trait]
impl Operator for PlansOnly<'_> {
    async fn ask(&self, run: RunId, ask: Ask) -> Answer {
        match ask {
            Ask::Rule { .. } => Answer::Unattended,
            plan => self.0.ask(run, plan).await,
        }
    }

    fn approval_level(&self) -> ApprovalLevel {
        self.0.approval_level()
    }
}
