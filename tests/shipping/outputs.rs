//! What `build`, `import` and `new` may replace, and what a kill leaves.

use super::*;

const CART: &str = "function TIC() cls(2) end";

#[test]
fn an_output_is_replaced_until_someone_edits_it() {
    let desk = Desk::with(&[("main.lua", CART)]);
    desk.write("song.mid", fs::read(in_repository("tools/fuzz/seeds/song.mid")).unwrap());
    for out in ["a.lua", "a.tic", "a.png", "a.html", "a.zip", "a.sound"] {
        let source = if out == "a.sound" { "import song.mid" } else { "build main.lua" };
        let command = format!("{source} -o {out}");
        desk.fails(&command, 0, "");
        desk.fails(&command, 0, "");
        let made = fs::read(desk.path(out)).unwrap();
        let mut changed = made.clone();
        changed[made.len() / 3] ^= 1;
        for edited in [changed, [&made[..], b"-- mine\n"].concat()] {
            desk.write(out, &edited);
            desk.fails(&command, 2, "has been edited");
            assert_eq!(fs::read(desk.path(out)).unwrap(), edited);
        }
    }
}

#[test]
fn line_ends_from_git_are_no_edit() {
    let desk = Desk::with(&[("main.lua", CART)]);
    desk.ok("build main.lua -o a.lua");
    desk.write("a.lua", desk.read("a.lua").replace('\n', "\r\n"));
    desk.ok("build main.lua -o a.lua");
}

#[test]
fn an_executable_replaces_only_a_game() {
    let desk = Desk::with(&[("main.lua", CART), ("Makefile", "all:")]);
    desk.fails(&format!("build main.lua {EXE} -o Makefile"), 2, "no built game");
}

#[test]
fn a_killed_run_leaves_no_file() {
    use std::io::Read;
    let desk = Desk::with(&[("main.lua", "function TIC() trace(('x'):rep(70000)) end")]);
    let words = "main.lua --headless --frames 1000000 --profile a.svg --digest a.txt --gif a.gif";
    let mut command = Command::new(CARTWHEEL);
    command.args(words.split(' ')).current_dir(&desk.0).stdout(std::process::Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(fs::read_dir(&desk.0).unwrap().count(), 1);
}

#[test]
fn what_a_kill_leaves_in_its_last_moment_is_cleared_by_the_next_command() {
    let desk = Desk::with(&[
        ("main.lua", CART),
        (".cartwheel-dead01", "half"),
        (".cartwheel-busy01", "half"),
        (".cartwheel-notes.txt", "mine"),
        ("game/.cartwheel-dead02/main.lua", "half"),
    ]);
    let busy = fs::File::open(desk.path(".cartwheel-busy01")).unwrap();
    busy.lock().unwrap();
    desk.ok("build main.lua -o a.tic");
    desk.ok("new game");
    let names = [".cartwheel-dead01", ".cartwheel-busy01", ".cartwheel-notes.txt"];
    assert_eq!(names.map(|name| desk.path(name).exists()), [false, true, true]);
}
