//! The game's thread without a window or a clock: tests give it commands and beats by hand.

use std::fs;

use cartwheel::{Input, Tape};
use clap::Parser;

use super::*;
use crate::window::controls::bindings::Bindings;
use crate::window::link::Motion;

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

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    run: RunArgs,
}

struct Project {
    folder: tempfile::TempDir,
    args: RunArgs,
}

impl Project {
    fn new(code: &str, flags: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name).display().to_string();
        fs::write(path("game.lua"), code).unwrap();
        let fixed = [String::new(), path("game.lua"), "--seed=5".into()];
        let flags =
            flags.iter().map(|&flag| if flag == "TAPE" { path("play.tape") } else { flag.into() });
        Self { args: Flags::parse_from(fixed.into_iter().chain(flags)).run, folder }
    }

    fn game(&self) -> Game<'_> {
        let (bindings, data) = (Bindings::default(), Some(self.folder.path().into()));
        let (link, commands) = Link::new(&bindings);
        Opening::new(&self.args, &bindings, data, link).unwrap().wait(&commands).unwrap().unwrap()
    }

    fn tape(&self) -> Tape {
        Tape::load(self.folder.path().join("play.tape")).unwrap()
    }
}

/// The last picture of a fresh run of `code`.
fn headless(code: &str, inputs: impl IntoIterator<Item = Input>) -> u32 {
    let mut options = Options::default();
    options.setup.seed = 5;
    let cart = Cart::from_bytes("game.lua", code.as_bytes()).unwrap();
    let mut console = Console::new(&cart, options).unwrap();
    inputs.into_iter().for_each(|input| console.tick(&input).unwrap());
    console.picture().digest()
}

impl Game<'_> {
    /// Gives the digest after each beat.
    fn beats(&mut self, count: usize, buttons: u32) -> Vec<u32> {
        self.link.controls().set_pad_buttons(buttons);
        let beat = |_| {
            if self.is_moving() {
                self.beat();
            }
            self.view().picture.digest()
        };
        (0..count).map(beat).collect()
    }

    /// Twenty frames on the ground, then forty that begin with a jump.
    fn jump(&mut self) -> Vec<u32> {
        [self.beats(20, 0), self.beats(3, 1 << 4), self.beats(37, 0)].concat()
    }

    fn tap(&mut self, action: Action, times: usize) {
        for _ in 0..times {
            self.obey(Command::Press(action));
            self.obey(Command::Release(action));
        }
    }

    fn save(&mut self, code: &str) {
        fs::write(&self.args.cart, code).unwrap();
        self.obey(Command::Saved);
        while self.rerun.is_some() {
            self.advance_rerun();
        }
    }

    fn at(&self) -> (u64, u32) {
        (self.view().frame, self.view().picture.digest())
    }
}

#[test]
fn replay_ends_on_the_frame_of_a_fresh_run_of_the_new_cart_with_the_same_tape() {
    let project = Project::new(JUMPER, &["--reload", "replay", "--record", "TAPE"]);
    let (mut game, edited) = (project.game(), JUMPER.replace("0.2", "0.1"));
    let before = game.jump();
    game.save(&edited);
    game.end_recording(None).unwrap();
    let tape = project.tape();
    assert_eq!(game.at(), (60, headless(&edited, (1..=60).map(|frame| tape.input(frame)))));
    assert_ne!(game.at().1, before[59]);
}

#[test]
fn a_replay_that_fails_keeps_the_input_for_the_next_save() {
    let project = Project::new(JUMPER, &["--reload", "replay"]);
    let mut game = project.game();
    let frames = game.jump();
    game.save(&JUMPER.replace("speed=3", "speed=nil"));
    assert!(game.view().crash.is_some() && !game.is_moving());
    game.save(JUMPER);
    assert!(game.is_moving());
    assert_eq!(game.at(), (60, frames[59]));
}

