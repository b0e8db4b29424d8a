//! The runtime knows of no command line, so the flags that bear on its errors and warnings are named here.

use cartwheel_runtime::Advice;

pub const FLAG_ADVICE: Advice = Advice {
    timeout: " (--timeout SECS changes it)",
    heap_limit: " (--memory MB changes it)",
    no_art: ", or with --tiles FILE",
};
