//! Who drew a pixel, in words: for the prompt, and for a click in a paused window.

use cartwheel_runtime::debug::{BankWrites, PixelHistory};

pub fn describe(history: &PixelHistory, x: usize, y: usize) -> String {
    let PixelHistory { frame, origin, banks, first_frame } = history;
    let [r, g, b] = origin.rgb;
    let layer = if origin.is_overlay { ", of video bank 1" } else { "" };
    let mut lines = vec![format!(
        "pixel {x},{y} in frame {frame} is colour {} (#{r:02x}{g:02x}{b:02x}){layer}",
        origin.colour
    )];
    // The bank that shows comes last, so that the last call is the one whose colour is there.
    let shown = usize::from(origin.is_overlay);
    let has_hidden_calls = !banks[1 - shown].calls.is_empty();
    if has_hidden_calls {
        lines.push(
            if origin.is_overlay {
                "under it, in bank 0:"
            } else {
                "over it, in bank 1, which is see-through here:"
            }
            .into(),
        );
        lines.extend(calls(&banks[1 - shown]));
        lines.push(format!("in bank {shown}:"));
    }
    match &banks[shown] {
        writes if !writes.calls.is_empty() => {
            if writes.frame != *frame {
                lines.push(format!("no call has written it since frame {}:", writes.frame));
            }
            lines.extend(calls(writes));
        }
        _ if *first_frame > 1 => lines.push(format!(
            "no call has written it since frame {first_frame}, the first that is kept"
        )),
        _ => lines.push("no call has ever written it".into()),
    }
    let late: Vec<_> = banks.iter().flat_map(|writes| &writes.late_calls).collect();
    if !late.is_empty() {
        lines.push("after its row was shown, and so for the next frame:".into());
        lines.extend(late.iter().map(|call| format!("  {call}")));
    }
    lines.join("\n")
}

fn calls(writes: &BankWrites) -> impl Iterator<Item = String> {
    let earlier = (writes.unlisted > 0).then(|| format!("  ({} earlier calls)", writes.unlisted));
    earlier.into_iter().chain(writes.calls.iter().map(|call| format!("  {call}")))
}
