//! A model's Markdown, whole or still growing. Nothing is fetched or opened: an image is its
//! description, a link shows its address, and HTML is shown as the text that it is.

use egui::text::LayoutJob;
use egui::{Color32, Grid, Label, ScrollArea, Stroke, TextFormat, Ui};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::text;
use super::tokens::{Font, Palette, space};

const INDENT: f32 = 18.0;
const DEEPEST_INDENT: usize = 5;

pub fn markdown(ui: &mut Ui, source: &str, color: Color32) {
    if source.lines().any(text::points_at_a_place) {
        return text::prose(ui, source, color);
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.y = 6.0;
        let mut writer = Writer::new(color);
        for (event, place) in Parser::new_ext(source, Options::ENABLE_TABLES).into_offset_iter() {
            let ends_list = event == Event::SoftBreak
                && !writer.lists.is_empty()
                && !source[place.end..].starts_with([' ', '\t', '>']);
            if ends_list {
                writer.end_block(ui);
                writer.is_outdented = true;
            } else {
                writer.take(ui, event);
            }
        }
        writer.end_block(ui);
    });
}

#[derive(Default)]
struct Writer {
    color: Color32,
    line: LayoutJob,
    strong: usize,
    emphasis: usize,
    quotes: usize,
    /// For each open list, its next number if it has numbers.
    lists: Vec<Option<u64>>,
    /// An unindented line after an item is a fact of its own, though Markdown joins it to the item.
    is_outdented: bool,
    /// Stands before the next block.
    bullet: Option<String>,
    /// For each open link, its address and where in the line its text began.
    links: Vec<(String, usize)>,
    rows: Vec<Vec<LayoutJob>>,
}

impl Writer {
    fn new(color: Color32) -> Self {
        Self { color, ..Self::default() }
    }

    fn take(&mut self, ui: &mut Ui, event: Event) {
        match event {
            Event::Start(tag) => self.open(ui, tag),
            Event::End(tag) => self.close(ui, tag),
            Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => {
                self.write(&words);
            }
            Event::Code(code) => {
                let background = Palette::of(ui).control;
                self.line.append(&code, 0.0, TextFormat { background, ..self.format(Font::Code) });
            }
            // Replies that code has worded give each fact a line.
            Event::SoftBreak | Event::HardBreak => self.write("\n"),
            Event::Rule => drop(ui.separator()),
            _ => {}
        }
    }

    fn open(&mut self, ui: &mut Ui, tag: Tag) {
        match tag {
            Tag::Strong => self.strong += 1,
            Tag::Emphasis => self.emphasis += 1,
            Tag::Link { dest_url, .. } => {
                self.links.push((dest_url.to_string(), self.line.text.len()));
            }
            Tag::Image { .. } => self.write("[image: "),
            block => {
                self.end_block(ui);
                match block {
                    Tag::Heading { .. } => self.strong += 1,
                    Tag::BlockQuote(_) => self.quotes += 1,
                    Tag::List(first) => self.lists.push(first),
                    Tag::Item => {
                        let number = self.lists.last_mut().and_then(Option::as_mut);
                        let counted =
                            |next: &mut u64| format!("{}.", std::mem::replace(next, *next + 1));
                        self.bullet = Some(number.map_or("•".into(), counted));
                    }
                    Tag::TableHead => {
                        self.strong += 1;
                        self.rows.push(Vec::new());
                    }
                    Tag::TableRow => self.rows.push(Vec::new()),
                    _ => {}
                }
            }
        }
    }

    fn close(&mut self, ui: &mut Ui, tag: TagEnd) {
        match tag {
            TagEnd::Strong | TagEnd::TableHead => self.strong -= 1,
            TagEnd::Emphasis => self.emphasis -= 1,
            TagEnd::Image => self.write("]"),
            TagEnd::Link => {
                if let Some((address, start)) = self.links.pop()
                    && self.line.text.get(start..) != Some(address.as_str())
                {
                    self.write(&format!(" ({address})"));
                }
            }
            TagEnd::CodeBlock => text::code(ui, &std::mem::take(&mut self.line).text),
            TagEnd::TableCell => {
                let cell = std::mem::take(&mut self.line);
                if let Some(row) = self.rows.last_mut() {
                    row.push(cell);
                }
            }
            TagEnd::Table => table_ui(ui, std::mem::take(&mut self.rows)),
            block => {
                self.end_block(ui);
                match block {
                    TagEnd::Heading(_) => self.strong -= 1,
                    TagEnd::BlockQuote(_) => self.quotes -= 1,
                    TagEnd::List(_) => drop(self.lists.pop()),
                    _ => {}
                }
            }
        }
    }

    fn format(&self, font: Font) -> TextFormat {
        let plain = text::format(font, self.color);
        TextFormat { italics: self.emphasis > 0, line_height: Some(text::LINE_HEIGHT), ..plain }
    }

    fn write(&mut self, words: &str) {
        let font = if self.strong > 0 { Font::Strong } else { Font::Body };
        self.line.append(words, 0.0, self.format(font));
    }

    fn end_block(&mut self, ui: &mut Ui) {
        if self.line.is_empty() {
            return;
        }
        let (line, palette) = (std::mem::take(&mut self.line), Palette::of(ui));
        let lists = if std::mem::take(&mut self.is_outdented) { 0 } else { self.lists.len() };
        let indent = INDENT * (lists + self.quotes).min(DEEPEST_INDENT) as f32;
        let block = ui.horizontal_top(|ui| {
            ui.add_space(indent);
            ui.add(Label::new(line).wrap()).rect
        });
        let rect = block.inner;
        if let Some(bullet) = self.bullet.take() {
            let corner = rect.left_top() - egui::vec2(space::XS, 0.0);
            ui.painter().text(
                corner,
                egui::Align2::RIGHT_TOP,
                bullet,
                Font::Body.id(),
                palette.muted,
            );
        }
        if self.quotes > 0 {
            let x = block.response.rect.left() + space::XS;
            ui.painter().vline(x, rect.y_range(), Stroke::new(2.0, palette.border));
        }
    }
}

fn table_ui(ui: &mut Ui, rows: Vec<Vec<LayoutJob>>) {
    ScrollArea::horizontal().id_salt(ui.next_auto_id()).show(ui, |ui| {
        let grid = Grid::new("table").striped(true);
        grid.spacing([space::L, space::XS]).show(ui, |ui| {
            for row in rows {
                row.into_iter().for_each(|cell| drop(ui.add(Label::new(cell).extend())));
                ui.end_row();
            }
        });
    });
}
