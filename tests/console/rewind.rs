//! Going back in time, with edits and failures on the way.

use cartwheel_machine::{Button, Input};
use cartwheel_runtime::Timeline;

use super::{boot, cart, traces};

const JUMPER: &str = "GRAVITY = 1 local y, speed = 0, 0
    function TIC()
      if btnp(4) then speed = 10 end
      y, speed = math.max(0, y + speed), speed - GRAVITY
      assert(not btn(5), 'crashed')
      cls(math.random(15)) trace(y)
    end";

fn input(frame: u64) -> Input {
    if frame % 50 == 20 { Input::default().with(Button::A) } else { Input::default() }
}

fn play_to(timeline: &mut Timeline, last: u64) -> Vec<(String, u32)> {
    let frames = timeline.console().frame() + 1..=last;
    let step = |frame| {
        timeline.tick(&input(frame)).unwrap();
        (traces(timeline.console_mut()), timeline.console().picture().digest())
    };
    frames.map(step).collect()
}

#[test]
fn rewinding_shows_each_frame_again_and_replays_the_same() {
    let mut timeline = Timeline::new(boot(&cart(JUMPER)), 64 << 20);
    let first = play_to(&mut timeline, 200);
    for frame in (100..200).rev() {
        timeline.seek(frame).unwrap();
        assert_eq!(timeline.console().picture().digest(), first[frame as usize - 1].1);
    }
    assert_eq!((traces(timeline.console_mut()).as_str(), timeline.latest()), ("", 200));
    assert_eq!(play_to(&mut timeline, 200), first[100..]);
}

#[test]
fn an_edit_holds_whether_it_comes_before_or_after_the_rewind() {
    let heavier = cart(&JUMPER.replace("GRAVITY = 1", "GRAVITY = 5"));
    for edit_first in [false, true] {
        let mut timeline = Timeline::new(boot(&cart(JUMPER)), 64 << 20);
        assert_eq!(play_to(&mut timeline, 80)[71].0, "27");
        if edit_first {
            timeline.reload(&heavier).unwrap();
            play_to(&mut timeline, 90);
        }
        timeline.seek(65).unwrap();
        if !edit_first {
            timeline.reload(&heavier).unwrap();
        }
        assert_eq!(play_to(&mut timeline, 72).pop().unwrap().0, "15");
    }
}

#[test]
fn a_failed_frame_is_undone_but_its_traces_are_kept() {
    let mut timeline =
        Timeline::new(boot(&cart(&JUMPER.replace("assert", "trace('before') assert"))), 64 << 20);
    play_to(&mut timeline, 22);
    assert_eq!(timeline.tick(&Input::default().with(Button::B)).unwrap_err().frame, 23);
    assert_eq!(traces(timeline.console_mut()), "before");
    assert_eq!(play_to(&mut timeline, 23)[0].0, "before\n34");
}

#[test]
fn a_cart_that_is_broken_at_the_start_takes_a_fix() {
    let mut timeline = Timeline::new(boot(&cart("poke(0, 1) x = = 1")), 64 << 20);
    assert!(timeline.tick(&Input::default()).is_err());
    timeline.reload(&cart("function BOOT() trace('boot') end function TIC() end")).unwrap();
    assert_eq!(play_to(&mut timeline, 1)[0].0, "boot");
}

#[test]
fn a_minute_stays_within_a_small_budget() {
    const BUDGET: usize = 6 << 20;
    let mut timeline = Timeline::new(boot(&cart(JUMPER)), BUDGET);
    let frames = play_to(&mut timeline, 9000);
    assert!(timeline.history_size() <= BUDGET && timeline.earliest() <= 9000 - 3600);
    timeline.seek(9000 - 3600).unwrap();
    assert_eq!(timeline.console().picture().digest(), frames[9000 - 3600 - 1].1);
    assert!(timeline.history_size() <= BUDGET);
}

#[test]
fn what_an_edit_keeps_for_the_next_one_counts_against_the_budget() {
    let code = "big = {} for i = 1, 20000 do big[i] = i end function TIC() end";
    let mut timeline = Timeline::new(boot(&cart(code)), 64 << 20);
    timeline.tick(&Input::default()).unwrap();
    timeline.reload(&cart(code)).unwrap();
    let size = timeline.history_size() - timeline.console().snapshot().size();
    assert!(size > boot(&cart(code)).snapshot().size() + 20000 * 16, "{size}");
}
