//! The tutorial carts, the Defold adapter and vmath, as a user of the binary meets them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const CARTS: [&str; 5] = ["movement", "collision", "gravity", "roguelike", "simulation"];

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn cartwheel(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cartwheel"));
    command.current_dir(folder).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    command
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What a run that must succeed printed.
#[track_caller]
fn printed(output: Output) -> String {
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    assert!(output.status.success(), "{stdout}{stderr}");
    stdout
}

/// What a cart that must fail complained of.
#[track_caller]
fn complaint(output: Output) -> String {
    assert_eq!(output.status.code(), Some(1), "{}", text(&output.stderr));
    text(&output.stderr)
}

/// Saves `code` under `name` in a folder of its own, and runs it.
fn play(name: &str, code: &str, tape: &str, frames: u32) -> Output {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), code).unwrap();
    fs::write(folder.path().join("keys.tape"), tape).unwrap();
    cartwheel(folder.path())
        .args(["run", name, "--headless", "--input", "keys.tape"])
        .args(["--frames", &frames.to_string()])
        .output()
        .unwrap()
}

/// The lines that a Defold script prints, without their prefix. It may not warn.
#[track_caller]
fn script_prints(script: &str, tape: &str, frames: u32) -> Vec<String> {
    let output = play("ship.script", script, tape, frames);
    assert_eq!(text(&output.stderr), "");
    printed(output)
        .lines()
        .map(|line| line.strip_prefix("DEBUG:SCRIPT: ").expect(line).to_owned())
        .collect()
}

fn evaluate(expression: &str) -> Output {
    let cart = format!(
        "local vmath = require 'vmath' local v3, v4 = vmath.vector3, vmath.vector4\n\
         function TIC() trace(tostring({expression})) end"
    );
    play("sums.lua", &cart, "", 1)
}

/// The digest of every frame of a cart played with its golden tape's keys. No run may warn.
#[track_caller]
fn digest(folder: &Path, cart: &Path, name: &str) -> String {
    let outputs = tempfile::tempdir().unwrap();
    let digest = outputs.path().join("frames.digest");
    let output = cartwheel(folder)
        .arg("run")
        .arg(cart)
        .args(["--headless", "--frames", "120", "--input"])
        .arg(in_repository(&format!("tests/carts/{name}.tape")))
        .arg("--digest")
        .arg(&digest)
        .output()
        .unwrap();
    assert_eq!(text(&output.stderr), "", "{name}");
    printed(output);
    fs::read_to_string(digest).unwrap()
}

#[test]
fn the_carts_pass_their_golden_tapes_and_lua_tests() {
    let mut command = cartwheel(&in_repository(""));
    printed(command.args(["test", "tests/carts"]).output().unwrap());
}

#[test]
fn every_cart_plays_the_same_from_any_working_directory() {
    let elsewhere = tempfile::tempdir().unwrap();
    for name in CARTS {
        let (carts, file) = (in_repository("carts"), format!("{name}.lua"));
        let at_home = digest(&carts, Path::new(&file), name);
        assert_eq!(at_home.lines().count(), 120);
        assert_eq!(digest(elsewhere.path(), &carts.join(file), name), at_home);
    }
}

#[test]
fn every_cart_plays_the_same_once_built_into_one_file() {
    let folder = tempfile::tempdir().unwrap();
    for name in CARTS {
        let source = in_repository(&format!("carts/{name}.lua"));
        let mut build = cartwheel(folder.path());
        build.arg("build").arg(&source).args(["-o", "built.tic"]);
        printed(build.output().unwrap());
        assert_eq!(
            digest(folder.path(), Path::new("built.tic"), name),
            digest(folder.path(), &source, name),
        );
    }
}

#[test]
fn a_script_gets_input_before_update_with_one_self_and_a_sixtieth_of_a_second() {
    let script = r#"
        function init(self) self.count = 0 msg.post(".", "acquire_input_focus") print("init") end
        function on_input(self, id) print(id) end
        function update(self, dt) self.count = self.count + 1 print(self.count, dt == 1 / 60) end"#;
    assert_eq!(
        script_prints(script, "2 up right", 2),
        ["init", "1\ttrue", "hash: [up]", "hash: [right]", "2\ttrue"]
    );
}

#[test]
fn an_action_is_pressed_then_held_then_released() {
    let script = r#"
        function init(self) msg.post(".", hash("acquire_input_focus")) end
        function on_input(self, id, action) print(id == hash("left"), action.pressed, action.released) end"#;
    assert_eq!(
        script_prints(script, "2 left\n4", 6),
        ["true\ttrue\tfalse", "true\tfalse\tfalse", "true\tfalse\ttrue"]
    );
}

