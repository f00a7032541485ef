//! The window's layout, and the loop that joins the panels to the transport.

use std::time::Duration;

use api::{Dialog, Event, Response, Update};
use egui::{CentralPanel, Context, Frame, Margin, Panel, Ui};

use crate::design;
use crate::design::tokens::Palette;
use crate::panels::{self, Link, Page, View};
use crate::state::{Calls, State};
use crate::{Call, Incoming, Transport};

const RAIL_WIDTH: f32 = 72.0;
const NARROWEST_PAGE: f32 = 720.0;
const NARROWEST_CONVERSATION: f32 = 360.0;

pub struct App {
    transport: Box<dyn Transport>,
    state: State,
    calls: Calls,
    pages: Vec<Page>,
    shown: &'static str,
    conversation: panels::Conversation,
}

impl App {
    pub fn new(ctx: &Context, transport: Box<dyn Transport>) -> Self {
        design::install(ctx);
        Self {
            transport,
            state: State::default(),
            calls: Calls::default(),
            pages: panels::pages(),
            shown: panels::BENCH,
            conversation: Default::default(),
        }
    }

    /// Takes in what has arrived. Call it before [`Self::ui`], and also while the window is hidden.
    pub fn receive(&mut self, ctx: &Context) {
        self.state.now_s = ctx.input(|input| input.time);
        while let Some(mut incoming) = self.transport.receive() {
            if let Incoming::Update(Update::Event(event)) = &incoming
                && let Event::Reopened(snapshot) = &**event
            {
                // Nothing of the last instrument may stay on screen under the next one's badge.
                (self.state.status, self.state.dry_run) = (None, None);
                self.state.bench = Default::default();
                incoming = Incoming::Update(Update::Reset(snapshot.clone()));
            }
            let is_taken = self.tell_panels(&incoming);
            match incoming {
                Incoming::Reply(_, Err(_)) if is_taken => {}
                Incoming::Reply(
                    Call::Dialog(Dialog::PickMeasurement),
                    Ok(Response::Text(file)),
                ) => {
                    self.state.gallery.forget(&file);
                    self.follow(Link::File(file));
                }
                Incoming::Reply(Call::Dialog(Dialog::PickModel), Ok(Response::Text(file))) => {
                    self.follow(Link::ModelFile(file));
                }
                incoming => self.state.apply(incoming, &mut self.calls),
            }
        }
        self.state.gauge.catch_up(self.state.now_s, &mut self.calls);
        self.send();
    }

    /// Returns whether a panel took it as its own.
    fn tell_panels(&mut self, incoming: &Incoming) -> bool {
        let (calls, mut is_taken) = (&mut self.calls, false);
        if let Incoming::Reply(call, _) = incoming {
            calls.settle(call);
        }
        let pages = self.pages.iter_mut().map(|page| &mut *page.panel);
        for panel in pages.chain([&mut self.conversation as &mut dyn panels::Panel]) {
            match incoming {
                Incoming::Update(Update::Reset(_)) => panel.reset(calls),
                Incoming::Update(Update::Event(event)) => panel.event(event, calls),
                Incoming::Reply(Call::Service(asked), answer) => {
                    is_taken |= panel.reply(asked, answer, calls);
                }
                Incoming::Reply(..) | Incoming::Fault(_) => {}
            }
        }
        is_taken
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
        Panel::bottom("status")
            .frame(bar(12, 2))
            .show(ui, |ui| panels::status_ui(ui, &mut self.pages, view));
        Panel::left("rail")
            .frame(bar(6, 8))
            .exact_size(RAIL_WIDTH)
            .resizable(false)
            .show(ui, |ui| panels::rail_ui(ui, &self.pages, self.shown, view));
        let width = ui.available_width();
        let narrowest = NARROWEST_CONVERSATION.max(width * 0.24).round();
        Panel::right("conversation")
            .frame(bar(0, 0))
            .default_size((width * 0.3).clamp(380.0, 520.0))
            .size_range(narrowest..=(width - NARROWEST_PAGE).max(narrowest))
            .show(ui, |ui| panels::Panel::ui(&mut self.conversation, ui, view));
        CentralPanel::no_frame().frame(Frame::new().fill(palette.page)).show(ui, |ui| {
            if let Some(page) = self.pages.iter_mut().find(|page| page.name == self.shown) {
                ui.push_id(page.name, |ui| page.panel.ui(ui, view));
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
        self.pages.iter_mut().for_each(|page| page.panel.follow(&link));
        match link {
            Link::Page(name) => self.shown = name,
            Link::Run(..) | Link::File(_) => self.shown = panels::RUNS,
            Link::ModelFile(_) => {}
            Link::Compose(text) => self.conversation.composer.compose(&text),
            Link::Tell(text) => self.state.tell(text, false),
            Link::DismissAlarms => self.state.alarms.clear(),
            Link::DismissToast => self.state.toast = None,
            Link::TakeUnsent => {
                if let Some((text, error)) = self.state.unsent.take() {
                    self.conversation.composer.restore(&text, error);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Receiver, Sender, channel};

    use api::{Answer, QuestionId, Request};
    use egui::{Key, Modifiers};

    use super::*;
    use crate::fixtures;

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
        for (page, key) in panels::pages().iter().zip(1..) {
            screen.press(Modifiers::COMMAND, Key::from_name(&(key % 10).to_string()).unwrap());
            assert_eq!(screen.app.shown, page.name);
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
