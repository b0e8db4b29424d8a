//! The command line's manners, and headless runs with their outputs and exit codes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::project::{Project, Ran};

const COUNTER: &str = "n=0 function TIC() n=n+1 cls(n) trace(n) end";

fn cart(code: &str) -> Project {
    Project::with(&[("game.lua", code)])
}

/// Each picture of a GIF as a viewer shows it, with its time in hundredths of a second.
fn gif_frames(project: &Project, name: &str) -> Vec<(Vec<u8>, u16)> {
    let mut options = gif::DecodeOptions::new();
    options.set_color_output(gif::ColorOutput::RGBA);
    let mut decoder = options.read_info(File::open(project.path(name)).unwrap()).unwrap();
    let width = usize::from(decoder.width());
    let mut shown = vec![[0; 3]; width * usize::from(decoder.height())];
    let mut frames = Vec::new();
    while let Some(frame) = decoder.read_next_frame().unwrap() {
        let band = &mut shown[usize::from(frame.top) * width..];
        for (old, &[r, g, b, alpha]) in band.iter_mut().zip(frame.buffer.as_chunks().0) {
            *old = if alpha == 0 { *old } else { [r, g, b] };
        }
        frames.push((shown.concat(), frame.delay));
    }
    frames
}

#[test]
fn a_cart_alone_means_run() {
    for command in ["run game.lua --headless", "game.lua --headless", "--headless game.lua"] {
        let ran = cart(COUNTER).run(&format!("{command} --frames 3")).exits(0);
        assert_eq!((&*ran.stdout, &*ran.stderr), ("1\n2\n3\n", ""));
    }
}

#[test]
fn traces_reach_a_pipe_byte_for_byte() {
    let project = cart(r"function TIC() trace('\27[2J\255\r') end");
    let output = project.command("game.lua --headless --frames 1").output().unwrap();
    assert_eq!(output.stdout, b"\x1b[2J\xff\r\n");
}

#[test]
fn errors_never_carry_a_carts_control_sequences() {
    let ran = cart(r"error('\27[2J')").run("game.lua --headless --frames 1").exits(1);
    assert!(!ran.complains("game.lua:1: ").stderr.contains('\x1b'));
}

#[test]
fn a_tape_gives_input_seed_and_length_and_flags_prevail() {
    let project = cart("function TIC() if btn(4) then trace(math.random(1000)) end end");
    project.write("in.tape", "cart elsewhere.lua\nseed 7\n2 key.z\nsnap 3 end");
    project.write("bare.tape", "2 a");
    let run = |flags: &str| project.run(&format!("game.lua --headless {flags}")).exits(0).stdout;
    assert_eq!(run("--input in.tape").lines().count(), 2);
    assert_eq!(run("--input in.tape"), run("--input bare.tape --seed 7 --frames 3"));
    assert_eq!(run("--input in.tape --seed 1"), run("--input bare.tape --frames 3"));
    assert_ne!(run("--input in.tape --seed 1"), run("--input in.tape"));
}

#[test]
fn a_tape_brings_the_files_that_flags_gave_to_its_run() {
    let project = cart("function TIC() trace(mget(0, 0)) end");
    project.write("tapes/a.csv", "5");
    project.write("b.csv", "6");
    project.write("tapes/in.tape", "map a.csv\n1");
    assert_eq!(project.run("game.lua --headless --input tapes/in.tape").stdout, "5\n");
    assert_eq!(project.run("game.lua --headless --input tapes/in.tape --map b.csv").stdout, "6\n");
}

#[test]
fn outputs_cover_the_frames_before_an_error_or_an_exit() {
    for (ending, code, frames) in [("error('boom')", 1, 2), ("exit()", 0, 3)] {
        let project =
            cart(&format!("n=0 function TIC() n=n+1 cls(n) if n==3 then {ending} end end"));
        project
            .run("game.lua --headless --frames 9 --digest d --wav w --screenshot s.png")
            .exits(code);
        project.run(&format!("game.lua --headless --frames {frames} --screenshot t.png")).exits(0);
        assert_eq!(project.read("d").lines().count(), frames);
        assert_eq!(project.picture("s.png"), project.picture("t.png"));
        let mut wav = hound::WavReader::open(project.path("w")).unwrap();
        assert_eq!((wav.spec().channels, wav.spec().sample_rate), (2, 44_100));
        assert_eq!(wav.samples::<i16>().map(Result::unwrap).count(), frames * 735 * 2);
    }
}

