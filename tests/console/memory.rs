//! What a console takes from the system stays bounded, however long it runs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use cartwheel_machine::Input;
use cartwheel_runtime::{Compilation, ErrorKind, Options};

use super::{boot, cart, play};
use crate::host;

thread_local! {
    /// The bytes that this thread has allocated, less those that it has freed.
    static HELD: Cell<isize> = const { Cell::new(0) };
    /// The lowest that `HELD` has been since a test set this.
    static LEAST_HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: the system's allocator does all the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size().cast_signed());
        // SAFETY: as the caller says.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size().cast_signed());
        LEAST_HELD.set(LEAST_HELD.get().min(HELD.get()));
        // SAFETY: as the caller says.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn a_cart_can_fill_its_heap_up_to_the_limit_and_no_further() {
    const LIMIT: usize = 12 << 20;
    let mut options = Options::default();
    (options.limits.memory, options.limits.compilation) = (LIMIT, Compilation::Off);
    let code = "local text = ('x'):rep(4000)
                function TIC() for i = 1, 25 do list = { list, text .. i } end end";
    let mut console = host::console(&cart(code), options).unwrap();
    let (before, mut most_used) = (HELD.get(), 0);
    let error = loop {
        let ticked = console.tick(&Input::default());
        // Segments of 2, 4 and 8 MB hold the heap, and their unused ends are never touched.
        assert!(HELD.get() - before < 15 << 20, "{} bytes are held", HELD.get() - before);
        match ticked {
            Ok(()) => most_used = console.stats().heap,
            Err(error) => break error,
        }
    };
    assert_eq!(error.kind, ErrorKind::HeapLimit);
    // The checked heap holds back freed blocks, and those count towards the limit.
    let room = LIMIT - if cfg!(feature = "checked-heap") { 4 << 20 } else { 0 };
    assert!((room * 3 / 4..=LIMIT).contains(&most_used), "{most_used}");
}

/// Each edition has other line numbers, and so other functions. Its lists of sites are long.
fn edition(number: usize) -> String {
    let stores: String = (0..300).map(|n| format!("g{n} = nil g{n} = {n} ")).collect();
    format!(
        "{}local kept = {{}}
         function spawn() local it = {{ hp = 3 }} it.x = 1 it.y = 2 return it end
         function TIC() {stores} kept.last = nil kept.last = spawn() trace({number}) end",
        "\n".repeat(number)
    )
}

#[test]
#[ignore = "slow: `.ci/quick` runs it"]
fn slow_a_save_keeps_nothing_of_the_edition_before() {
    // The compiler's memory has a limit of its own.
    let mut options = Options::default();
    (options.reloadable, options.limits.compilation) = (true, Compilation::Off);
    let mut console = host::console(&cart(&edition(100)), options).unwrap();
    play(&mut console, 1);
    let mut save_each = |numbers: std::ops::Range<usize>| {
        for number in numbers {
            console.reload(&cart(&edition(number))).unwrap();
            assert_eq!(play(&mut console, 1), number.to_string());
        }
        HELD.get()
    };
    let early = save_each(101..110);
    let growth = save_each(110..160) - early;
    // The text itself is 50 bytes longer.
    assert!(growth < 500, "{growth} bytes over 50 saves");
}

#[test]
fn an_edit_reaches_the_objects_of_a_snapshot_from_before_other_edits() {
    let code = "function spawn() return { hp = 1 } end function other() return { hp = 0 } end
                function TIC() junk = time() == 0 and other() it = it or spawn() trace(it.hp) end";
    let with_hp = |hp: u32| cart(&code.replace("hp = 1", &format!("hp = {hp}")));
    let mut console = boot(&with_hp(1));
    let mut snapshots = Vec::new();
    for hp in 1..5 {
        assert_eq!(play(&mut console, 1), hp.to_string());
        snapshots.push(console.snapshot());
        console.reload(&with_hp(hp + 1)).unwrap();
    }
    for snapshot in &snapshots {
        console.restore(snapshot);
        console.reload(&with_hp(9)).unwrap();
        assert_eq!(play(&mut console, 1), "9");
    }
}

/// Compiling at once spends without a budget, and so meets the limit soon. Elsewhere nothing is compiled.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
#[test]
fn the_compilers_tables_count_towards_its_limit() {
    const LIMIT: isize = 4 << 20;
    let code = "local code = 'if ... then return 7 end local a = 0 ' .. ('a = a + 1 '):rep(10000)
                do local fills_the_heap_now = ('x'):rep(5 << 18) end
                function TIC() trace(load(code)(true)) end";
    let mut options = Options::default();
    (options.limits.memory, options.limits.compilation) = (LIMIT as usize, Compilation::Always);
    let mut console = host::console(&cart(code), options).unwrap();
    let held_after_frame = |_| {
        assert_eq!(play(&mut console, 1), "7");
        HELD.get()
    };
    let held: Vec<_> = (0..100).map(held_after_frame).collect();
    let growth = held.iter().max().unwrap() - held[0];
    assert!((LIMIT / 2..LIMIT * 9 / 8).contains(&growth), "{growth}");
    assert!(held.windows(2).any(|pair| pair[1] < pair[0] - LIMIT / 2), "nothing was freed");
}

/// Each frame makes some 2 MB of code and tables, and the compiler may have no more than the cart.
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", unix)))]
#[test]
fn restores_reach_across_the_dropping_of_all_code() {
    let code = "local body = 'local a, by = ... ' .. ('a = a % 7 + a // by '):rep(300) .. 'return a'
        local kept = load(body)
        function TIC() local sum = 0 for n = 1, 20 do sum = sum + load(body)(n, 3) + kept(n, 3) end trace(sum) end";
    let sum: i64 = (1..=20).map(|n| 2 * (0..300).fold(n, |a, _| a % 7 + a / 3)).sum();
    let mut options = Options::default();
    (options.limits.memory, options.limits.compilation) = (1 << 20, Compilation::Always);
    let mut console = host::console(&cart(code), options).unwrap();
    let mut snapshots = Vec::new();
    for round in 0..20 {
        assert_eq!(play(&mut console, 1), sum.to_string());
        let held = HELD.get();
        LEAST_HELD.set(held);
        assert_eq!(play(&mut console, 1), sum.to_string());
        assert!(held - LEAST_HELD.get() > 1 << 19, "no code was dropped in round {round}");
        snapshots.push(console.snapshot());
        console.restore(&snapshots[round * 7 % snapshots.len() / 2]);
    }
}
