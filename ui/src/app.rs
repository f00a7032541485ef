//! The window's layout, and the loop that joins the panels to the transport.

use std::time::Duration;

use egui::{Button, CentralPanel, Context, Frame, Key, Margin, Modifiers, Panel, Ui};

use crate::Transport;
use crate::design::tokens::{Font, Palette, space};
use crate::design::{self, icon, widgets};
use crate::panels::{self, Link, Tab, View};
use crate::state::{Calls, State};

const TABS: [(Tab, &str, &str, Key); 6] = [
    (Tab::Bench, icon::BENCH, "Bench", Key::Num1),
    (Tab::Runs, icon::RUNS, "Runs", Key::Num2),
    (Tab::Rules, icon::RULES, "Rules", Key::Num3),
    (Tab::Script, icon::SCRIPT, "Script", Key::Num4),
    (Tab::Memory, icon::MEMORY, "Memory", Key::Num5),
    (Tab::Search, icon::SEARCH, "Search", Key::Num6),
];

pub struct App {
    transport: Box<dyn Transport>,
    state: State,
    calls: Calls,
    tab: Tab,
    conversation: panels::Conversation,
    bench: panels::Bench,
    runs: panels::Runs,
    rules: panels::Rules,
    script: panels::Script,
    search: panels::Search,
}

impl App {
    pub fn new(ctx: &Context, transport: Box<dyn Transport>) -> Self {
        design::install(ctx);
        Self {
            transport,
            state: State::default(),
            calls: Calls::default(),
            tab: Tab::Bench,
            conversation: Default::default(),
            bench: Default::default(),
            runs: Default::default(),
            rules: Default::default(),
            script: Default::default(),
            search: Default::default(),
        }
    }

    /// Takes in what has arrived. Call it before [`Self::ui`], and also while the window is hidden.
    pub fn receive(&mut self, ctx: &Context) {
        self.state.now_s = ctx.input(|input| input.time);
        while let Some(incoming) = self.transport.receive() {
            self.state.apply(incoming, &mut self.calls);
        }
        self.send();
    }

    fn send(&mut self) {
        self.calls.take_unsent().into_iter().for_each(|call| self.transport.send(call));
    }

    pub fn ui(&mut self, ui: &mut Ui) {
        self.state.now_s = ui.input(|input| input.time);
        let palette = Palette::of(ui);
        let bar = |x, y| Frame::new().fill(palette.panel).inner_margin(Margin::symmetric(x, y));
        let mut links = Vec::new();
        let view = &mut View { state: &self.state, calls: &mut self.calls, links: &mut links };

        Panel::top("instrument").frame(bar(12, 8)).show(ui, |ui| panels::instrument_ui(ui, view));
        panels::banners_ui(ui, view);
        Panel::bottom("status").frame(bar(12, 2)).show(ui, |ui| panels::status_ui(ui, view));
        let width = ui.available_width();
        Panel::left("conversation")
            .frame(bar(0, 0))
            .default_size(440.0)
            .size_range(360.0..=(width - 680.0).max(360.0))
            .show(ui, |ui| self.conversation.ui(ui, view));
        Panel::top("tabs").frame(bar(8, 0)).show(ui, |ui| tabs_ui(ui, self.tab, view));
        CentralPanel::no_frame().frame(Frame::new().fill(palette.page)).show(ui, |ui| {
            match self.tab {
                Tab::Bench => self.bench.ui(ui, view.state),
                Tab::Runs => self.runs.ui(ui, view),
                Tab::Rules => self.rules.ui(ui, view),
                Tab::Script => self.script.ui(ui, view),
                Tab::Memory => panels::memory_ui(ui, view),
                Tab::Search => self.search.ui(ui, view),
            }
        });
        panels::toast_ui(ui, view);

        for link in links {
            self.follow(link);
            ui.ctx().request_repaint();
        }
        self.send();
        // Readings must turn grey even though nothing arrives to cause a repaint.
        if let Ok(fresh) =
            Duration::try_from_secs_f64(self.state.bench.fresh_until_s - self.state.now_s)
        {
            ui.ctx().request_repaint_after(fresh);
        }
    }

    fn follow(&mut self, link: Link) {
        match link {
            Link::Tab(tab) => {
                self.tab = tab;
                self.runs.close();
                self.search.focus();
            }
            Link::Run(run, entry) => {
                self.tab = Tab::Runs;
                self.runs.open(run, entry);
            }
            Link::DismissAlarms => self.state.alarms.clear(),
            Link::DismissToast => self.state.toast = None,
            Link::TakeUnsent => {
                if let Some((text, error)) = self.state.unsent.take() {
                    self.conversation.restore(&text, error);
                }
            }
        }
    }
}

