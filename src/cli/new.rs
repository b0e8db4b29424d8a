//! `cartwheel new`: a small game to start from, with a test, CI and editor support.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use cartwheel_machine::text::printable;
use clap::{Args, ValueHint};

use super::{folder, origin};
use crate::terminal::{Failure, output};

/// A file of the project, and its source in this repository.
macro_rules! project_file {
    ($name:literal) => {
        project_file!($name, concat!("templates/game/", $name))
    };
    ($name:literal, $source:expr) => {
        ($name, include_bytes!(concat!("../", $source)) as &[u8])
    };
}

const GAME: &[(&str, &[u8])] = &[
    project_file!("README.md"),
    project_file!("body.lua"),
    project_file!("tiles.png"),
    project_file!("level.tmx"),
    project_file!("game.sound"),
    project_file!("tests/every-star.tape"),
    project_file!("tests/first-stars.tape"),
    project_file!("tests/first-stars.golden/start.png"),
    project_file!("tests/first-stars.golden/two-stars.png"),
    project_file!("tests/rules_test.lua"),
    project_file!(".gitignore", "templates/game/gitignore"),
];

const WORKFLOW: &str = ".github/workflows/test.yml";

#[derive(Args)]
#[command(after_help = "Example:\n  cartwheel new my-game")]
pub struct NewArgs {
    /// The folder to make, or an empty one to fill
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
}

/// What an editor needs to complete, check and debug a project's code.
pub fn editor_files<'a>() -> impl IntoIterator<Item = (&'a str, &'a [u8])> {
    [
        project_file!(".luarc.json", "templates/game/luarc.json"),
        project_file!(".vscode/launch.json", "templates/game/launch.json"),
        project_file!("definitions/console.lua", "templates/definitions/console.lua"),
        project_file!("definitions/language.lua", "templates/definitions/language.lua"),
        project_file!("definitions/test.lua", "templates/definitions/test.lua"),
        ("definitions/cartwheel/level.lua", cartwheel_runtime::cart::LEVEL),
        ("definitions/vmath.lua", cartwheel_runtime::cart::VMATH),
    ]
}

pub fn run(args: &NewArgs) -> Result<(), Failure> {
    // Games on one web host share their storage, so no other may have this.
    let saveid = format!("-- saveid: {:016x}", RandomState::new().hash_one(0));
    let main =
        include_str!("../templates/game/main.lua").replacen("-- saveid: star-hop", &saveid, 1);
    let (url, commit) = origin::source();
    let workflow = include_str!("../templates/game/workflow.yml")
        .replacen("CARTWHEEL_GIT: \"\"", &format!("CARTWHEEL_GIT: \"{url}\""), 1)
        .replacen("CARTWHEEL_REV: \"\"", &format!("CARTWHEEL_REV: \"{commit}\""), 1);
    let filled_in = [("main.lua", main.as_bytes()), (WORKFLOW, workflow.as_bytes())];
    folder::fill(&args.folder, GAME.iter().copied().chain(filled_in).chain(editor_files()))?;
    output::print(printable(&format!(
        "made a game in {}\n\n  cd {}\n  \
         cartwheel main.lua                    play it, and edit it as it runs\n  \
         cartwheel test                        check that it shows the same frames\n  \
         cartwheel build main.lua -o game.zip  make a web page, for itch.io",
        args.folder.display(),
        output::shell_word(&args.folder),
    )));
    if url.is_empty() || commit.is_empty() {
        output::print(format!(
            "\nFor CI, say at the top of {WORKFLOW} where cartwheel is to be fetched from."
        ));
    }
    Ok(())
}
