//! Files that Aseprite saved, against the pictures that it exported from them.

use std::fs;

use super::Sprite;
use super::flatten::Flattener;

/// `NAME.aseprite` goes with `NAME.png`, or with `NAME_01.png` and so on for its frames.
///
/// Pictures from before 2025 differ in hue and saturation layers, by a fault that Aseprite has since mended.
#[test]
#[ignore = "needs files that Aseprite itself exported, in the folder CARTWHEEL_ASEPRITE_SAMPLES"]
fn real_files_match_their_exported_pictures() {
    let folder = std::env::var("CARTWHEEL_ASEPRITE_SAMPLES").unwrap();
    let (mut compared, mut wrong) = (0, Vec::new());
    for picture in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let Some(stem) = picture.to_str().unwrap().strip_suffix(".png") else { continue };
        let numbered = stem.rsplit_once('_').and_then(|(name, n)| Some((name, n.parse().ok()?)));
        let source = |(name, frame): (&str, usize)| {
            Some((fs::read(format!("{name}.aseprite")).ok()?, frame - 1))
        };
        let Some((file, frame)) = source((stem, 1)).or_else(|| source(numbered?)) else {
            println!("{stem}.png is no frame of a sprite");
            continue;
        };
        let sprite = Sprite::read(&file).unwrap();
        let ours: Vec<_> =
            Flattener::new(&sprite).frame(frame).unwrap().iter().map(|it| it.rgba).collect();
        let theirs = image::open(&picture).unwrap().to_rgba8();
        let error = |(a, b): (&[u8; 4], &image::Rgba<u8>)| match a[3] | b[3] {
            0 => 0,
            _ => (0..4).map(|at| a[at].abs_diff(b[at])).fold(0, u8::max),
        };
        let errors =
            Vec::from_iter(ours.iter().zip(theirs.pixels()).map(error).filter(|&it| it > 0));
        if ours.len() != theirs.pixels().len() || !errors.is_empty() {
            let worst = errors.iter().max();
            wrong.push(format!("{stem}: {} of {} pixels, by {worst:?}", errors.len(), ours.len()));
        }
        compared += 1;
    }
    assert!(compared > 0 && wrong.is_empty(), "of {compared}, these differ: {wrong:#?}");
    println!("{compared} pictures match");
}
