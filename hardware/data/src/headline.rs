//! A file in one line, to be listed and searched.

use spm::{Feedback, Frame};

use crate::{DataFile, Shape};

const MOST_CHANNELS: usize = 12;
const MOST_COMMENT_CHARS: usize = 300;

impl DataFile {
    /// The [facts](Self::facts) in one line.
    pub fn headline(&self) -> String {
        self.facts().join("; ")
    }

    /// What was measured, the settings with their units, the channels and the comment: a phrase each.
    pub fn facts(&self) -> Vec<String> {
        let header = &self.header;
        let mark = if header.simulated { "simulated " } else { "" };
        let mut names = self.channel_names();
        if names.len() > MOST_CHANNELS {
            names.splice(MOST_CHANNELS.., ["…"]);
        }
        let comment = header.comment.as_ref().map(|text| text.chars().take(MOST_COMMENT_CHARS));
        let facts = [
            Some(format!("{mark}{}", self.extent())),
            header.frame.map(placement),
            header.position.map(|position| format!("at {position:.4}")),
            header.bias.map(|bias| format!("bias {bias:.4}")),
            header.setpoint.as_ref().map(|setpoint| format!("setpoint {setpoint:.4}")),
            (header.feedback == Some(Feedback::Off)).then(|| "feedback off".to_owned()),
            header.time.map(|time| time.strftime("%F %T").to_string()),
            Some(format!("channels {}", names.join(", "))),
            comment.map(|text| format!("comment: {}", String::from_iter(text))),
        ];
        facts.into_iter().flatten().map(|fact| fact.replace(char::is_control, " ")).collect()
    }

    /// What was measured and how much of it: `scan 20 nm × 20 nm, 256 × 256 pixels`.
    fn extent(&self) -> String {
        let Some(first) = self.channels.first() else { return "no data".to_owned() };
        match self.shape {
            Shape::Image { pixels, lines } => {
                let size = self.header.frame.map(|f| format!(" {:.4} × {:.4}", f.width, f.height));
                let rows = first.values.chunks(pixels.max(1));
                let finished = rows.filter(|row| row.iter().all(|v| v.is_finite())).count();
                let part = (finished < lines).then(|| format!(", {finished} of {lines} lines"));
                let (size, part) = (size.unwrap_or_default(), part.unwrap_or_default());
                format!("scan{size}, {pixels} × {lines} pixels{part}")
            }
            Shape::Sweep { points } => {
                let kind = self.header.get("Experiment").unwrap_or("sweep");
                let mut swept =
                    first.values.iter().filter(|v| v.is_finite()).map(|v| first.value(*v));
                let ends = swept.next().zip(swept.next_back());
                let span = ends.map(|(from, to)| format!(" from {from:.4} to {to:.4}"));
                format!("{kind}{}, {points} points", span.unwrap_or_default())
            }
        }
    }
}

fn placement(Frame { center, angle, .. }: Frame) -> String {
    format!("center {center:.4}, angle {angle:.4}")
}
