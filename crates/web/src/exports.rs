//! The functions that the page calls. They take and give only numbers; `page/core.js` gives those names.

use std::cell::RefCell;
use std::mem::take;

use cartwheel_machine::{Button, Key, MouseButton, Setup};
use cartwheel_runtime::Pointer;
use cartwheel_runtime::session::{Command, Direction, Motion};

use crate::host::{Topic, tell};
use crate::player::{Opening, Player};

thread_local! {
    /// The file's name, the cart's name, the cart, the tape, the saved slots, the console's key map, and a key's code
    /// and a button's id for each binding.
    static INBOX: RefCell<[Vec<u8>; 7]> = RefCell::default();
    static PLAYER: RefCell<Option<Player>> = const { RefCell::new(None) };
    static STATUS: RefCell<[f64; 13]> = RefCell::default();
}

fn with_player<T>(work: impl FnOnce(&mut Player) -> T) -> T {
    PLAYER.with_borrow_mut(|player| work(player.as_mut().expect("a cart is open")))
}

/// Room for the page to put one of the things that [`open_cart`] and [`bind_keys`] read.
#[unsafe(no_mangle)]
extern "C" fn inbox(index: usize, length: usize) -> *mut u8 {
    INBOX.with_borrow_mut(|inbox| {
        inbox[index] = vec![0; length];
        inbox[index].as_mut_ptr()
    })
}

/// An empty tape, and a `stop_at` below 0, stand for none. Tells the error if it gives false.
#[unsafe(no_mangle)]
extern "C" fn open_cart(is_live: bool, seed: u32, epoch: f64, stop_at: f64, dev: bool) -> bool {
    std::panic::set_hook(Box::new(|panic| tell(Topic::Warning, panic.to_string())));
    let [file, name, cart, tape, saved, key_map, _] = INBOX.with_borrow_mut(take);
    let slot = |n: usize| saved.as_chunks().0.get(n).map_or(0, |bytes| u32::from_le_bytes(*bytes));
    let (saved, epoch) = (std::array::from_fn(slot), epoch as u64);
    let key_map = key_map_or_usual(key_map);
    let opened = Player::open(Opening {
        file: String::from_utf8_lossy(&file).into(),
        name: String::from_utf8_lossy(&name).into(),
        cart,
        tape: Some(tape).filter(|tape| !tape.is_empty()),
        live: is_live.then_some(Setup { seed, epoch, saved, interactive: true, key_map }),
        stop_at: (stop_at >= 0.0).then_some(stop_at as u64),
        keeps_past: dev,
    });
    let opened = opened.inspect_err(|error| tell(Topic::Error, error.to_string()));
    opened.map(|player| PLAYER.set(Some(player))).is_ok()
}

#[unsafe(no_mangle)]
extern "C" fn bind_keys() {
    let [.., key_map, pairs] = INBOX.with_borrow_mut(take);
    let binding = |&[code, id]: &[u8; 2]| Key::from_code(code).zip(Button::all().nth(id.into()));
    let key_buttons = pairs.as_chunks().0.iter().filter_map(binding).collect();
    with_player(|player| player.rebind(key_buttons, key_map_or_usual(key_map)));
}

fn key_map_or_usual(bytes: Vec<u8>) -> [u8; 32] {
    bytes.try_into().unwrap_or(Setup::default().key_map)
}

#[unsafe(no_mangle)]
extern "C" fn tape_length() -> f64 {
    with_player(|player| player.tape_length as f64)
}

#[unsafe(no_mangle)]
extern "C" fn check_frame() -> bool {
    with_player(Player::check_frame)
}

#[unsafe(no_mangle)]
extern "C" fn beat() -> bool {
    with_player(Player::advance)
}

/// The milliseconds between beats, or -1 while the game stands still.
#[unsafe(no_mangle)]
extern "C" fn period() -> f64 {
    with_player(|Player { session, .. }| {
        let period = session.period().filter(|_| !session.has_ended());
        period.map_or(-1.0, |period| period.as_secs_f64() * 1000.0)
    })
}

