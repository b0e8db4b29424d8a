//! `--profile`, `--coverage`, and the locals in a report.

use crate::project::Project;

const SLOW: &str = "local function planted()
  local sum = 0
  for n = 1, 300000 do
    sum = sum + n % 7 * n // 3
  end
  return sum
end
local function draw()
  for n = 1, 30 do circ(120, 68, 60, n) end
end
function TIC()
  planted()
  draw()
end";

#[test]
fn a_planted_function_tops_the_profile_and_console_calls_count_as_functions() {
    let project = Project::with(&[("a;&b&.lua", SLOW)]);
    let run = "a;&b&.lua --headless --frames 400";
    let report = project.run(&format!("{run} --profile p.folded")).exits(0).stderr;
    let after = |heading: &str| report.split_once(heading).unwrap().1.lines().nth(1).unwrap();
    assert!(after("with calls  function").ends_with("%  planted (a &b&.lua:1)"), "{report}");
    assert!(after("own  line").ends_with("a;&b&.lua:4 in planted"), "{report}");
    assert!(after("slowest frames").contains("  frame "), "{report}");

    let folded = project.read("p.folded");
    let stacks: Vec<_> = folded.lines().map(|line| line.rsplit_once(' ').unwrap()).collect();
    assert!(stacks.iter().all(|(_, count)| count.parse::<u64>().is_ok()));
    for stack in ["TIC (#:11);planted (#:1)", "TIC (#:11);draw (#:8);circ"] {
        assert!(stacks.iter().any(|it| it.0 == stack.replace('#', "a &b&.lua")), "{folded}");
    }

    for _ in 0..2 {
        project.run(&format!("{run} --profile p.svg").replace("400", "50")).exits(0);
    }
    let svg = project.read("p.svg");
    let mut reader = quick_xml::Reader::from_str(&svg);
    while reader.read_event().unwrap() != quick_xml::events::Event::Eof {}
    assert!(svg.contains("<title>planted (a &amp;b&amp;.lua:1): "));
}

#[test]
fn a_profile_needs_a_known_extension_and_replaces_no_drawing() {
    let project = Project::with(&[("a.lua", SLOW), ("logo.svg", "<svg/>")]);
    project
        .run("a.lua --headless --frames 1 --profile p.txt")
        .exits(2)
        .complains(".svg or .folded");
    project
        .run("a.lua --headless --frames 1 --profile logo.svg")
        .exits(2)
        .complains("no flame graph");
}

const GAME: &str = "local rules = require 'rules'
include 'part'
function TIC()
  if btn(0) then
    rules.up()
  elseif btn(1) then
    -- <b>never</b>
    down()
  end
end";

fn project() -> Project {
    Project::with(&[
        ("game.lua", GAME),
        ("part.lua", "function down()\n  y = 1\n  z = 2\nend"),
        ("rules.lua", "return {\n  up = function()\n    return 1\n  end,\n}"),
        ("tests/idle.tape", "cart ../game.lua\nframes 2"),
        (
            "tests/deep/up_test.lua",
            "test('up', function() boot('../../game.lua'):hold('up', 1) end)",
        ),
    ])
}

#[test]
fn coverage_joins_what_tapes_and_scripts_ran_in_carts_modules_and_included_files() {
    let project = project();
    let ran = project.run("test --coverage out/lcov.info").exits(0);
    ran.prints("coverage: game.lua: 83% of 6 lines; missed 8\ncoverage: part.lua: 33% of 3 lines; missed 2-3; never called down\n");
    let lcov = project.read("out/lcov.info");
    assert!(lcov.starts_with("TN:\nSF:game.lua\nFN:3,TIC\nFNDA:1,TIC\nFNF:1\nFNH:1\nDA:1,1\nDA:3,1\nDA:4,1\nDA:5,1\nDA:6,1\nDA:8,0\nLF:6\nLH:5\nend_of_record\n"), "{lcov}");
    assert!(
        lcov.contains("SF:rules.lua\nFN:2,up\nFNDA:1,up\nFNF:1\nFNH:1\nDA:1,1\nDA:2,1\nDA:3,1\n"),
        "{lcov}"
    );
    let report = project.read("test-results/report.html");
    assert!(report.contains("\"missed\">    8      down()") && report.contains("&lt;b&gt;never"));
    project.run("test --coverage game.lua").exits(2).complains("Lua code");
}

#[test]
fn coverage_lists_every_module_that_a_build_would_take_and_no_other() {
    let project = Project::with(&[
        ("game.lua", "function TIC() if btn(4) then require 'boss' end end"),
        ("boss.lua", "require 'fx.rage'\nrequire 'empty'\nrequire 'vmath'\nfunction roar() end"),
        ("fx/rage.lua", "this does\n\nnot compile"),
        ("empty.lua", ""),
        ("notes.lua", "x = 1"),
        ("tests/idle.tape", "cart ../game.lua\nframes 2"),
    ]);
    project.run("test --coverage lcov.info").exits(0).prints(
        "coverage: boss.lua: 0% of 4 lines; missed 1-4; never called roar\ncoverage: empty.lua: no code\n\
         coverage: fx/rage.lua: 0% of 2 lines; missed 1-3\ncoverage: game.lua: 100% of 1 line\nreport:",
    );
    assert!(project.read("lcov.info").contains("SF:boss.lua\nFN:4,roar\nFNDA:0,roar\n"));
}

#[test]
fn a_function_that_never_ran_is_missed_although_its_line_has_defined_it() {
    let game = format!(
        "function Heart(hero) hero.hp = 2 end
         function empty()
         end
         twins = {{ function() return 1 end, function() return 2 end }}
         a, b = {{ go = function() end }}, nil
         b = {{ go = function() end }}
         function TIC() twins[2]() b.go() end{}",
        "\nx = 1".repeat(500)
    );
    let project =
        Project::with(&[("game.lua", &game), ("tests/a.tape", "cart ../game.lua\nframes 2")]);
    project
        .run("test --coverage lcov.info")
        .prints("99% of 506 lines; missed 1-5; never called Heart, empty, function@4, go@5\n");
    let calls = "FNDA:0,function@4\nFNDA:1,function@4#2\nFNDA:0,go@5\nFNDA:1,go@6\nFNDA:1,TIC\nFNF:7\nFNH:3\n";
    assert!(project.read("lcov.info").contains(calls));
}

#[test]
fn the_end_of_a_function_does_not_count_for_a_statement_on_its_line() {
    let game = "function TIC() if btn(0) then\ncls() end end";
    Project::with(&[("game.lua", game), ("tests/a.tape", "cart ../game.lua\nframes 2")])
        .run("test --coverage lcov.info")
        .prints("50% of 2 lines; missed 2\n");
}

#[test]
fn fuzzing_tells_which_lines_it_reached() {
    let ran = project().run("fuzz game.lua --time 2 --coverage lcov.info").exits(0);
    ran.prints("coverage: part.lua: 100% of 3 lines\n");
}

#[test]
fn a_failed_test_shows_the_failing_functions_locals() {
    let project = project();
    project.write("part.lua", "function down(by) local to = { y = 4 } return to.y + by end");
    project.write("tests/idle.tape", "cart ../game.lua\n1 down");
    project.write("tests/deep/up_test.lua", "boot('../../game.lua'):hold('down', 1)");
    let stdout = project.run("test").exits(1).stdout;
    assert_eq!(
        [stdout.matches("  by = nil\n").count(), stdout.matches("  to = {y = 4}\n").count()],
        [2, 2]
    );
}