#[test]
fn a_screenshot_has_the_border_only_on_request_and_needs_a_frame() {
    let project = cart(COUNTER);
    project.run("game.lua --headless --frames 1 --screenshot a.png");
    project.run("game.lua --headless --frames 1 --screenshot b.png --border");
    assert_eq!(project.picture("a.png").dimensions(), (240, 136));
    assert_eq!(project.picture("b.png").dimensions(), (256, 144));
    project.run("game.lua --headless --frames 0 --screenshot c.png").complains("no finished frame");
    assert_eq!(project.list(""), ["a.png", "b.png", "game.lua"]);
}

#[test]
fn a_gif_lasts_as_long_as_the_run_and_ends_on_its_picture() {
    let project = cart("n=0 function TIC() n=n+1 cls(1) circ(math.min(n,100),60,9,4) end");
    project.run("game.lua --headless --frames 180 --gif a.gif --screenshot a.png").exits(0);
    let frames = gif_frames(&project, "a.gif");
    assert_eq!(frames.iter().map(|(_, delay)| delay).sum::<u16>(), 300);
    assert!(frames.iter().all(|(_, delay)| *delay >= 2), "viewers slow shorter pictures down");
    assert_eq!(frames.len(), 84, "five in six of the 100 different frames");
    assert_eq!(frames[83].0, project.picture("a.png").into_raw());
}

#[test]
fn a_gif_takes_more_colours_than_it_can_hold() {
    let project = cart(
        "function TIC() for c=0,15 do rect(c*15,0,15,136,c) end end
         function BDR(y) for c=0,15 do poke(0x3FC0+c*3,y) poke(0x3FC1+c*3,c*16) end end",
    );
    project.run("game.lua --headless --frames 1 --gif a.gif --screenshot a.png").exits(0);
    let (shown, exact) = (&gif_frames(&project, "a.gif")[0].0, project.picture("a.png"));
    let error: usize =
        shown.iter().zip(exact.iter()).map(|(a, b)| usize::from(a.abs_diff(*b))).sum();
    assert!(error / shown.len() < 16, "{}", error / shown.len());
}

#[test]
fn limits_fail_the_cart_and_name_their_flag() {
    let run =
        |code, flag| cart(code).run(&format!("game.lua --headless --frames 1 {flag}")).exits(1);
    run("while true do end", "--timeout 0.1").complains("--timeout");
    run("t={} for i=1,1e9 do t[i]={} end", "--memory 8").complains("--memory");
}

#[test]
fn the_wall_clock_moves_within_a_frame() {
    let project = cart("function TIC() local t=time() for i=1,1e6 do end trace(time()>t) end");
    assert_eq!(project.run("game.lua --headless --frames 1").stdout, "false\n");
    assert_eq!(project.run("game.lua --headless --frames 1 --clock wall").stdout, "true\n");
}

#[test]
fn a_command_that_cannot_start_exits_2_and_says_why() {
    let project = cart(COUNTER);
    project.write("bad.tape", "1 a\n2 lfet");
    for (command, reason) in [
        ("gmae.lua --headless --frames 1", "did you mean game.lua?"),
        ("game --headless --frames 1", "did you mean game.lua?"),
        ("game.lua --headles", "--headless"),
        ("tset", "'test'"),
        ("game.lua --headless", "--frames"),
        ("game.lua --digest d", "--headless"),
        ("game.lua --headless --frames 1 --timeout nan", "seconds"),
        (
            "game.lua --headless --input bad.tape",
            "bad.tape:2: unknown input `lfet`; did you mean `left`?",
        ),
        ("game.lua --headless --frames 1 --font game.lua", "game.lua: cannot read the font"),
        ("game.lua --headless --frames 1 --digest no/d", "cannot write no/d"),
        ("game.lua --headless --frames 1 --digest ./game.lua", "this command reads it"),
        ("game.lua --headless --frames 1 --digest d --wav d", "two outputs"),
    ] {
        assert_eq!(project.run(command).exits(2).complains(reason).stdout, "", "{command}");
    }
    assert_eq!((project.list("").len(), project.read("game.lua")), (2, COUNTER.into()));
}

