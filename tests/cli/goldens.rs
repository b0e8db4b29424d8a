//! `cartwheel test` on tapes: goldens, pins, blessing, choosing tests, and the reports.

use std::fs;

use crate::project::Project;
use image::{DynamicImage, Rgb};
use quick_xml::events::Event;

const GAME: &str = "x=0 function TIC() if btn(3) then x=x+1 end cls(1) rect(x,9,8,8,4) end";
const WALK: &str = "cart ../game.lua\n2 right\nsnap 1 start\nsnap 20 end";
const END: &str = "tests/walk.golden/end.png";

fn blessed() -> Project {
    let project = Project::with(&[("game.lua", GAME), ("tests/walk.tape", WALK)]);
    project.run("test --bless").exits(0).prints("added tests/walk.golden/end.png");
    project
}

#[test]
fn a_tape_from_beside_the_cart_runs_in_tests_and_below() {
    let tape = WALK.replace("../", "");
    let files = [
        ("game.lua", GAME),
        ("tests/a.tape", &tape),
        ("tests/bugs/b.tape", &tape),
        ("c/c.tape", &tape),
    ];
    let project = Project::with(&files);
    project.run("test tests --bless").exits(0).prints("added tests/bugs/b.golden/end.png");
    project.run("test tests").exits(0).prints("2 passed");
    project.run("test c").exits(1).prints("c/game.lua");
}

/// Each test's name and failure message, by a real XML parser. The totals must agree with them.
fn junit(project: &Project) -> Vec<(String, Option<String>)> {
    let xml = project.read("junit.xml");
    assert!(
        !xml.contains(|c: char| c.is_control() && !c.is_whitespace()),
        "XML has no such character"
    );
    let mut reader = quick_xml::Reader::from_str(&xml);
    let (mut cases, mut totals) = (Vec::<(String, Option<String>)>::new(), None);
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => {
                let get = |name| {
                    tag.try_get_attribute(name)
                        .unwrap()
                        .unwrap()
                        .normalized_value(quick_xml::XmlVersion::Explicit1_0)
                        .unwrap()
                        .into_owned()
                };
                match tag.name().as_ref() {
                    b"testsuites" => totals = Some((get("tests"), get("failures"))),
                    b"testcase" => cases.push((get("name"), None)),
                    b"failure" => cases.last_mut().unwrap().1 = Some(get("message")),
                    other => assert!(matches!(other, b"testsuite" | b"skipped")),
                }
            }
            Event::Text(text) => drop(text.decode().unwrap()),
            Event::GeneralRef(name) => {
                assert!(quick_xml::escape::resolve_xml_entity(&name.decode().unwrap()).is_some())
            }
            Event::Eof => break,
            _ => {}
        }
    }
    let failures = cases.iter().filter(|(_, failure)| failure.is_some()).count();
    assert_eq!(totals, Some((cases.len().to_string(), failures.to_string())));
    cases
}

fn only_failure(project: &Project) -> String {
    project.run("test --junit junit.xml").exits(1).prints("FAIL tests/walk.tape");
    let [(name, failure)] = &junit(project)[..] else { panic!("there is one test") };
    assert_eq!(name, "tests/walk.tape");
    failure.clone().unwrap()
}

