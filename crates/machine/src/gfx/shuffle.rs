//! The code that depends on the processor. Chiefly that turns a row of nibbles into RGBA: with byte
//! shuffles where there are any, and otherwise a portable loop that a test holds equal.

use super::{ROW_BYTES, WIDTH};

pub type PackedRow = [u8; ROW_BYTES];
type Pixels = [[u8; 4]; WIDTH];

/// Sixteen reds, sixteen greens and sixteen blues.
pub struct Palette([[u8; 16]; 3]);

impl Palette {
    #[inline(always)]
    pub fn new(rgb: &[u8; 48]) -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { avx2::palette(rgb) };
        }
        let mut channels = [[0; 16]; 3];
        for (colour, [r, g, b]) in rgb.as_chunks().0.iter().enumerate() {
            (channels[0][colour], channels[1][colour], channels[2][colour]) = (*r, *g, *b);
        }
        Self(channels)
    }

    #[inline]
    pub fn colour(&self, index: u8) -> [u8; 4] {
        let [r, g, b] = self.0.each_ref().map(|channel| channel[usize::from(index & 15)]);
        [r, g, b, 255]
    }
}

/// Writes every pixel of `row` that is not `clear`.
#[inline(always)]
pub(crate) fn colour_row(row: &PackedRow, palette: &Palette, clear: Option<u8>, out: &mut Pixels) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { avx2::colour_row(row, palette, clear, out) };
    }
    #[cfg(target_arch = "aarch64")]
    if std::arch::is_aarch64_feature_detected!("neon") {
        // SAFETY: the processor has NEON.
        return unsafe { neon::colour_row(row, palette, clear, out) };
    }
    #[cfg(target_family = "wasm")]
    if cfg!(target_feature = "simd128") {
        return simd128::colour_row(row, palette, clear, out);
    }
    portable(row, palette, clear, out);
}

/// Runs `work` as compiled for AVX2, if the processor has it. The results are the same either way, as
/// Rust never fuses or reorders float operations.
#[inline(always)]
pub(crate) fn with_wide_vectors(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the processor has AVX2.
        return unsafe { wide(work) };
    }
    work();
}

