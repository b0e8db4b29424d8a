//! Checking a tape's `reach` and `always` lines as it is played.

use cartwheel_machine::Tape;
use cartwheel_machine::tape::Goal;
use cartwheel_runtime::inspect::{Answer, EvalError, Formula, check_expression};
use cartwheel_runtime::{CartError, Console, ErrorKind};

/// An expression, and how working it out has gone so far.
#[derive(Clone)]
pub(super) struct Condition {
    /// Such as `` `reach door` ``.
    subject: String,
    formula: Formula,
    has_had_value: bool,
    last_error: Option<String>,
}

impl Condition {
    pub fn new(subject: String, expression: &str) -> Result<Self, String> {
        check_expression(expression)
            .map_err(|why| format!("{subject} has no valid expression: {why}"))?;
        Ok(Self {
            subject,
            formula: Formula::new(expression),
            has_had_value: false,
            last_error: None,
        })
    }

    pub fn rule(expression: &str) -> Result<Self, String> {
        Self::new(format!("`always {expression}`"), expression)
    }

    pub fn goal(goal: &Goal) -> Result<Self, String> {
        Self::new(format!("`reach {}`", goal.name), &goal.expression)
    }

    pub fn expression(&self) -> &str {
        self.formula.text()
    }

    /// `None` if it fails in this frame, as it may before a level's variables exist.
    pub fn holds(&mut self, console: &mut Console) -> Result<Option<bool>, CartError> {
        Ok(self.answer(console)?.map(|answer| answer.is_true))
    }

    /// Its first values, of which there are at most two. It counts as failing if they are not numbers.
    pub fn numbers<const N: usize>(
        &mut self,
        console: &mut Console,
    ) -> Result<Option<[f64; N]>, CartError> {
        let had_value = self.has_had_value;
        let Some(answer) = self.answer(console)? else { return Ok(None) };
        let numbers = std::array::from_fn(|n| answer.numbers[n].unwrap_or(f64::NAN));
        if numbers.iter().all(|number| number.is_finite()) {
            return Ok(Some(numbers));
        }
        self.has_had_value = had_value;
        self.last_error =
            Some(format!("it must give {}", if N == 1 { "a number" } else { "two numbers" }));
        Ok(None)
    }

    fn answer(&mut self, console: &mut Console) -> Result<Option<Answer>, CartError> {
        match console.inspect(|game| game.answer(&self.formula))? {
            Ok(answer) => {
                self.has_had_value = true;
                Ok(Some(answer))
            }
            Err(EvalError::Failed(why)) if console.stopped_by().is_none() => {
                self.last_error = Some(why);
                Ok(None)
            }
            Err(error) => {
                Err(self
                    .failure(console, &format!("cannot be worked out: {}", String::from(error))))
            }
        }
    }

    /// Fails if this rule is false after the last frame.
    pub fn check_as_rule(&mut self, console: &mut Console) -> Result<(), CartError> {
        match self.holds(console)? {
            Some(false) => Err(self.with_operands(console, "is false")),
            _ => Ok(()),
        }
    }

    pub fn is_cause_of(&self, error: &CartError) -> bool {
        error.kind == ErrorKind::BrokenRule && error.message.starts_with(&self.subject)
    }

    /// Takes in how the same expression has fared in another play.
    pub fn merge(&mut self, other: &Self) {
        self.has_had_value |= other.has_had_value;
        self.last_error = other.last_error.clone().or(self.last_error.take());
    }

    /// Why it has had no value in any frame, if it has not.
    pub fn lasting_error(&self) -> Option<String> {
        let error = self.last_error.as_ref().filter(|_| !self.has_had_value)?;
        Some(format!("{} has failed in every frame: {error}", self.subject))
    }

    fn failure(&self, console: &Console, what: &str) -> CartError {
        CartError {
            frame: console.frame(),
            ..CartError::new(ErrorKind::BrokenRule, format!("{} {what}", self.subject))
        }
    }

    /// A line for each value that it reads, each after a line break.
    pub fn operands(&self, console: &mut Console) -> String {
        operand_lines(&self.with_operands(console, ""))
    }

    fn with_operands(&self, console: &mut Console, what: &str) -> CartError {
        let locals = console.inspect(|game| game.operands(self.expression())).unwrap_or_default();
        CartError { locals, ..self.failure(console, what) }
    }
}

pub(super) struct Goals<'a> {
    goals: &'a [Goal],
    conditions: Vec<Condition>,
    /// The frame in which each of the first goals was met.
    met_in: Vec<u64>,
    rules: Vec<Condition>,
}

impl<'a> Goals<'a> {
    pub fn of(tape: &'a Tape) -> Result<Self, String> {
        Ok(Self {
            goals: &tape.goals,
            conditions: tape.goals.iter().map(Condition::goal).collect::<Result<_, _>>()?,
            met_in: Vec::new(),
            rules: tape.rules.iter().map(|rule| Condition::rule(rule)).collect::<Result<_, _>>()?,
        })
    }

    /// Gives the goals that the last frame has met, or fails if it has broken a rule.
    pub fn after_frame(&mut self, console: &mut Console) -> Result<&'a [Goal], String> {
        for rule in &mut self.rules {
            rule.check_as_rule(console).map_err(|error| report(&error))?;
        }
        let before = self.met_in.len();
        while let Some(next) = self.conditions.get_mut(self.met_in.len())
            && next.holds(console).map_err(|error| report(&error))? == Some(true)
        {
            self.met_in.push(console.frame());
        }
        Ok(&self.goals[before..self.met_in.len()])
    }

    /// The frame in which each of the first goals was met.
    pub fn met_in(&self) -> &[u64] {
        &self.met_in
    }

    pub fn are_met(&self) -> bool {
        self.met_in.len() == self.conditions.len()
    }

    /// Why the test fails now that its play has ended: a goal was not met, or a rule never had a value.
    pub fn shortfall(&self, console: &mut Console) -> Option<String> {
        let Some(missed) = self.conditions.get(self.met_in.len()) else {
            return self.rules.iter().find_map(Condition::lasting_error);
        };
        let mut text = format!(
            "{} was not met by frame {}, the last: {}",
            missed.subject,
            console.frame(),
            missed.expression()
        );
        text += &missed.operands(console);
        if let Some(error) = missed.lasting_error() {
            text += &format!("\n  {error}");
        }
        if let Some((goal, frame)) = self.goals.iter().zip(&self.met_in).next_back() {
            text += &format!("\n  `reach {}` was met in frame {frame}", goal.name);
        }
        Some(text)
    }
}

fn report(error: &CartError) -> String {
    format!("in frame {}, {}{}", error.frame, error.message, operand_lines(error))
}

fn operand_lines(error: &CartError) -> String {
    error.locals.iter().map(|(operand, value)| format!("\n  {operand} = {value}")).collect()
}
