//! Sessions with no window, disk or real clock: tests give the commands and the beats by hand.

mod key_map;
mod mark;
mod seeking;
mod sounds;
mod statements;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use cartwheel_machine::cart::LoadError;
use cartwheel_machine::*;
use cartwheel_runtime::inspect::Operation;
use cartwheel_runtime::session::Direction::{Back, Forward};
use cartwheel_runtime::session::*;
use cartwheel_runtime::watchdog::Services;
use cartwheel_runtime::*;

use crate::host;

/// A ball that jumps on A, and leaves a trail by chance, so that a picture shows the whole run.
const JUMPER: &str = "gravity=0.2
n,y,speed=0,0,0
function TIC()
  n=n+1
  if btnp(4) then speed=3 end
  speed=speed-gravity y=math.max(0,y+speed)
  pix(n%240,120-y,math.random(1,15))
end
";

fn cart(code: &str) -> Result<Cart, LoadError> {
    Cart::from_bytes("game.lua", code.as_bytes())
}

/// A session as a window starts it. Its clock goes on by `tick` whenever it is read.
fn start_with(code: &str, tick: Duration, change: impl FnOnce(&mut SessionSettings)) -> Session {
    let reads = AtomicU64::new(0);
    let clock = move || tick * reads.fetch_add(1, Relaxed) as u32;
    let mut options = Options::default();
    (options.reloadable, options.setup.seed, options.setup.interactive) = (true, 5, true);
    let mut settings = SessionSettings { history: Some(256 << 20), ..SessionSettings::default() };
    change(&mut settings);
    Session::new(
        &cart(code).unwrap(),
        options,
        settings,
        Services { clock: Arc::new(clock), ..Services::default() },
    )
}

fn start(code: &str) -> Session {
    start_with(code, Duration::from_micros(20), |settings| settings.records = true)
}

/// The last picture of a fresh run of `code`.
fn headless(code: &str, inputs: impl IntoIterator<Item = Input>) -> u32 {
    let mut options = Options::default();
    options.setup.seed = 5;
    let cart = Cart::from_bytes("game.lua", code.as_bytes()).unwrap();
    let mut console = host::console(&cart, options).unwrap();
    inputs.into_iter().for_each(|input| console.tick(&input).unwrap());
    console.picture().digest()
}

fn idle(_: bool) -> Input {
    Input::default()
}

trait Play {
    /// Gives the digest after each beat.
    fn beats(&mut self, count: usize, buttons: u32) -> Vec<u32>;
    /// Twenty frames on the ground, then forty that begin with a jump.
    fn jump(&mut self) -> Vec<u32>;
    fn press(&mut self, command: Command);
    fn tap(&mut self, direction: Direction, times: usize);
    fn save(&mut self, code: &str, mode: Reload);
    fn catch_up(&mut self);
    /// Ends the recording, and gives all that was played.
    fn inputs(&mut self) -> Vec<Input>;
    /// The last take, and what ended the recording.
    fn recorded(&mut self) -> (Recording, Option<&'static str>);
    fn at(&self) -> (u64, u32);
}

impl Play for Session {
    fn beats(&mut self, count: usize, buttons: u32) -> Vec<u32> {
        let input = Input { buttons, ..Input::default() };
        let beat = |_| {
            self.advance(&mut |_| input);
            self.view().picture.digest()
        };
        (0..count).map(beat).collect()
    }

    fn jump(&mut self) -> Vec<u32> {
        [self.beats(20, 0), self.beats(3, 1 << 4), self.beats(37, 0)].concat()
    }

    fn press(&mut self, command: Command) {
        self.command(command, &mut idle);
    }

    fn tap(&mut self, direction: Direction, times: usize) {
        for _ in 0..times {
            self.press(Command::Hold(direction));
            self.press(Command::LetGo(direction));
        }
    }

    fn save(&mut self, code: &str, mode: Reload) {
        self.reload(cart(code), mode, &mut idle);
        self.catch_up();
    }

    fn catch_up(&mut self) {
        while matches!(self.view().motion, Motion::CatchingUp(..)) {
            self.advance(&mut idle);
        }
    }

    fn inputs(&mut self) -> Vec<Input> {
        self.recorded().0.inputs
    }

