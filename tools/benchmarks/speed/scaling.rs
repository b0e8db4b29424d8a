//! How time and memory grow with the size of the cart, the tape, the run and the suite.

use std::fs;
use std::process::Command;

use cartwheel_machine::Input;
use cartwheel_runtime::Options;

use crate::process::{CARTWHEEL, best_of, headless, measure};
use crate::{Fallible, host, in_checkout};

/// A cart of about this many kilobytes: classes with fields and methods, all of them in use.
pub fn large_cart(kilobytes: usize) -> String {
    let mut code = String::from("kinds, things = {}, {}\n");
    for n in 1.. {
        if code.len() >= kilobytes * 1000 {
            break;
        }
        code += &format!(
            "kinds[{n}] = {{ name = 'kind {n}', speed = {n} % 5, size = {{ w = 8, h = 8 }} }}\n\
             function move{n}(thing)\n  thing.x = (thing.x + kinds[{n}].speed) % 240\n  \
             if thing.x < 8 then thing.y = (thing.y + {n}) % 136 end\nend\n\
             things[{n}] = {{ x = {n} % 240, y = {n} % 136, move = move{n} }}\n"
        );
    }
    code + "function TIC()\n  cls()\n  for _, thing in ipairs(things) do thing:move() pix(thing.x, thing.y, 12) end\nend\n"
}

/// Starts a cart as a window does, and reloads it once.
pub fn load_and_reload(path: &std::path::Path) -> Fallible {
    let (cart, mut options) = (host::load(path)?, Options::default());
    options.reloadable = true;
    let mut console = host::console(&cart, options)?;
    console.tick(&Input::default())?;
    console.reload(&cart)?;
    Ok(())
}

pub fn report(rounds: u32) -> Fallible {
    let scratch = tempfile::tempdir()?;
    let write = |name: String, text: String| {
        let path = scratch.path().join(name);
        fs::write(&path, text).map(|()| path)
    };
    let game = in_checkout("carts/collision.lua");
    println!("\n| work | CPU, ms | peak MB | at ten times: CPU, ms | peak MB | time grows by |");
    println!("|---|--:|--:|--:|--:|--:|");
    let row = |name: &str, command: &dyn Fn(u64) -> Fallible<Command>| -> Fallible {
        let (usual, large) =
            (best_of(rounds, &mut command(1)?)?, best_of(rounds, &mut command(10)?)?);
        let [before, after] =
            [usual, large].map(|cost| format!("{:.1} | {:.1}", cost.cpu * 1e3, cost.memory));
        println!("| {name} | {before} | {after} | {:.1} |", large.cpu / usual.cpu);
        Ok(())
    };
    row("a 50 KB cart, 600 frames", &|times| {
        Ok(headless(
            CARTWHEEL,
            &write(format!("{times}.lua"), large_cart(50 * times as usize))?,
            600,
            None,
        ))
    })?;
    row("a tape of 3,600 lines and frames", &|times| {
        let lines = (1..=3600 * times).map(|frame| {
            format!("{frame} {}\n", ["up", "left a", "down", "right"][frame as usize % 4])
        });
        Ok(headless(
            CARTWHEEL,
            &game,
            3600 * times,
            Some(&write(format!("{times}.tape"), lines.collect())?),
        ))
    })?;
    row("2,000 functions, loaded for reloading", &|times| {
        let functions = (0..2000 * times).map(|n| format!("function M.f{n}() end\n"));
        let code = format!("M = {{}}\n{}function TIC() end", functions.collect::<String>());
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--load").arg(write(format!("functions{times}.lua"), code)?);
        Ok(command)
    })?;
    write("small.lua".into(), "function TIC() cls(1) end".into())?;
    let test = |path: &std::path::Path| {
        let mut command = Command::new(CARTWHEEL);
        command.arg("test").arg(path).current_dir(scratch.path());
        command
    };
    row("a script of 200 tests", &|times| {
        let body = "function()\n  assert_eq(boot('small.lua').frame, 1)\nend";
        let tests = (0..200 * times).map(|n| format!("test('case {n}', {body})\n"));
        Ok(test(&write(format!("{times}_test.lua"), tests.collect())?))
    })?;
    row("200 tapes, each with a snap", &|times| {
        let folder = scratch.path().join(format!("tapes{times}"));
        fs::create_dir(&folder)?;
        for n in 0..200 * times {
            fs::write(folder.join(format!("{n}.tape")), "cart ../small.lua\nsnap 5 a")?;
        }
        measure(test(&folder).arg("--bless"))?;
        Ok(test(&folder))
    })?;
    row("100,000 frames of the collision cart", &|times| {
        Ok(headless(CARTWHEEL, &game, 100_000 * times, None))
    })
}