#[test]
fn input_arrives_only_while_the_script_has_the_focus() {
    let script = r#"
        function update(self)
            self.frame = (self.frame or 0) + 1
            if self.frame == 2 then msg.post(".", "acquire_input_focus") end
            if self.frame == 4 then msg.post(".", "release_input_focus") end
        end
        function on_input(self) print(self.frame + 1) end"#;
    assert_eq!(script_prints(script, "1 down", 8), ["3", "4"]);
}

#[test]
fn a_click_is_placed_in_a_world_of_1280_by_720_with_y_up() {
    let script = r#"
        function init(self) msg.post(".", "acquire_input_focus") end
        function on_input(self, id, action)
            if id then print(id, vmath.vector3(action.x, action.y, 0)) end
        end"#;
    assert_eq!(
        script_prints(script, "1 mouse=60,0 mouse.left\n2 mouse=180,135 mouse.left", 2),
        ["hash: [click]\tvmath.vector3(320, 720, 0)", "hash: [click]\tvmath.vector3(960, 0, 0)"]
    );
}

#[test]
fn a_held_action_repeats_when_pressed_after_half_a_second_and_then_every_fifth_of_one() {
    let script = r#"
        function init(self) self.frame = 1 msg.post(".", "acquire_input_focus") end
        function update(self) self.frame = self.frame + 1 end
        function on_input(self, id, action) if action.repeated ~= false then print(self.frame) end end"#;
    assert_eq!(script_prints(script, "1 up\n67\n70 up", 80), ["1", "31", "43", "55", "70"]);
}

#[test]
fn a_move_of_the_pointer_is_an_action_without_an_id_and_with_only_a_position() {
    let script = r#"
        function init(self) msg.post(".", "acquire_input_focus") end
        function on_input(self, id, a)
            print(id, a.value, a.pressed, a.released, a.repeated)
            print(("%.1f %.1f %.1f %.1f"):format(a.x, a.y, a.dx, a.dy))
            print(a.screen_x, a.screen_y, a.screen_dx, a.screen_dy)
        end"#;
    assert_eq!(
        script_prints(script, "1 mouse=60,30\n3 mouse=64,33\n5 mouse=64,33 mouse.left", 5),
        [
            "nil\tnil\tnil\tnil\tnil",
            "341.3 544.0 21.3 -16.0",
            "341\t544\t21\t-16",
            "hash: [click]\t1\ttrue\tfalse\ttrue",
            "341.3 544.0 0.0 0.0",
            "341\t544\t0\t0",
        ]
    );
}

#[test]
fn the_focus_changes_only_once_the_frames_actions_have_been_sent() {
    let script = r#"
        function init(self) msg.post(".", "acquire_input_focus") end
        function on_input(self, id) print(id) msg.post(".", "release_input_focus") end
        function on_message(self, id) print(id) end"#;
    assert_eq!(script_prints(script, "1 up right", 3), ["hash: [up]", "hash: [right]"]);
}

#[test]
fn the_ship_starts_in_the_middle_and_moves_only_through_set_position() {
    let script = "
        function init(self)
            local place = go.get_position()
            place.x = 12.5
            print(go.get_position())
            go.set_position(place)
            place.y = 0
            print(go.get_position())
        end";
    assert_eq!(
        script_prints(script, "", 1),
        ["vmath.vector3(640, 360, 0)", "vmath.vector3(12.5, 360, 0)"]
    );
}

#[test]
fn a_script_can_post_a_message_to_itself() {
    let script = r#"
        function init(self) msg.post(".", "refuel", { litres = 3 }) end
        function on_message(self, id, message) print(id, message.litres) end"#;
    assert_eq!(script_prints(script, "", 3), ["hash: [refuel]\t3"]);
}

#[test]
fn a_message_arrives_before_the_next_stage_of_the_frame() {
    let script = r##"
        local function stage(name) return function() msg.post("#", name) print(name) end end
        on_input, fixed_update = stage("on_input"), stage("fixed_update")
        update, late_update = stage("update"), stage("late_update")
        function init(self) msg.post(".", "acquire_input_focus") stage("init")() end
        function on_message(self, id) print(id) end"##;
    let stages = ["init", "on_input", "fixed_update", "update", "late_update"];
    let expected = stages.map(|stage| [stage.to_owned(), format!("hash: [{stage}]")]).concat();
    assert_eq!(script_prints(script, "1 up", 1), expected);
}