fn tabs_ui(ui: &mut Ui, shown: Tab, view: &mut View) {
    let palette = Palette::of(ui);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = space::XS;
        for (tab, symbol, name, key) in TABS {
            let color = if tab == shown { palette.text } else { palette.muted };
            let label = Font::Body.text(widgets::labelled(symbol, name)).color(color);
            let button = Button::new(label).frame(false).min_size(egui::vec2(0.0, 36.0));
            let response = Frame::new().inner_margin(Margin::symmetric(10, 0)).show(ui, |ui| {
                let keys = egui::KeyboardShortcut::new(Modifiers::COMMAND, key);
                let response = ui.add(button).on_hover_text(ui.ctx().format_shortcut(&keys));
                if response.clicked() || ui.input_mut(|input| input.consume_shortcut(&keys)) {
                    view.links.push(Link::Tab(tab));
                }
                let waiting = panels::rules_awaiting_operator(view.state);
                if tab == Tab::Rules && waiting > 0 {
                    widgets::chip(ui, palette.caution, waiting.to_string());
                }
            });
            if tab == shown {
                let rect = response.response.rect;
                ui.painter().hline(rect.x_range(), rect.bottom() - 1.0, (2.0, palette.accent));
            }
        }
    });
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, Sender, channel};

    use api::{Answer, QuestionId, Request, Update};

    use super::*;
    use crate::{Call, Incoming, fixtures};

    impl Transport for (Sender<Call>, Receiver<Incoming>) {
        fn send(&self, call: Call) {
            self.0.send(call).unwrap();
        }

        fn receive(&self) -> Option<Incoming> {
            self.1.try_recv().ok()
        }
    }

    struct Screen {
        ctx: Context,
        app: App,
        sent: Receiver<Call>,
        service: Sender<Incoming>,
        time_s: f64,
    }

    impl Screen {
        fn new() -> Self {
            let (ctx, (calls, sent), (service, inbox)) = (Context::default(), channel(), channel());
            service.send(fixtures::reset()).unwrap();
            let app = App::new(&ctx, Box::new((calls, inbox)));
            let mut screen = Self { ctx, app, sent, service, time_s: 0.0 };
            screen.frame(vec![]);
            screen
        }

        /// Returns the calls that the frame made.
        fn frame(&mut self, events: Vec<egui::Event>) -> Vec<Call> {
            let input = egui::RawInput { events, time: Some(self.time_s), ..Default::default() };
            let mut output = self.ctx.run_ui(input, |ui| {
                self.app.receive(ui.ctx());
                self.app.ui(ui);
            });
            output.textures_delta.clear();
            self.sent.try_iter().collect()
        }

        fn press(&mut self, modifiers: Modifiers, key: Key) -> Vec<Call> {
            let event = |pressed| egui::Event::Key {
                key,
                physical_key: None,
                pressed,
                repeat: false,
                modifiers,
            };
            self.frame(vec![event(true), event(false)])
        }

        fn ask(&mut self, id: QuestionId, needs_own_approval: &[&str]) {
            let event = fixtures::plan_question(id, needs_own_approval);
            self.service.send(Incoming::Update(Update::Event(event.into()))).unwrap();
        }
    }

    #[test]
    fn stop_and_withdraw_work_from_every_panel() {
        let mut screen = Screen::new();
        for (tab, _, _, key) in TABS {
            screen.press(Modifiers::COMMAND, key);
            assert!(screen.app.tab == tab);
            assert!(screen.press(Modifiers::NONE, Key::F8).contains(&Request::Stop.into()));
            assert!(screen.press(Modifiers::SHIFT, Key::F9).contains(&Request::Withdraw.into()));
        }
    }

    #[test]
    fn the_key_approves_only_a_routine_plan_that_has_been_on_screen() {
        let mut screen = Screen::new();
        screen.ask(QuestionId(1), &["a pulse cannot be taken back"]);
        screen.frame(vec![]);
        screen.time_s += 1.0;
        assert_eq!(screen.press(Modifiers::COMMAND, Key::Enter), []);

        screen.ask(QuestionId(2), &[]);
        assert_eq!(screen.press(Modifiers::COMMAND, Key::Enter), []);
        screen.time_s += 1.0;
        assert_eq!(screen.press(Modifiers::NONE, Key::Enter), []);
        let yes = Request::Answer { question: QuestionId(2), answer: Answer::Yes };
        assert_eq!(screen.press(Modifiers::COMMAND, Key::Enter), [yes.into()]);
    }
}