#[test]
fn a_long_replay_shows_progress_and_gives_way_to_a_newer_save() {
    let project = Project::new(JUMPER, &["--reload", "replay"]);
    let mut game = project.game();
    let frames = game.jump();
    fs::write(&project.args.cart, "function TIC() for i=1,3e7 do end end").unwrap();
    game.obey(Command::Saved);
    assert!(matches!(game.view().motion, Motion::CatchingUp(0..60, 60)));
    game.save(JUMPER);
    assert_eq!(game.at(), (60, frames[59]));
}

#[test]
fn a_save_that_does_not_load_compile_or_start_leaves_the_old_game_running() {
    for mode in ["keep", "replay", "restart"] {
        let project = Project::new(JUMPER, &["--reload", mode]);
        let mut game = project.game();
        game.jump();
        for broken in
            ["x=1\n-- <TILES>\n-- 001:xyz\n-- </TILES>\n", "function TIC(", "error('no')", ""]
        {
            game.save(broken);
            game.beats(1, 0);
            assert!(game.view().refusal.is_some(), "{mode}: {broken}");
        }
        assert_eq!(game.at(), (64, headless(JUMPER, game.timeline.inputs().to_vec())));
        game.save(JUMPER);
        assert!(game.view().refusal.is_none());
        assert_eq!(game.view().frame, if mode == "restart" { 1 } else { 64 });
    }
}

#[test]
fn rewinding_and_repeating_the_input_gives_the_same_frames() {
    let project = Project::new(JUMPER, &[]);
    let mut game = project.game();
    game.beats(10, 0);
    let first = game.jump();
    game.obey(Command::Press(Action::Rewind));
    let backwards = game.beats(59, 0);
    game.obey(Command::Release(Action::Rewind));
    assert!(backwards[..58].iter().eq(first[..58].iter().rev()));
    assert_eq!(game.view().frame, 10);
    assert_eq!(game.jump(), first);
}

#[test]
fn a_rewound_jump_is_stepped_through_again_under_edited_gravity() {
    let project = Project::new(JUMPER, &[]);
    let (mut game, edited) = (project.game(), JUMPER.replace("0.2", "0.1"));
    let before = game.jump();
    let inputs = game.timeline.inputs().to_vec();
    game.tap(Action::Pause, 1);
    game.tap(Action::Rewind, 45);
    game.save(&edited);
    game.tap(Action::Forward, 45);
    assert_eq!(game.at(), (60, headless(&edited, inputs)));
    assert_ne!(game.at().1, before[59]);
}

#[test]
fn a_minute_can_be_rewound() {
    let project = Project::new(JUMPER, &[]);
    let mut game = project.game();
    let first = game.beats(1, 0);
    game.obey(Command::Press(Action::Forward));
    while game.view().frame < 3601 {
        game.beat();
    }
    game.obey(Command::Press(Action::Rewind));
    game.beats(800, 0);
    assert_eq!(game.at(), (1, first[0]));
}

#[test]
fn a_recording_stays_true_after_a_rewind_and_ends_at_an_edit() {
    let project = Project::new(JUMPER, &["--record", "TAPE"]);
    let mut game = project.game();
    game.beats(5, 0);
    game.tap(Action::Snap, 1);
    game.jump();
    game.tap(Action::Snap, 1);
    game.tap(Action::Rewind, 50);
    let last = game.jump()[59];
    game.save(&JUMPER.replace("0.2", "0.1"));
    game.beats(9, 0);
    assert!(
        game.link
            .take_news()
            .1
            .iter()
            .any(|it| it.text.contains("an edit has ended the recording"))
    );
    game.end_recording(None).unwrap();
    let tape = project.tape();
    assert_eq!(headless(JUMPER, (1..=tape.last_frame()).map(|frame| tape.input(frame))), last);
    let text = tape.to_string();
    assert!(text.lines().filter(|line| line.starts_with("snap")).eq(["snap 5 frame-5"]), "{text}");
}

#[test]
fn slow_motion_halves_the_speed_three_times_and_then_ends() {
    let project = Project::new(JUMPER, &[]);
    let mut game = project.game();
    let periods = [(); 4].map(|()| {
        game.tap(Action::Slow, 1);
        game.transport.period()
    });
    assert_eq!(periods, [2, 4, 8, 1].map(|slowness| pace::FRAME * slowness));
}