#[test]
fn an_endless_chain_of_messages_gets_ten_passes_after_each_stage() {
    let script = r#"
        function init(self) self.passes = 0 msg.post(".", "again") end
        function on_message(self) self.passes = self.passes + 1 msg.post(".", "again") end
        function fixed_update(self) print(self.passes) end
        function update(self) print(self.passes) end"#;
    assert_eq!(script_prints(script, "", 2), ["20", "30", "60", "70"]);
}

#[test]
fn a_message_is_copied_deeply_when_it_is_posted() {
    let script = r#"
        function init(self)
            local hold = setmetatable({ at = vmath.vector3(1), tint = vmath.vector4(2) }, {})
            msg.post(".", "cargo", { hold, hold, [hash("kind")] = hash("ore"), sold = false })
            hold.at.x, hold.tint.w, hold.late = 9, 9, true
        end
        function on_message(self, id, m)
            print(m[1].at, m[1].tint.w == 2, m[1].late, getmetatable(m[1]))
            print(m[1] == m[2], m[hash("kind")] == hash("ore"), m.sold)
        end"#;
    assert_eq!(
        script_prints(script, "", 1),
        ["vmath.vector3(1, 1, 1)\ttrue\tnil\tnil", "false\ttrue\tfalse"]
    );
}

#[test]
fn a_message_that_defold_would_refuse_is_an_error_at_the_line_that_posts_it() {
    for (message, expected) in [
        ("{ a = { print } }", "a message cannot hold a function"),
        ("{ coroutine.create(print) }", "a message cannot hold a thread"),
        ("{ [true] = 1 }", "a message's keys must be strings, numbers or hashes, got boolean"),
        ("loop", "a message cannot hold a table that holds itself"),
        ("{ { ('x'):rep(1024) }, ('x'):rep(1024) }", "a message cannot be larger than 2 KB"),
        ("3", "msg.post needs a table as the message, got 3"),
        ("vmath.vector3()", "msg.post needs a table as the message, got vmath.vector3"),
    ] {
        let script = format!(
            "local loop = {{}} loop[1] = {{ loop }} function init(self)\n\
             msg.post('.', 'fits', {{ ('x'):rep(2000) }})\n\
             msg.post('.', 'cargo', {message})\nend"
        );
        let error = complaint(play("ship.script", &script, "", 1));
        assert!(error.contains(&format!("ship.script:3: {expected}")), "{error}");
    }
}

#[test]
fn the_sender_is_a_url_that_can_be_answered() {
    let script = r#"
        function init(self) msg.post(".", "ping") end
        function on_message(self, id, message, sender)
            if id == hash("ping") then return msg.post(sender, "pong", { from = sender }) end
            print("from " .. sender, message.from == sender, sender.socket, sender.fragment)
            print(go.get_position(sender) == go.get_position(sender.path))
        end"#;
    assert_eq!(
        script_prints(script, "", 1),
        ["from url: [main:/ship#script]\ttrue\thash: [main]\thash: [script]", "true"]
    );
}

#[test]
fn what_a_script_waits_for_in_vain_gets_one_warning_that_names_it() {
    for (code, expected) in [
        ("function final(self) end", "never calls a script's final"),
        ("function on_reload(self) end", "never calls a script's on_reload"),
        ("function on_input(self, id, a) assert(not a.touch) end", "action.touch is always nil"),
        ("function on_input(self, id, a) assert(not a.text) end", "action.text is always nil"),
        ("function on_input(self, id) assert(id ~= hash('fire')) end", "\"fire\" never comes"),
        ("function on_input(self, id) assert(hash('jump') ~= id) end", "\"jump\" never comes"),
    ] {
        let script = format!("function init(self) msg.post('.', 'acquire_input_focus') end {code}");
        let output = play("ship.script", &script, "1 up", 3);
        let warnings = text(&output.stderr);
        assert_eq!(warnings.matches(expected).count(), 1, "{code}: {warnings}");
        assert_eq!(printed(output), "");
    }
}

#[test]
fn a_script_may_use_the_consoles_names_for_its_own_globals() {
    let script = "btn, mouse, spr, pix, rect, trace = 1, 2, 3, 4, 5, 6\nfunction update(self) print(trace) end";
    assert_eq!(script_prints(script, "1 up", 1), ["6"]);
}

#[test]
fn a_lua_file_with_defolds_callbacks_is_a_script_too() {
    let output = play("ship.lua", "function update(self) print('hi') end", "", 1);
    assert_eq!(printed(output), "DEBUG:SCRIPT: hi\n");
}

