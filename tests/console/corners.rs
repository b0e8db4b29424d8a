//! Corners that the conformance cases miss. The expected values are measured from TIC-80.

use super::{boot, cart, play, run};

#[test]
fn a_reset_in_scn_lets_scanline_finish_that_row() {
    let code = "function TIC() end
        function BDR(row) if row > 4 then trace('BDR ' .. row) end end
        function SCN(row) if row == 1 then reset() end end
        function scanline(row) trace('scanline ' .. row) end";
    assert_eq!(play(&mut boot(&cart(code)), 1), "scanline 0\nBDR 5\nscanline 1");
}

#[test]
fn a_reset_in_bdr_is_the_last_callback_of_its_frame() {
    let code = "function TIC() end
        function BDR(row) if row == 5 then reset() end end
        function SCN(row) trace('SCN ' .. row) end
        function scanline(row) trace('scanline ' .. row) end";
    assert_eq!(play(&mut boot(&cart(code)), 1), "SCN 0\nscanline 0");
}

#[test]
fn a_count_hook_takes_a_test_and_its_jump_as_one_instruction() {
    let code = "local count, n = 0, 0
        debug.sethook(function() count = count + 1 end, '', 1)
        repeat n = n + 1 until n == 10
        debug.sethook()
        trace(count)";
    assert_eq!(run(code), "23");
}

#[test]
fn a_triangle_that_reaches_past_32_bits_shows_only_if_that_is_left_or_up() {
    let code = "for _, far in ipairs { 2e9, 3e9, -3e9 } do
            cls() tri(120, 0, 120, 99, far, 50, 7) trace(pix(100, 50) + pix(140, 50))
            cls() tri(0, 60, 99, 60, 50, far, 7) trace(pix(50, 40) + pix(50, 80))
        end";
    assert_eq!(run(code), "7\n7\n0\n0\n7\n7");
}

#[test]
fn the_right_edge_of_a_rectangle_wraps_at_32_bits() {
    let code = "for _, draw in ipairs { rect, rectb } do
            cls() draw(-1, 0, 0 / 0, 9, 7) trace(pix(200, 0))
            cls() draw(9, 0, 0x7fffffff, 9, 7) trace(pix(200, 0))
        end";
    assert_eq!(run(code), "7\n0\n7\n0");
    assert_eq!(run("rect(0, -1, 9, 0 / 0, 7) trace(pix(0, 99))"), "0");
}

/// Each time the first pattern is named at the address that TIC-80 reads, and nowhere else.
#[test]
fn a_poked_track_or_block_past_the_end_reads_on_through_ram() {
    for (track, block) in [(30, 0), (127, 0), (-2, 0), (0, 40), (3, -9)] {
        let code = format!(
            "function BOOT()
              poke(0x11164, 4) poke(0x11166, 4 << 5)
              poke(0x13E64 + 51 * {track} + 3 * {block}, 1)
              music(0) poke(0x13FFC, {track}) poke(0x13FFD, {block})
            end
            function TIC() trace(peek(0xFF9C)) end"
        );
        assert_eq!(
            super::play(&mut super::boot(&super::cart(&code)), 2),
            "0\n6",
            "{track} {block}"
        );
    }
}