#[test]
fn help_has_examples_and_completions_know_the_flags() {
    let project = Project::with(&[]);
    for command in ["--help", "run --help", "test --help", "fuzz --help"] {
        project.run(command).exits(0).prints("Examples:\n  cartwheel ");
    }
    project.run("--version").exits(0).prints(env!("CARGO_PKG_VERSION"));
    for shell in ["bash", "zsh", "fish", "powershell"] {
        project.run(&format!("completions {shell}")).exits(0).prints("screenshot");
    }
}

#[test]
fn a_commands_help_starts_with_its_line_in_the_list() {
    let project = Project::with(&[]);
    let list = project.run("--help").stdout;
    let lines = list.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands: Vec<_> = lines.map_while(|line| line.trim().split_once(' ')).collect();
    assert_eq!(commands.len(), 13);
    for (command, about) in commands.into_iter().filter(|it| it.0 != "help") {
        let help = project.run(&format!("{command} --help")).stdout;
        assert_eq!(help.lines().next(), Some(about.trim()));
    }
}

#[test]
fn the_manual_has_every_flag() {
    let manual = std::fs::read_to_string("docs/command-line.md").unwrap();
    for command in ["run", "test", "fuzz", "new", "build", "unpack"] {
        let help = Project::with(&[]).run(&format!("{command} --help")).exits(0).stdout;
        let words = help.split(|c: char| !c.is_alphanumeric() && c != '-');
        for flag in words.filter(|word| word.starts_with("--")) {
            assert!(
                manual.contains(&format!("`{flag}")) || manual.contains(&format!(" {flag}`")),
                "{command} {flag}"
            );
        }
    }
}

#[test]
fn colour_needs_a_terminal_or_force_and_never_comes_under_no_color() {
    let is_coloured = |variables: &[&str]| {
        let project = Project::with(&[]);
        let mut command = project.command("missing.lua");
        command.envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stderr.contains(&0x1b)
    };
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&["CLICOLOR_FORCE"]));
    assert!(!is_coloured(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
#[cfg(not(feature = "window"))]
fn a_build_without_the_window_says_so() {
    cart(COUNTER).run("game.lua").exits(2).complains("`window` feature").complains("--headless");
}

#[test]
fn a_closed_pipe_ends_the_run_with_a_message() {
    let project = cart(COUNTER);
    let mut command = project.command("game.lua --headless --frames 9999999999");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    Ran::from(child.wait_with_output().unwrap())
        .exits(2)
        .complains("cannot write to standard output");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_that_names_the_file() {
    for flag in ["digest", "wav", "gif", "screenshot"] {
        let ran = cart(COUNTER).run(&format!("game.lua --headless --frames 99 --{flag} /dev/full"));
        ran.exits(2).complains("cannot write /dev/full: No space left");
    }
}

#[test]
#[cfg(unix)]
fn ctrl_c_stops_even_a_stuck_frame_and_finishes_the_files() {
    // The long trace fills the output buffer, so reading it shows that frame 5 has been reached.
    let project = cart(
        "n=0 function TIC() n=n+1 if n==5 then trace(('x'):rep(70000)) end while n==6 do end end",
    );
    let mut command =
        project.command("game.lua --headless --frames 9 --timeout 0 --digest d --gif g");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(!project.path("d").exists(), "a file appears only once it is whole");
    crate::project::ctrl_c(child).exits(130).complains("interrupted in frame 6");
    assert_eq!((project.read("d").lines().count(), gif_frames(&project, "g").len()), (5, 1));
    assert_eq!(project.list(""), ["d", "g", "game.lua"]);
}

#[test]
fn the_command_adds_the_flag_that_would_help() {
    let run = |code: &str, flags: &str| {
        cart(code).run(&format!("game.lua --headless --frames 1 {flags}"))
    };
    run("function TIC() spr(1) end", "").exits(0).complains("or with --tiles FILE");
    run("s=('x'):rep(9e6)", "--memory 4").exits(1).complains("4 MB (--memory MB changes it)");
    run("while true do end", "--timeout 0.1").exits(1).complains("(--timeout SECS changes it)");
}

#[test]
fn a_carts_own_words_get_no_flag_however_they_sound() {
    for code in [
        "error('this frame ran past the time limit')",
        "error('not enough memory: the heap is at its limit of 4 MB')",
    ] {
        let ran = cart(code).run("game.lua --headless --frames 1").exits(1).complains("limit");
        assert!(!ran.stderr.contains("changes it"), "{}", ran.stderr);
    }
}
