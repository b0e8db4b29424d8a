//! The pages, on a cart that pokes its own art and sound.

use cartwheel_machine::Input;
use cartwheel_runtime::cart::{Loaded, SheetFile};
use cartwheel_runtime::{Cart, Options};

use super::*;
use crate::host;
use crate::window::sound::Speaker;

const RED: [u8; 4] = [0xB1, 0x3E, 0x53, 255];
const CART: &str = "function TIC()
  memset(0x4000+32*18, 0x22, 32) memset(0x4000+32*300, 0x22, 32) fset(18, 3, true)
  mset(5, 7, 18) mset(200, 100, 18)
  vbank(1) poke(0x3FC0+6, 1) poke(0x3FC0+7, 2) poke(0x3FC0+8, 3)
  poke(0x100E4+66*17+60, 4)
end";

fn viewer(detail: i32, page: &str) -> Viewer {
    let cart = Cart::from_bytes("game.lua", CART.as_bytes()).unwrap();
    let mut console = host::console(&cart, Options::default()).unwrap();
    console.tick(&Input::default()).unwrap();
    let mut viewer = Viewer::new(Jukebox::new(Speaker::unplugged()));
    viewer.set_open(true);
    viewer.show(console.assets());
    viewer.fit(detail);
    viewer.key(page, false);
    viewer
}

fn drawn(viewer: &Viewer) -> Composite {
    let mut composite = Composite::default();
    viewer.draw(&mut composite, 1);
    composite
}

/// The first position that has this colour.
fn find(viewer: &Viewer, colour: [u8; 4]) -> Option<(i32, i32)> {
    let composite = drawn(viewer);
    let at = composite.pixels.iter().position(|&pixel| pixel == colour)? as i32;
    Some((at % composite.width(), at / composite.width()))
}

fn cell(viewer: &Viewer) -> ((i32, i32), u8) {
    viewer.map.selection(&viewer.subject().unwrap())
}

#[test]
fn pointing_at_what_is_drawn_names_it_at_any_scale() {
    for detail in [1, 2, 3, 5] {
        for (page, id, cells) in [(0, "18", Some("2")), (1, "300", None)] {
            let mut viewer = viewer(detail, &(page + 1).to_string());
            viewer.point(find(&viewer, RED));
            let facts = viewer.sheets[page].facts(&viewer.subject().unwrap());
            assert_eq!((&*facts[0].1, facts.get(3).map(|it| &*it.1)), (id, cells));
        }
        let mut viewer = viewer(detail, "3");
        viewer.point(find(&viewer, RED));
        assert_eq!(cell(&viewer), ((5, 7), 18));
        viewer.key("4", false);
        viewer.point(find(&viewer, [1, 2, 3, 255]));
        assert_eq!(viewer.palette.selection(), (1, 2));
    }
}

#[test]
fn only_a_tile_that_came_from_a_file_shows_its_name() {
    let shown = |name: &str, steps: usize| {
        let mut cart = Loaded::parse("a.lua", "lua", b"function TIC() end").unwrap();
        let frames = vec![vec![257], vec![258]];
        cart.sheet_files.push(SheetFile { name: name.into(), bank: 0, frames });
        let mut viewer = viewer(1, "2");
        viewer.show(host::console(&cart.finish(), Options::default()).unwrap().assets());
        (0..steps).for_each(|_| viewer.button(Button::RIGHT, false));
        drawn(&viewer)
    };
    let long = |name: &str| format!("{}{name}", "folder/".repeat(9));
    assert!(shown("fox.ase", 0) == shown("bat.ase", 0));
    assert!(shown(&long("fox.ase"), 2) != shown(&long("bat.ase"), 2));
}

#[test]
fn the_sheets_take_either_palette() {
    let mut viewer = viewer(1, "1");
    let at = find(&viewer, RED).unwrap();
    viewer.key("v", false);
    assert_eq!((find(&viewer, RED), find(&viewer, [1, 2, 3, 255])), (None, Some(at)));
}

#[test]
fn zooming_and_dragging_keep_the_cell_under_the_pointer() {
    let mut viewer = viewer(3, "3");
    viewer.point(Some((380, 200)));
    viewer.scroll(2.0);
    let (before, picture) = (cell(&viewer), drawn(&viewer));
    [0.5, 0.5, 3.0].into_iter().for_each(|notches| viewer.scroll(notches));
    assert!(cell(&viewer) == before && drawn(&viewer) != picture);
    viewer.click(true);
    viewer.point(Some((100, 300)));
    viewer.click(false);
    assert_eq!(cell(&viewer), before);
    viewer.point(Some((380, 200)));
    assert_ne!(cell(&viewer), before);
}

#[test]
fn the_keys_reach_any_cell_and_bring_it_into_view() {
    let mut viewer = viewer(1, "3");
    (0..20).for_each(|_| _ = viewer.key("equals", false));
    assert_eq!(find(&viewer, RED), None);
    let moves = [(Button::RIGHT, 6, 20), (Button::DOWN, 5, 15)];
    for (button, leaps, steps) in moves {
        (0..leaps + steps).for_each(|press| viewer.button(button, press < leaps));
    }
    assert_eq!(cell(&viewer), ((200, 100), 18));
    assert!(find(&viewer, RED).is_some());
    [Button::RIGHT, Button::DOWN].repeat(9).into_iter().for_each(|it| viewer.button(it, true));
    assert_eq!(cell(&viewer).0, (239, 135));
}

#[test]
fn a_sound_plays_until_it_is_chosen_again_or_the_viewer_closes() {
    let mut viewer = viewer(2, "5");
    let playing = |viewer: &Viewer| viewer.sounds.playing(&viewer.jukebox).map(|it| it.0);
    [Button::RIGHT, Button::DOWN, Button::A].into_iter().for_each(|it| viewer.button(it, false));
    assert_eq!(playing(&viewer), Some((1, 1)));
    viewer.button(Button::A, false);
    assert_eq!(playing(&viewer), None);
    viewer.button(Button::A, false);
    viewer.set_open(false);
    assert_eq!(playing(&viewer), None);
}

#[test]
fn tabs_turn_the_pages() {
    let mut viewer = viewer(4, "1");
    viewer.key("tab", true);
    assert_eq!(viewer.page, Page::Sounds);
    viewer.point(viewer.tabs().nth(2).map(|(.., area)| area.middle()));
    viewer.click(true);
    assert_eq!(viewer.page, Page::Map);
}