    fn recorded(&mut self) -> (Recording, Option<&'static str>) {
        self.finish();
        let events = self.take_events();
        let ending = events.windows(2).find_map(|pair| match pair {
            [Event::Recorded(take), Event::RecordingEnded(cause)] => Some((*take.clone(), *cause)),
            _ => None,
        });
        ending.unwrap()
    }

    fn at(&self) -> (u64, u32) {
        (self.view().frame, self.view().picture.digest())
    }
}

#[test]
fn replay_ends_on_the_frame_of_a_fresh_run_of_the_new_cart_with_the_same_tape() {
    let (mut game, edited) = (start(JUMPER), JUMPER.replace("0.2", "0.1"));
    let before = game.jump();
    game.save(&edited, Reload::Replay);
    let (take, _) = game.recorded();
    assert_eq!(game.at(), (60, headless(&edited, take.inputs)));
    assert_ne!(game.at().1, before[59]);
}

#[test]
fn a_replay_that_fails_keeps_the_input_for_the_next_save() {
    let mut game = start(JUMPER);
    let frames = game.jump();
    game.save(&JUMPER.replace("speed=3", "speed=nil"), Reload::Replay);
    assert!(game.view().crash.is_some() && game.period().is_none());
    game.save(JUMPER, Reload::Replay);
    assert!(game.period().is_some());
    assert_eq!(game.at(), (60, frames[59]));
}

#[test]
fn a_long_replay_shows_progress_and_gives_way_to_a_newer_save() {
    let mut game = start_with(JUMPER, Duration::from_millis(1), |_| {});
    let frames = game.jump();
    game.reload(cart("function TIC() end"), Reload::Replay, &mut idle);
    assert!(matches!(game.view().motion, Motion::CatchingUp(1..60, 60)));
    game.save(JUMPER, Reload::Replay);
    assert_eq!(game.at(), (60, frames[59]));
}

#[test]
fn a_save_that_does_not_load_compile_or_start_leaves_the_old_game_running() {
    for mode in [Reload::Keep, Reload::Replay, Reload::Restart] {
        let mut game = start(JUMPER);
        game.jump();
        for broken in
            ["x=1\n-- <TILES>\n-- 001:xyz\n-- </TILES>\n", "function TIC(", "error('no')", ""]
        {
            game.save(broken, mode);
            game.beats(1, 0);
            assert!(game.view().refusal.is_some(), "{mode:?}: {broken}");
        }
        assert_eq!(game.at(), (64, headless(JUMPER, game.inputs())));
        game.save(JUMPER, mode);
        assert!(game.view().refusal.is_none());
        assert_eq!(game.view().frame, if mode == Reload::Restart { 1 } else { 64 });
    }
}

#[test]
fn rewinding_and_repeating_the_input_gives_the_same_frames() {
    let mut game = start(JUMPER);
    game.beats(10, 0);
    let first = game.jump();
    game.press(Command::Hold(Back));
    let backwards = game.beats(59, 0);
    game.press(Command::LetGo(Back));
    assert!(backwards[..58].iter().eq(first[..58].iter().rev()));
    assert_eq!(game.view().frame, 10);
    assert_eq!(game.jump(), first);
}

#[test]
fn a_rewound_jump_is_stepped_through_again_under_edited_gravity() {
    let (mut game, edited) = (start(JUMPER), JUMPER.replace("0.2", "0.1"));
    let before = game.jump();
    let inputs = game.inputs();
    game.press(Command::Pause);
    game.tap(Back, 45);
    game.save(&edited, Reload::Keep);
    game.tap(Forward, 45);
    assert_eq!(game.at(), (60, headless(&edited, inputs)));
    assert_ne!(game.at().1, before[59]);
}

#[test]
fn a_minute_can_be_rewound() {
    let mut game = start(JUMPER);
    let first = game.beats(1, 0);
    game.press(Command::Hold(Forward));
    while game.view().frame < 3601 {
        game.advance(&mut idle);
    }
    game.press(Command::Hold(Back));
    game.beats(800, 0);
    assert_eq!(game.at(), (1, first[0]));
}

#[test]
fn a_recording_stays_true_after_a_rewind_and_ends_at_an_edit() {
    let mut game = start(JUMPER);
    game.beats(5, 0);
    game.press(Command::Snap);
    game.jump();
    game.press(Command::Snap);
    game.tap(Back, 50);
    let last = game.jump()[59];
    game.save(&JUMPER.replace("0.2", "0.1"), Reload::Keep);
    game.beats(9, 0);
    let (take, cause) = game.recorded();
    assert_eq!((take.snaps, cause), (vec![5], Some("an edit")));
    assert_eq!(headless(JUMPER, take.inputs), last);
}

#[test]
fn slow_motion_halves_the_speed_three_times_and_then_ends() {
    let mut game = start(JUMPER);
    let periods = [(); 4].map(|()| {
        game.press(Command::Slow);
        game.period().unwrap()
    });
    assert_eq!(periods, [2, 4, 8, 1].map(|slowness| FRAME * slowness));
}

#[test]
fn a_recording_is_handed_out_twice_a_second_and_at_a_standstill() {
    let mut game = start_with(JUMPER, Duration::ZERO, |settings| settings.records = true);
    let takes = |game: &mut Session| {
        game.take_events().iter().filter(|it| matches!(it, Event::Recorded(_))).count()
    };
    game.beats(100, 0);
    assert_eq!(takes(&mut game), 0);
    game.press(Command::Pause);
    assert_eq!(takes(&mut game), 1);
    let mut game =
        start_with(JUMPER, Duration::from_millis(500), |settings| settings.records = true);
    game.beats(3, 0);
    assert_eq!(takes(&mut game), 3);
}

#[test]
fn a_tape_plays_until_the_player_takes_over_after_its_end() {
    let tape = Tape::parse("a.tape", b"2 up\n4 left").unwrap();
    let mut game = start_with(JUMPER, Duration::ZERO, |settings| {
        (settings.tape, settings.records) = (Some(tape.into()), true)
    });
    for (beats, buttons) in [(3, 2), (2, 0), (1, 8), (1, 0)] {
        game.beats(beats, buttons);
    }
    assert!(!game.take_events().iter().any(|event| matches!(event, Event::Saved(_))));
    assert!(game.inputs().iter().map(|input| input.buttons).eq([0, 1, 1, 4, 4, 8, 0]));
}

#[test]
fn saved_slots_are_told_after_the_first_frame_and_when_they_change() {
    let mut game = start("n=0 function TIC() n=n+1 pmem(0,n//3) end");
    game.beats(7, 0);
    let told = game.take_events().into_iter().filter_map(|event| match event {
        Event::Saved(slots) => Some(slots[0]),
        _ => None,
    });
    assert!(told.eq([0, 1, 2]));
}

#[test]
fn real_time_stands_still_in_a_pause() {
    let now = Arc::new(AtomicU64::new(0));
    let clock = now.clone();
    let clock = move || Duration::from_secs(clock.load(Relaxed));
    let settings = SessionSettings { counts_real_time: true, ..SessionSettings::default() };
    let cart = cart("function TIC() t=time() end").unwrap();
    let services = Services { clock: Arc::new(clock), ..Services::default() };
    let mut game = Session::new(&cart, Options::default(), settings, services);
    game.beats(1, 0);
    for seconds in [2, 60] {
        now.fetch_add(seconds, Relaxed);
        game.press(Command::Pause);
    }
    game.beats(1, 0);
    assert_eq!(
        game.console_mut()
            .inspect(|game| game.perform(Operation::Variable, &[Value::String("t".into())]))
            .unwrap(),
        Ok(vec![Value::Float(2000.0)])
    );
}

#[test]
fn an_error_stops_the_game_until_a_save_mends_it() {
    let broken = JUMPER.replace("speed=3", "error 'ouch'");
    let mut game = start_with(&broken, Duration::ZERO, |_| {});
    game.jump();
    assert_eq!((game.view().frame, game.period()), (20, None));
    assert!(matches!(game.take_events().pop(), Some(Event::Error(it)) if it.contains("ouch")));
    game.save(JUMPER, Reload::Keep);
    assert_eq!(game.period(), Some(FRAME));
}

/// Types a line at the prompt, and gives its answer.
fn typed(game: &mut Session, line: &str) -> String {
    let values = game.debugger().execute(line, inspect::Scope::Global, None).unwrap();
    values.into_iter().map(|value| value.text).collect::<Vec<_>>().join(", ")
}

/// The traces since the last call.
fn traced(game: &mut Session) -> Vec<String> {
    let lines = game.take_output().into_iter().filter_map(|event| match event {
        Event::Trace(line) => Some(String::from_utf8(line).unwrap()),
        _ => None,
    });
    lines.collect()
}

/// The summaries and warnings since the last call.
fn said(game: &mut Session) -> String {
    let words = game.take_events().into_iter().filter_map(|event| match event {
        Event::Reloaded { summary: text, .. } | Event::News(text) | Event::Warning(text) => {
            Some(text)
        }
        _ => None,
    });
    words.collect::<Vec<_>>().join("\n")
}

#[test]
fn a_save_in_a_pause_shows_the_same_frame_under_the_new_code() {
    let code = |body: &str| format!("n=0 function TIC() n=n+1 cls(0) {body} end");
    for frame in [1, 2, 45] {
        let mut game = start(&code("print(n)"));
        game.beats(frame, 1);
        game.press(Command::Pause);
        let held = || vec![Input::default().with(Button::UP); frame];
        for body in ["print(n,9,9)", "print(n..btn(),20,20)"] {
            let before = game.at();
            game.save(&code("print("), Reload::Keep);
            assert_eq!(game.at(), before);
            game.save(&code("error 'no'"), Reload::Keep);
            assert!(game.view().crash.is_some() || game.view().refusal.is_some());
            game.save(&code(body), Reload::Keep);
            assert_eq!(game.at(), (frame as u64, headless(&code(body), held())));
            assert_eq!((game.period(), game.view().motion), (None, Motion::Paused));
        }
    }
}

#[test]
fn a_replay_says_where_it_departs_and_stores_only_what_is_changed_afterwards() {
    let code =
        "n=0 function TIC() n=n+1 if n==5 then pmem(0,100) end if n==20 then pmem(1,7) end end";
    let stored = |game: &mut Session| {
        let saves = game.take_events().into_iter().filter_map(|event| match event {
            Event::Saved(slots) => Some([slots[0], slots[1]]),
            _ => None,
        });
        saves.collect::<Vec<_>>()
    };
    let mut game = start(code);
    game.beats(10, 0);
    game.save(&format!("{code} -- no change"), Reload::Replay);
    assert!(said(&mut game).ends_with("all as they were played"));
    let edited = code.replace("100", "0");
    game.save(&edited, Reload::Replay);
    assert!(
        matches!(&game.take_events()[..], [Event::Reloaded { summary, .. }] if summary.contains("frame 5 is"))
    );
    game.beats(9, 0);
    assert!(stored(&mut game).is_empty());
    game.beats(1, 0);
    assert_eq!(stored(&mut game), [[100, 7]]);
    game.save(&edited, Reload::Restart);
    assert_eq!(game.console().saved()[..2], [100, 7]);
}

#[test]
fn a_play_is_kept_after_the_fact_and_checked_against_the_edits() {
    let keep = |game: &mut Session| {
        game.take_events();
        game.press(Command::Snap);
        let events = game.take_events();
        let [Event::Kept(take)] = &events[..] else { panic!("{events:?}") };
        game.catch_up();
        (take.clone(), said(game))
    };
    let mut game = start_with(JUMPER, Duration::from_micros(200), |_| {});
    let frames = game.jump();
    let (take, verdict) = keep(&mut game);
    assert_eq!((headless(JUMPER, take.inputs), &*verdict), (frames[59], ""));
    game.save(&format!("{JUMPER} unused=1"), Reload::Keep);
    assert!(keep(&mut game).1.contains("still reaches this picture"));
    game.save(&JUMPER.replace("speed=3", "speed=4"), Reload::Keep);
    assert!(
        keep(&mut game).1.ends_with("does not reach this picture, and first differs in frame 21")
    );
    game.save(&JUMPER.replace("n=n+1", "n=n+1 assert(n<65)"), Reload::Keep);
    game.beats(9, 0);
    assert!(game.view().follows_edit);
    let (take, verdict) = keep(&mut game);
    assert_eq!((take.finished, take.inputs.len()), (64, 65));
    assert!(verdict.ends_with("and fails there"), "{verdict}");
}
