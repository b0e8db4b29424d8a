//! The generator behind `math.random`: the sequence of glibc's `rand()`, as a plain value.

/// The last 32 terms of `x[i] = x[i-3] + x[i-31]`, in a ring.
#[derive(Clone, Debug, PartialEq)]
pub struct Rng {
    terms: [u32; 32],
    next: u8,
}

impl Rng {
    pub fn seeded(seed: u32) -> Self {
        let mut start = [0; 34];
        start[0] = seed.max(1);
        for i in 1..31 {
            start[i] = (16807 * i64::from(start[i - 1] as i32)).rem_euclid(0x7FFF_FFFF) as u32;
        }
        start.copy_within(0..3, 31);
        let terms = std::array::from_fn(|slot| start[if slot < 2 { slot + 32 } else { slot }]);
        let mut rng = Self { terms, next: 34 };
        for _ in 34..344 {
            rng.draw();
        }
        rng
    }

    /// A number from 0 to 2^31 - 1.
    #[inline]
    pub fn draw(&mut self) -> u32 {
        let slot = |back: u8| usize::from(self.next.wrapping_sub(back) % 32);
        let term = self.terms[slot(3)].wrapping_add(self.terms[slot(31)]);
        self.terms[slot(0)] = term;
        self.next = self.next.wrapping_add(1);
        term / 2
    }
}

#[test]
fn seed_one_gives_the_draws_of_glibc() {
    let mut rng = Rng::seeded(1);
    assert_eq!([(); 3].map(|()| rng.draw()), [1804289383, 846930886, 1681692777]);
}