/// `command` is an index into `COMMANDS` of core.js. `number` is a menu's entry, or a frame.
#[unsafe(no_mangle)]
extern "C" fn obey(command: usize, number: f64) {
    let commands = [
        Command::Pause,
        Command::Slow,
        Command::Hold(Direction::Back),
        Command::LetGo(Direction::Back),
        Command::Hold(Direction::Forward),
        Command::LetGo(Direction::Forward),
        Command::Suspend(true),
        Command::Suspend(false),
        Command::Pick(number as u8),
        Command::Reset,
        Command::TakeOver,
        Command::Snap,
        Command::Seek(number as u64),
    ];
    with_player(|player| player.command(commands[command]));
}

/// Brings the [`picture`] up to date, and gives the fields of `Status` in core.js.
#[unsafe(no_mangle)]
extern "C" fn look() -> *const f64 {
    let status = with_player(|player| {
        player.look();
        let view = &player.view;
        let (motion, slowness) = match view.motion {
            Motion::Playing => (0, 1),
            Motion::Slow(slowness) => (0, slowness),
            Motion::Paused => (1, 1),
            Motion::Rewinding => (2, 1),
            Motion::FastForward => (3, 1),
            Motion::CatchingUp(..) => (4, 1),
        };
        let pointer: u32 = match view.pointer {
            Pointer::Arrow => 0,
            Pointer::Hand => 1,
            Pointer::Text => 2,
            Pointer::Hidden | Pointer::Sprite(_) => 3,
            Pointer::Captured => 4,
        };
        let keys_read = |word: u32| f64::from((view.keys_read >> (32 * word)) as u32);
        [
            view.frame as f64,
            view.history.0 as f64,
            view.history.1 as f64,
            f64::from(motion),
            slowness.into(),
            pointer.into(),
            view.plays_tape.into(),
            view.crash.is_some().into(),
            player.session.has_ended().into(),
            view.buttons_read.into(),
            keys_read(0),
            keys_read(1),
            keys_read(2),
        ]
    });
    STATUS.with_borrow_mut(|kept| {
        *kept = status;
        kept.as_ptr()
    })
}

#[unsafe(no_mangle)]
extern "C" fn picture() -> *const [u8; 4] {
    with_player(|player| player.view.picture.pixels().as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn samples() -> *const i16 {
    with_player(|player| player.session.console().samples().as_ptr())
}

/// Bit n of the two halves is the key with code n.
#[unsafe(no_mangle)]
extern "C" fn set_keys(low: u64, high: u64) {
    with_player(|player| player.devices.set_keys(u128::from(high) << 64 | u128::from(low)));
}

#[unsafe(no_mangle)]
extern "C" fn set_buttons(buttons: u32) {
    with_player(|player| player.devices.set_pad_buttons(buttons));
}

#[unsafe(no_mangle)]
extern "C" fn point(is_inside: bool, x: i16, y: i16) {
    with_player(|player| player.devices.pointer = is_inside.then_some((x, y)));
}

/// `button` is 0, 1 or 2: left, middle or right.
#[unsafe(no_mangle)]
extern "C" fn click(button: usize, is_down: bool) {
    let button = [MouseButton::Left, MouseButton::Middle, MouseButton::Right][button];
    with_player(|player| player.devices.click(button, is_down));
}

#[unsafe(no_mangle)]
extern "C" fn add_motion(x: f64, y: f64) {
    with_player(|player| player.devices.add_motion((x, y)));
}

#[unsafe(no_mangle)]
extern "C" fn add_scroll(x: f64, y: f64) {
    with_player(|player| player.devices.add_scroll((x, y)));
}

#[unsafe(no_mangle)]
extern "C" fn settle_input() {
    with_player(|player| player.devices.settle());
}