fn portable(row: &PackedRow, palette: &Palette, clear: Option<u8>, out: &mut Pixels) {
    let colours: [_; 16] = std::array::from_fn(|index| palette.colour(index as u8));
    for (pair, out) in row.iter().zip(out.as_chunks_mut::<2>().0) {
        for (index, out) in [pair & 15, pair >> 4].into_iter().zip(out) {
            if Some(index) != clear {
                *out = colours[usize::from(index)];
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::{PackedRow, Palette, Pixels};

    type ThirtyTwo = [[u8; 4]; 32];

    /// Shuffles work within each half of a vector, so the halves take four pixels in turn. Each packed
    /// byte goes to a 16-bit lane of its own.
    #[rustfmt::skip]
    const DEAL: [i8; 32] = [
        0, -1, 1, -1, 4, -1, 5, -1, 8, -1, 9, -1, 12, -1, 13, -1,
        2, -1, 3, -1, 6, -1, 7, -1, 10, -1, 11, -1, 14, -1, 15, -1,
    ];

    /// A cart with a row callback needs this for every row.
    #[inline]
    #[target_feature(enable = "avx2")]
    pub(crate) fn palette(rgb: &[u8; 48]) -> Palette {
        // SAFETY: here and below, both types are plain bytes of one size.
        let thirds = unsafe { transmute::<[u8; 48], [__m128i; 3]>(*rgb) };
        let mut channels = [_mm_setzero_si128(); 3];
        for (channel, bytes) in (0..).zip(&mut channels) {
            let places = _mm_setr_epi8(0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45);
            for (start, third) in [0, 16, 32].into_iter().zip(thirds) {
                // A place outside this third gets its top bit set, and so picks a zero.
                let within = _mm_add_epi8(places, _mm_set1_epi8(channel - start));
                let picks = _mm_adds_epu8(within, _mm_set1_epi8(0x70));
                *bytes = _mm_or_si128(*bytes, _mm_shuffle_epi8(third, picks));
            }
        }
        // SAFETY: as above.
        Palette(unsafe { transmute::<[__m128i; 3], [[u8; 16]; 3]>(channels) })
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    pub(crate) fn colour_row(
        row: &PackedRow,
        palette: &Palette,
        clear: Option<u8>,
        out: &mut Pixels,
    ) {
        // SAFETY: here and below, both types are plain bytes of one size.
        let twice =
            |bytes| _mm256_broadcastsi128_si256(unsafe { transmute::<[u8; 16], __m128i>(bytes) });
        // SAFETY: as above.
        let deal = unsafe { transmute::<[i8; 32], __m256i>(DEAL) };
        let [r, g, b] = [twice(palette.0[0]), twice(palette.0[1]), twice(palette.0[2])];
        // A row is seven and a half vectors, so the last overlaps the one before.
        for step in 0..8 {
            let x = (32 * step).min(out.len() - 32);
            let (Some(packed), Some(out)) =
                (row[x / 2..].first_chunk(), out[x..].first_chunk_mut())
            else {
                return;
            };
            let pairs = _mm256_shuffle_epi8(twice(*packed), deal);
            let indices = _mm256_and_si256(
                _mm256_or_si256(pairs, _mm256_slli_epi16::<4>(pairs)),
                _mm256_set1_epi8(15),
            );
            let look_up = |channel| _mm256_shuffle_epi8(channel, indices);
            let mut pixels = interleave([look_up(r), look_up(g), look_up(b), _mm256_set1_epi8(-1)]);
            if let Some(clear) = clear {
                // SAFETY: as above.
                let below = unsafe { transmute::<ThirtyTwo, [__m256i; 4]>(*out) };
                let keep =
                    interleave([_mm256_cmpeq_epi8(indices, _mm256_set1_epi8(clear as i8)); 4]);
                for i in 0..4 {
                    pixels[i] = _mm256_blendv_epi8(pixels[i], below[i], keep[i]);
                }
            }
            // SAFETY: as above.
            *out = unsafe { transmute::<[__m256i; 4], ThirtyTwo>(pixels) };
        }
    }

    /// Four planes of bytes as groups of four.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn interleave([r, g, b, a]: [__m256i; 4]) -> [__m256i; 4] {
        let (rg_low, rg_high) = (_mm256_unpacklo_epi8(r, g), _mm256_unpackhi_epi8(r, g));
        let (ba_low, ba_high) = (_mm256_unpacklo_epi8(b, a), _mm256_unpackhi_epi8(b, a));
        [
            _mm256_unpacklo_epi16(rg_low, ba_low),
            _mm256_unpackhi_epi16(rg_low, ba_low),
            _mm256_unpacklo_epi16(rg_high, ba_high),
            _mm256_unpackhi_epi16(rg_high, ba_high),
        ]
    }
}

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    use super::{PackedRow, Palette, Pixels};

    #[target_feature(enable = "neon")]
    pub(crate) fn colour_row(
        row: &PackedRow,
        palette: &Palette,
        clear: Option<u8>,
        out: &mut Pixels,
    ) {
        // SAFETY: each channel has the sixteen bytes that are read.
        let [r, g, b] = palette.0.each_ref().map(|channel| unsafe { vld1q_u8(channel.as_ptr()) });
        for (packed, out) in row.as_chunks::<8>().0.iter().zip(out.as_chunks_mut::<16>().0) {
            let out = out.as_flattened_mut().as_mut_ptr();
            // SAFETY: eight bytes are read.
            let pairs = unsafe { vld1_u8(packed.as_ptr()) };
            let both = vzip_u8(vand_u8(pairs, vdup_n_u8(15)), vshr_n_u8::<4>(pairs));
            let indices = vcombine_u8(both.0, both.1);
            let look_up = |channel| vqtbl1q_u8(channel, indices);
            let mut planes = uint8x16x4_t(look_up(r), look_up(g), look_up(b), vdupq_n_u8(255));
            if let Some(clear) = clear {
                // SAFETY: here and below, sixteen pixels are the 64 bytes of four planes.
                let below = unsafe { vld4q_u8(out) };
                let keep = vceqq_u8(indices, vdupq_n_u8(clear));
                planes.0 = vbslq_u8(keep, below.0, planes.0);
                planes.1 = vbslq_u8(keep, below.1, planes.1);
                planes.2 = vbslq_u8(keep, below.2, planes.2);
                planes.3 = vbslq_u8(keep, below.3, planes.3);
            }
            // SAFETY: as above.
            unsafe { vst4q_u8(out, planes) };
        }
    }
}

/// No unit test runs as WebAssembly. The conformance cases do, and use both video banks.
#[cfg(target_family = "wasm")]
mod simd128 {
    use std::arch::wasm32::*;
    use std::mem::transmute;

    use super::{PackedRow, Palette, Pixels};

    type Sixteen = [[u8; 4]; 16];

    #[target_feature(enable = "simd128")]
    pub(crate) fn colour_row(
        row: &PackedRow,
        palette: &Palette,
        clear: Option<u8>,
        out: &mut Pixels,
    ) {
        // SAFETY: here and below, both types are plain bytes of one size.
        let [r, g, b] = unsafe { transmute::<[[u8; 16]; 3], [v128; 3]>(palette.0) };
        for (packed, out) in row.as_chunks::<8>().0.iter().zip(out.as_chunks_mut::<16>().0) {
            let pairs = u16x8_extend_low_u8x16(u64x2_splat(u64::from_le_bytes(*packed)));
            let indices = v128_and(v128_or(pairs, u16x8_shl(pairs, 4)), u8x16_splat(15));
            let look_up = |channel| u8x16_swizzle(channel, indices);
            let mut pixels = interleave([look_up(r), look_up(g), look_up(b), u8x16_splat(255)]);
            if let Some(clear) = clear {
                // SAFETY: as above.
                let below = unsafe { transmute::<Sixteen, [v128; 4]>(*out) };
                let keep = interleave([u8x16_eq(indices, u8x16_splat(clear)); 4]);
                pixels = std::array::from_fn(|i| v128_bitselect(below[i], pixels[i], keep[i]));
            }
            // SAFETY: as above.
            *out = unsafe { transmute::<[v128; 4], Sixteen>(pixels) };
        }
    }

    /// Four planes of bytes as groups of four.
    #[inline]
    #[target_feature(enable = "simd128")]
    fn interleave([r, g, b, a]: [v128; 4]) -> [v128; 4] {
        let low = u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>;
        let high = u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>;
        let first = u16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>;
        let second = u16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>;
        let (rg, ba) = ([low(r, g), high(r, g)], [low(b, a), high(b, a)]);
        [first(rg[0], ba[0]), second(rg[0], ba[0]), first(rg[1], ba[1]), second(rg[1], ba[1])]
    }
}

#[test]
fn the_chosen_path_equals_the_portable_one() {
    let mut rng = crate::rng::Rng::seeded(8);
    for clear in (0..16).map(Some).chain([None]) {
        let row: PackedRow = std::array::from_fn(|_| rng.draw() as u8);
        let rgb = [(); 48].map(|()| rng.draw() as u8);
        let palette = Palette::new(&rgb);
        assert!((0..16).zip(rgb.chunks(3)).all(|(n, wanted)| palette.colour(n)[..3] == *wanted));
        let below: Pixels = std::array::from_fn(|_| rng.draw().to_le_bytes());
        let (mut chosen, mut plain) = (below, below);
        colour_row(&row, &palette, clear, &mut chosen);
        portable(&row, &palette, clear, &mut plain);
        assert_eq!(chosen, plain);
        assert_ne!(chosen, below);
    }
}