#[test]
fn any_other_part_of_defold_is_an_error_that_names_it_and_the_line() {
    for (call, named) in [
        ("sprite.play_flipbook('#sprite', 'fly')", "sprite.play_flipbook is a part of Defold"),
        ("go.animate('.', 'position.x')", "go.animate is a part of Defold"),
        ("vmath.quat()", "vmath.quat is a part of Defold"),
        ("msg.url()", "msg.url is a part of Defold"),
        ("pprint(self)", "pprint is a part of Defold"),
        ("msg.post('.', 'disable')", "the message \"disable\" is a part of Defold"),
        ("msg.post('@render:', 'clear_color')", "msg.post cannot reach \"@render:\""),
        ("go.get_position('enemy')", "go.get_position cannot reach \"enemy\""),
        ("go.set_position(3)", "go.set_position needs a vector3"),
    ] {
        let script = format!("function init(self)\n  {call}\nend");
        let error = complaint(play("ship.script", &script, "", 1));
        assert!(error.contains(&format!("ship.script:2: {named}")), "{error}");
    }
}

#[test]
fn vmath_does_the_arithmetic_of_vectors() {
    for (expression, expected) in [
        ("v3()", "vmath.vector3(0, 0, 0)"),
        ("v4(2)", "vmath.vector4(2, 2, 2, 2)"),
        ("v4(v4(1, 2, 3, 4))", "vmath.vector4(1, 2, 3, 4)"),
        ("v3(1, 2, 3) + v3(10, 20, 30)", "vmath.vector3(11, 22, 33)"),
        ("v4(5, 6, 7, 8) - v4(4, 3, 2, 1)", "vmath.vector4(1, 3, 5, 7)"),
        ("-v3(1, 0, -2)", "vmath.vector3(-1, 0, 2)"),
        ("2 * v3(1, 2, 3) * 3 / 4", "vmath.vector3(1.5, 3, 4.5)"),
        ("v3(1, 2, 3) == v3(1, 2, 3)", "true"),
        ("v3(1, 2, 3) == v3(1, 2, 4)", "false"),
        ("v3() == v4()", "false"),
        ("'at ' .. v3(1)", "at vmath.vector3(1, 1, 1)"),
        ("vmath.length(v4(1, 2, 2, 4))", "5.0"),
        ("vmath.length_sqr(v3(1, 2, 2)) == 9", "true"),
        ("('%.2f'):format(vmath.length(v3(0.4, 2.3, 0)))", "2.33"),
        ("('%.2f'):format(vmath.length(v3(0.4, 2.3, 3.2)))", "3.96"),
        ("vmath.normalize(v3(3, 0, -4))", "vmath.vector3(0.6, 0, -0.8)"),
        ("vmath.dot(v4(1, 2, 3, 4), v4(5, 6, 7, 8)) == 70", "true"),
        ("vmath.cross(v3(1, 2, 3), v3(4, 5, 6))", "vmath.vector3(-3, 6, -3)"),
        ("vmath.lerp(0.25, v3(0, 4, 8), v3(4, 0, 8))", "vmath.vector3(1, 3, 8)"),
        ("vmath.lerp(1.5, 10, 20)", "25.0"),
    ] {
        assert_eq!(printed(evaluate(expression)).trim_end(), expected, "{expression}");
    }
}

#[test]
fn vmath_blames_the_callers_line_for_a_wrong_argument() {
    for (expression, expected) in [
        ("v3(1, 2)", "vmath.vector3 needs nothing, a number, a vector3 or three numbers"),
        ("v3() + 1", "+ needs two vectors of one size, got vector3, number"),
        ("v3() - v4()", "- needs two vectors of one size, got vector3, vector4"),
        ("v3() * v3()", "* needs a vector and a number, got vector3, vector3"),
        ("1 / v3()", "/ needs a vector, then a number, got number, vector3"),
        ("vmath.length(nil)", "vmath.length needs a vector, got nil"),
        ("vmath.normalize(v3())", "vmath.normalize needs a vector whose length is not zero"),
        ("vmath.cross(v4(), v4())", "vmath.cross needs two vector3, got vector4, vector4"),
        ("vmath.lerp(v3(), v3(), 0.5)", "vmath.lerp needs a number, then two"),
    ] {
        let error = complaint(evaluate(expression));
        assert!(error.contains(&format!("sums.lua:2: {expected}")), "{error}");
    }
}
