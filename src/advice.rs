//! The core knows of no command line, so the flag that would help is added to its messages here.

use cartwheel_runtime::console::NO_ART;
use cartwheel_runtime::lua::OVER_MEMORY;
use cartwheel_runtime::watchdog::OVER_TIME;

/// Adds to an error's or a warning's message the flag of `cartwheel run` that bears on it, if any.
pub fn add_flag_advice(message: &mut String) {
    let advice = [
        (OVER_TIME, " (--timeout SECS changes it)"),
        (OVER_MEMORY, " (--memory MB changes it)"),
        (NO_ART, ", or with --tiles FILE"),
    ];
    if let Some((_, flag)) = advice.iter().find(|(opening, _)| message.starts_with(opening)) {
        *message += flag;
    }
}
