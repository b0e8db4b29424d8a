//! What the compiler may spend: a share of the work that the interpreter has already done.
//!
//! Nobody can know whether code will run often enough to repay compiling it. So the compiler goes only as fast as the
//! interpreter earns for it, and a cart that gains nothing loses no more than that share. Work is counted and not timed,
//! so a run compiles the same blocks each time. The unit is one interpreted instruction.

/// The compiler gets one part in so many.
const SHARE: i64 = 2;
/// What any block costs. A third of it is the two system calls that make its page writable and then executable.
const BLOCK_PRICE: i64 = 16_000;
const BYTE_PRICE: i64 = 16;
/// For each instruction of a function, to find its paths.
const FLOW_PRICE: i64 = 24;
/// About a third of what it takes to start the program.
const FIRST_CREDIT: i64 = 40 * BLOCK_PRICE;

#[derive(Clone, PartialEq)]
pub struct Budget {
    /// It goes below zero by at most one block, whose size is known only afterwards.
    credit: i64,
    spent: i64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { credit: FIRST_CREDIT, spent: 0 }
    }
}

impl Budget {
    pub fn earn(&mut self, instructions: usize) {
        self.credit += instructions as i64 / SHARE;
    }

    pub fn has_credit(&self) -> bool {
        self.credit > 0
    }

    pub fn can_pay_for_flow(&self, instructions: usize) -> bool {
        self.credit > FLOW_PRICE * instructions as i64
    }

    /// Whether so much has been saved that making all the code again would be a small part of it.
    pub fn can_pay_for_all_again(&self) -> bool {
        self.credit >= 8 * self.spent
    }

    pub fn pay_for_flow(&mut self, instructions: usize) {
        self.pay(FLOW_PRICE * instructions as i64);
    }

    pub fn pay_for_block(&mut self, bytes: usize) {
        self.pay(BLOCK_PRICE + BYTE_PRICE * bytes as i64);
    }

    /// For a block that was given up before it had any code.
    pub fn pay_for_false_start(&mut self) {
        self.pay(BLOCK_PRICE / 2);
    }

    fn pay(&mut self, price: i64) {
        self.credit -= price;
        self.spent += price;
    }
}