#[test]
fn a_blessed_test_passes_from_any_folder_and_writes_nothing() {
    let project = blessed();
    project.run("test").exits(0).prints("ok   tests/walk.tape\n\n1 passed, 0 failed");
    assert!(
        project
            .command("test .")
            .current_dir(project.path("tests"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(project.list(""), ["game.lua", "tests"]);
    project.run("game.lua --headless --input tests/walk.tape --screenshot end.png").exits(0);
    assert_eq!(project.picture(END), project.picture("end.png"));
}

#[test]
fn a_one_pixel_change_fails_and_explains_itself() {
    let project = blessed();
    let golden = fs::read(project.path(END)).unwrap();
    project.write("game.lua", format!("{GAME} function OVR() if x>0 then pix(200,100,2) end end"));
    let message = "snap `end` in frame 20: 1 pixel differs: 200,100 is #b13e53, not #5d275d";
    assert_eq!(only_failure(&project), message);
    project.run("test").prints("cartwheel run game.lua --input tests/walk.tape --stop-at 20");
    assert_eq!(fs::read(project.path(END)).unwrap(), golden);

    let folder = format!("test-results/{}", project.list("test-results")[2]);
    assert_eq!(
        project.picture(&format!("{folder}/end.actual.png"))[(200, 100)],
        Rgb([0xb1, 0x3e, 0x53])
    );
    let difference = project.picture(&format!("{folder}/end.diff.png"));
    let marked = difference.enumerate_pixels().filter(|(.., Rgb([r, g, _]))| r != g);
    assert_eq!(marked.map(|(x, y, _)| (x, y)).collect::<Vec<_>>(), [(200, 100)]);
    assert!(project.read("test-results/report.html").contains(message));

    project.write("game.lua", GAME);
    project.run("test").exits(0);
    assert_eq!(project.list("test-results"), [".gitignore"], "stale results are cleared");
}

#[test]
fn a_missing_or_unusable_golden_fails_until_it_is_blessed() {
    let project = blessed();
    fs::remove_file(project.path(END)).unwrap();
    assert!(only_failure(&project).contains("there is no golden"));
    assert!(!project.path(END).exists());
    image::RgbImage::new(256, 144).save(project.path(END)).unwrap();
    assert!(only_failure(&project).ends_with("is 256x144, not 240x136"));
    project.write(END, "not a picture");
    assert!(only_failure(&project).contains("not a readable PNG"));
    project
        .run("test --bless")
        .exits(0)
        .prints(&format!("updated {END}"))
        .prints("1 golden changed");
    project.run("test").exits(0);
}

#[test]
fn a_cart_error_fails_and_is_never_blessed() {
    let project = blessed();
    let golden = fs::read(project.path("tests/walk.golden/start.png")).unwrap();
    project.write(
        "game.lua",
        "function TIC()\n cls(3) trace('alive') if btn(3) then error('boom') end end",
    );
    project.run("test --bless").exits(1).prints("game.lua:2: boom").prints("trace: alive");
    assert_eq!(project.list("tests/walk.golden"), ["end.png", "start.png"]);
    assert_eq!(fs::read(project.path("tests/walk.golden/start.png")).unwrap(), golden);
    project.write("game.lua", "error('boom')");
    assert_eq!(only_failure(&project), "game.lua:1: boom");
    project.write("game.lua", format!("{GAME} function OVR() exit() end"));
    assert_eq!(only_failure(&project), "the cart exited in frame 1, before `snap 20 end`");
}

#[test]
fn a_golden_that_another_program_has_saved_still_passes_untouched() {
    let project = blessed();
    let picture = DynamicImage::from(project.picture(END));
    for resaved in [DynamicImage::from(picture.to_rgba8()), picture.to_rgb16().into()] {
        resaved.save(project.path(END)).unwrap();
        project.run("test").exits(0);
    }
    let mut indexed = Vec::new();
    let mut encoder = png::Encoder::new(&mut indexed, 240, 136);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette(vec![0x5d, 0x27, 0x5d, 0xff, 0xcd, 0x75]);
    let indices: Vec<u8> =
        picture.to_rgb8().pixels().map(|pixel| u8::from(pixel[0] == 0xff)).collect();
    encoder.write_header().unwrap().write_image_data(&indices).unwrap();
    project.write(END, &indexed);
    project.run("test --bless").exits(0).prints("0 goldens changed");
    assert_eq!(fs::read(project.path(END)).unwrap(), indexed);
}

#[test]
fn a_png_whose_palette_ends_within_a_colour_is_refused_wherever_it_is_read() {
    let project = blessed();
    for palette_length in [4, 5, 49] {
        for (name, width, height) in [(END, 240, 136), ("odd.png", 128, 128)] {
            let file = fs::File::create(project.path(name)).unwrap();
            let mut encoder = png::Encoder::new(file, width, height);
            encoder.set_color(png::ColorType::Indexed);
            encoder.set_palette(vec![0; palette_length]);
            let indices = vec![0; (width * height) as usize];
            encoder.write_header().unwrap().write_image_data(&indices).unwrap();
        }
        let cause = "its palette ends within a colour";
        assert!(only_failure(&project).ends_with(cause));
        project.write("art.lua", "-- tiles: odd.png\nfunction TIC() end");
        for start in ["art.lua", "odd.png", "game.lua --font odd.png"] {
            let ran = project.run(&format!("{start} --headless --frames 1"));
            ran.exits(2).complains("odd.png").complains(cause);
        }
    }
}

#[test]
fn blessing_removes_only_goldens_that_nothing_names_in_tests_that_ran() {
    let project = blessed();
    project.write("tests/other.tape", "cart ../game.lua\nsnap 1 new");
    for stray in
        ["walk.golden/old.png", "walk.golden/notes.md", "other.golden/old.png", "gone.golden/a.png"]
    {
        project.write(&format!("tests/{stray}"), "");
    }
    project.run("test --filter walk").exits(0);
    project.run("test --bless --filter WALK").exits(0).prints("removed tests/walk.golden/old.png");
    assert_eq!(project.list("tests/walk.golden"), ["end.png", "notes.md", "start.png"]);
    assert_eq!(project.list("tests/other.golden"), ["old.png"]);
    assert_eq!(project.list("tests/gone.golden"), ["a.png"]);

    project
        .run("test --bless")
        .exits(0)
        .prints("removed tests/gone.golden/a.png")
        .prints("3 goldens changed");
    assert_eq!(project.list("tests/other.golden"), ["new.png"]);
    assert!(!project.path("tests/gone.golden").exists());
}

#[test]
fn pins_catch_a_change_of_trace_or_sound_and_name_its_frame() {
    let game = |word: &str, frame: u32| {
        format!(
            "n=0 function TIC() n=n+1 trace(n==7 and '{word}' or n) if n=={frame} then poke(0xFF9C,9) end end"
        )
    };
    let project =
        Project::with(&[("tests/walk.tape", "cart ../game.lua\nframes 9\npin trace sound")]);
    project.write("game.lua", game("seven", 4));
    project.run("test").exits(1);
    project.run("test --bless").exits(0).prints("2 goldens changed");
    let trace = project.read("tests/walk.golden/trace.txt");
    assert_eq!(trace, project.run("game.lua --headless --frames 9").stdout);
    project.write("tests/walk.golden/trace.txt", trace.replace('\n', "\r\n"));
    project.run("test").exits(0);

    project.write("game.lua", game("sept", 4));
    assert_eq!(only_failure(&project), "trace line 7, in frame 7: expected `seven`, got `sept`");
    project.write("game.lua", game("seven", 6));
    assert_eq!(only_failure(&project), "the sound differs from frame 4 on");
}

#[test]
fn one_tests_trouble_fails_that_test_only() {
    let project = blessed();
    project.write("loop.lua", "while true do end");
    project.write("hog.lua", "t={} for i=1,1e9 do t[i]={} end");
    project.write("tests/a-loop.tape", "cart ../loop.lua\ntimeout 0.1");
    project.write("tests/b-hog.tape", "cart ../hog.lua");
    project.write("tests/c-lost.tape", "cart ../lost.lua");
    project.write("tests/d-typo.tape", "cart ../game.lua\n5 rigth");
    project.write("tests/e-no-cart.tape", "snap 1 a");
    project.write("tests/f-only-input.tape", "5 right");
    let ran =
        project.run("test --memory 8 --junit junit.xml").exits(1).prints("1 passed, 5 failed");
    ran.prints("tests/d-typo.tape:2: unknown input `rigth`; did you mean `right`?");
    assert_eq!(junit(&project)[5], ("tests/walk.tape".into(), None));
}

#[test]
#[cfg(unix)]
fn ctrl_c_reports_the_tests_that_ended() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;

    let project = blessed();
    project.write("tests/year.tape", "cart ../game.lua\nframes 1900000000");
    let mut command = project.command("test --junit junit.xml");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    crate::project::ctrl_c(child).exits(130).prints("1 passed, 0 failed, 1 not run");
    assert_eq!(junit(&project).len(), 2);
    assert_eq!(project.read("junit.xml").matches("<skipped/>").count(), 1);
}

#[test]
fn shards_split_the_tests_with_none_lost_or_repeated() {
    let project = Project::with(&[("game.lua", GAME)]);
    (0..5).for_each(|n| project.write(&format!("tests/{n}/a.tape"), "cart ../../game.lua"));
    let list = |flags: &str| project.run(&format!("test --list {flags}")).exits(0).stdout;
    assert_eq!(list("--shard 1/2"), "tests/0/a.tape\ntests/2/a.tape\ntests/4/a.tape\n");
    assert_eq!(list("--shard 2/2"), "tests/1/a.tape\ntests/3/a.tape\n");
    assert_eq!(list("tests/1 tests/1/a.tape"), "tests/1/a.tape\n");
    project.run("test --shard 6/6").exits(0).prints("0 passed");
    project.run("test --shard 0/2").exits(2);
}

#[test]
fn finding_no_test_exits_2() {
    Project::with(&[]).run("test").exits(2).complains("no test was found");
    Project::with(&[("tests/input.tape", "1 a")])
        .run("test")
        .exits(2)
        .complains("no test was found");
    let project = blessed();
    project.run("test --filter nothing").exits(2).complains("none of 1 test");
    project.run("test game.lua").exits(2).complains("is not a test");
    project.run("test tests/wlak.tape").exits(2).complains("did you mean tests/walk.tape?");
}

#[test]
#[cfg(unix)]
fn names_and_messages_stay_text_in_every_report() {
    let project = Project::with(&[("it's.lua", r#"error('<script>"&\27[2J\0]]>')"#)]);
    project.write("tests/<b>$(x).tape", "cart ../it's.lua");
    let ran = project.run("test --junit junit.xml").exits(1);
    let ran = ran.prints(r#"cartwheel run "it's.lua" --input 'tests/<b>$(x).tape' --stop-at 1"#);
    assert!(!ran.stdout.contains('\x1b'));
    let (name, failure) = junit(&project).remove(0);
    assert_eq!(name, "tests/<b>$(x).tape");
    assert!(failure.unwrap().starts_with(r#"it's.lua:1: <script>"&\x1b[2J"#));
    let page = project.read("test-results/report.html");
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<b>"));
}
