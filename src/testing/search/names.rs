//! What a variable's name suggests. A guess from here only weights the search, which also works without it.

const HEALTH: [&str; 9] =
    ["hp", "health", "life", "heart", "hearts", "energy", "shield", "vida", "vie"];
const LIVES: [&str; 4] = ["lives", "lifes", "vidas", "vies"];
const SUPPLIES: [&str; 6] = ["fuel", "stamina", "mana", "ammo", "oxygen", "air"];
const DEATHS: [&str; 4] = ["dead", "dying", "died", "gameover"];
const SPEEDS: [&str; 10] =
    ["vx", "vy", "dx", "dy", "vel", "velx", "vely", "velocity", "speed", "spd"];
const FOES: [&str; 5] = ["boss", "enem", "monster", "foe", "mob"];
const CHAPTERS: [&str; 12] = [
    "level", "lvl", "lv", "stage", "room", "phase", "floor", "wave", "scene", "mode", "screen",
    "area",
];
/// What is kept from one life to the next makes a new start look like a new place.
const SCORECARD: [&str; 9] =
    ["best", "high", "highscore", "hiscore", "hi", "record", "deaths", "tries", "attempts"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// Less is worse, and none is a loss.
    Health,
    /// Any fall is a loss.
    Lives,
    /// Less is worse.
    Supply,
    /// It turns true at a loss.
    Death,
    Speed,
    Chapter,
    Scorecard,
    Unknown,
}

pub fn meaning(path: &str) -> Meaning {
    let words = words(path.rsplit('.').next().unwrap_or(path));
    let has = |known: &[&str]| words.iter().any(|word| known.contains(&word.as_str()));
    let lower = path.to_lowercase();
    let is_own = !has(&["max"]) && !FOES.iter().any(|foe| lower.contains(foe));
    if has(&SCORECARD) {
        Meaning::Scorecard
    } else if has(&LIVES) && is_own {
        Meaning::Lives
    } else if has(&HEALTH) && is_own {
        Meaning::Health
    } else if has(&SUPPLIES) && is_own {
        Meaning::Supply
    } else if has(&DEATHS) && is_own {
        Meaning::Death
    } else if has(&SPEEDS) {
        Meaning::Speed
    } else if has(&CHAPTERS) {
        Meaning::Chapter
    } else {
        Meaning::Unknown
    }
}

/// The table that a variable is in; empty for a global or a local.
pub fn owner(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(owner, _)| owner)
}

/// For `room * 240 + hero.x`, `room` and `hero.x`.
pub fn paths_in(expression: &str) -> impl Iterator<Item = String> {
    let parts = expression.split(|c: char| !c.is_alphanumeric() && !"_.[]".contains(c));
    parts.filter(|part| part.starts_with(|c: char| c.is_alphabetic() || c == '_')).map(String::from)
}

/// The paths that the y which goes with an x may have: `hero.y` for `hero.x`, `posY` for `posX`, `at[2]` for `at[1]`.
pub fn partners_of_x(path: &str) -> impl Iterator<Item = String> {
    [("x", "y"), ("X", "Y"), ("[1]", "[2]"), ("col", "row")].into_iter().flat_map(move |(x, y)| {
        let swap = move |(at, _)| format!("{}{y}{}", &path[..at], &path[at + x.len()..]);
        path.rmatch_indices(x).map(swap)
    })
}

/// `curLevel_2` has `cur` and `level`.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for letter in name.chars() {
        if !letter.is_alphabetic() || was_lower && letter.is_uppercase() {
            spaced.push(' ');
        }
        spaced.extend(letter.to_lowercase().filter(|letter| letter.is_alphabetic()));
        was_lower = letter.is_lowercase();
    }
    spaced.split_whitespace().map(String::from).collect()
}

pub fn is_of_players(path: &str) -> bool {
    let lower = path.to_lowercase();
    lower.contains("hero") || lower.contains("player")
}
