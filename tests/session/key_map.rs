//! Keys that are rebound in the middle of a play.

use super::*;

#[test]
fn a_rebound_key_presses_only_its_new_button_and_the_play_can_be_repeated() {
    let code = "n=0 function TIC() n=n+1 pix(n,btn(),12) trace(btn()..' '..tostring(key(26))) end";
    let z = Key::from_name("z").unwrap();
    let mut devices = Devices::new(Setup::default().key_buttons());
    devices.set_keys(1 << z.code());
    let mut game = start(code);
    game.advance(&mut |_| devices.sample(false));

    let (key_buttons, mut key_map) = (vec![(z, Button::B)], [0; 32]);
    key_map[5] = z.code();
    assert_eq!(game.rebind_keys(&key_buttons, key_map), [z]);
    devices.set_key_buttons(key_buttons);
    game.advance(&mut |_| devices.sample(false));
    assert_eq!(traced(&mut game), ["16 true", "32 false"]);
    let (take, _) = game.recorded();
    assert_eq!(take.setup.key_map, Setup::default().key_map);
    assert_eq!(headless(code, take.inputs), game.at().1);

    game.reload(cart(code), Reload::Restart, &mut |_| devices.sample(false));
    game.advance(&mut |_| devices.sample(false));
    assert_eq!(traced(&mut game), ["32 true", "32 true"]);
}
