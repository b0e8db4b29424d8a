//! What a console does for a search: checkpoints, code that outlasts them, shortcuts, formulas and the census.

use std::collections::BTreeMap;

use cartwheel_machine::{Button, Input, Tape};
use cartwheel_runtime::inspect::{Census, Formula};
use cartwheel_runtime::{Cart, Compilation, Console, Options, Shortcuts};

use super::{cart, play, traces};
use crate::host;

fn searching(cart: &Cart, compilation: Compilation) -> Console {
    let mut options = Options::default();
    options.limits.compilation = compilation;
    let mut console = host::console(cart, options).unwrap();
    console.prepare_for_search();
    console
}

/// All that can be seen of the next frame.
fn next_frame(console: &mut Console, input: Input) -> String {
    let ticked = console.tick(&input);
    let picture = ticked.is_ok().then(|| console.digest_line());
    format!("{picture:?} {ticked:?} {}", traces(console))
}

/// Plays `tape`, and before each frame some others, which are undone.
fn check_detours(cart: &Cart, tape: &Tape, frames: u64, compilation: Compilation) {
    let (mut plain, mut console) =
        (host::console(cart, Options::default()).unwrap(), searching(cart, compilation));
    let mut checkpoint = console.checkpoint(None);
    for frame in 1..=frames {
        for detour in 0..frame % 3 {
            _ = console.tick(&Input { buttons: 1 << ((frame + detour) % 8), ..Input::default() });
        }
        console.take_events();
        console.return_to(&checkpoint);
        let (input, name) = (tape.input(frame), cart.name());
        let expected = next_frame(&mut plain, input);
        assert_eq!(next_frame(&mut console, input), expected, "{name}, frame {frame}");
        if expected.starts_with("None") || plain.has_exited() {
            break;
        }
        checkpoint = console.checkpoint(Some(&checkpoint));
    }
}

#[test]
fn detours_and_lasting_code_change_no_frame_nor_the_collectors_pace() {
    // Functions that are compiled in play come to lie where other plays had others.
    let restless = cart(
        "local made, sum = {}, 0
        function TIC()
          if btnp(4) and btn(5) then reset() end
          local text = ('local n = ... for i = 1, 50 do n = n + #%q * i end return n'):format(('x'):rep(btn() % 7))
          made[#made % 5 + 1] = load(text)
          for _, f in ipairs(made) do sum = f(sum) % 1000 end
          trace(sum .. ' ' .. collectgarbage('count'))
        end",
    );
    let tape = Tape::parse("", b"3 up\n9 down left\n20 a b\n21\n30 left").unwrap();
    for compilation in [Compilation::Always, Compilation::Hot] {
        check_detours(&restless, &tape, 200, compilation);
    }
    for name in ["collision", "roguelike", "simulation"] {
        let (cart, tape) = (format!("carts/{name}.lua"), format!("tests/carts/{name}.tape"));
        check_detours(
            &host::load(cart).unwrap(),
            &host::load_tape(tape).unwrap(),
            60,
            Compilation::Always,
        );
    }
}

#[test]
fn without_drawing_text_keeps_its_width_and_reading_the_screen_is_noticed() {
    let mut console = searching(
        &cart("function TIC() cls(3) trace(print('Hi', 0, 0) .. ' ' .. peek(0x3FC0)) end"),
        Compilation::Hot,
    );
    console.take_shortcuts(Shortcuts::Drawing);
    assert_eq!(
        play(&mut console, 1),
        super::run("trace(print('Hi', 0, 0) .. ' ' .. peek(0x3FC0))")
    );
    assert_eq!((console.peek(100), console.has_read_screen()), (0, false));
    for read in [
        "pix(1, 1)",
        "peek(0x3FBF)",
        "peek4(0x7F7F)",
        "peek(9, 1)",
        "memcpy(0x8000, 0, 9)",
        "sync(128, 1, true)",
    ] {
        for compilation in [Compilation::Off, Compilation::Always] {
            let mut console = searching(
                &cart(&format!("function TIC() if btn(4) then local _ = {read} end end")),
                compilation,
            );
            play(&mut console, 2);
            assert!(!console.has_read_screen(), "{read}");
            console.tick(&Input::default().with(Button::A)).unwrap();
            assert!(console.has_read_screen(), "{read}");
        }
    }
}

#[test]
fn a_formula_follows_restores_and_changes_nothing() {
    let code = "local n = 0 function bump() n = n + 100 return n end function TIC() n = n + 1 trace(math.random(1000)) end";
    let (mut console, mut plain) =
        (searching(&cart(code), Compilation::Hot), super::boot(&cart(code)));
    let answer = |console: &mut Console, text| {
        console
            .inspect(|game| game.answer(&Formula::new(text)))
            .unwrap()
            .map(|it| it.numbers)
            .map_err(String::from)
    };
    assert_eq!(play(&mut console, 1), play(&mut plain, 1));
    let first = console.checkpoint(None);
    play(&mut console, 2);
    assert_eq!(answer(&mut console, "n, math.abs(-n) + mget(0, 0)"), Ok([Some(3.0), Some(3.0)]));
    console.return_to(&first);
    assert_eq!(answer(&mut console, "n, math.abs(-n) + mget(0, 0)"), Ok([Some(1.0), Some(1.0)]));
    assert_eq!(
        answer(&mut console, "bump(), pmem(0, 5) + math.random(1)"),
        Ok([Some(101.0), Some(1.0)])
    );
    assert_eq!(answer(&mut console, "n, pmem(0)"), Ok([Some(1.0), Some(0.0)]));
    assert!(answer(&mut console, "nothing.x").unwrap_err().contains("global 'nothing'"));
    assert_eq!(play(&mut console, 3), play(&mut plain, 3));
}

#[test]
fn a_census_finds_what_changes_by_its_plainest_path_and_runs_no_lua() {
    let code = "local world = { hero = { x = 1 }, things = { { hp = 2 }, { hp = 3 }, { hp = 4 } }, data = { 1, 2, 3 } }
        world.things[3].target, world.self = world.hero, world
        setmetatable(world.hero, { __index = error, __len = error, __pairs = error })
        local story = coroutine.wrap(function() for page = 1, 9 do coroutine.yield() end end)
        function TIC()
          world.hero.x, world.things[3].hp = world.hero.x + 2, world.things[3].hp - 1
          won = world.hero.x > 4 or nil
          mset(world.hero.x, 0, 1)
          story()
        end";
    let (mut console, mut census) = (searching(&cart(code), Compilation::Hot), Census::default());
    for is_survey in [true, true, false] {
        play(&mut console, 1);
        console.inspect(|game| census.read(game, is_survey)).unwrap();
    }
    let paths = census.tallies().iter().map(|tally| tally.path.as_str());
    let mut found: BTreeMap<_, _> = paths.zip(census.readings().map(|it| it.number)).collect();
    found.retain(|path, _| !path.ends_with("_G") && !path.ends_with("_ENV"));
    let expected = [
        ("story.page", 3.0),
        ("the map", 2.0),
        ("won", 1.0),
        ("world.hero.x", 7.0),
        ("world.things[*].hp", 6.0),
    ];
    assert_eq!(found, expected.into());
}
