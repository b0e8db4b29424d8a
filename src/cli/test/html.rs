//! The failures and the coverage as one web page that needs no other file and runs no script.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use cartwheel_machine::Picture;
use cartwheel_machine::encoding::decode;

use super::results::{Failed, for_markup};
use crate::cli::coverage::Covered;
use crate::host::files::read_limited;
use crate::outputs::overwrite::REPORT_OPENING;
use crate::terminal::output::counted;
use crate::testing::Problem;

const WIDTH: u32 = Picture::SCREEN_WIDTH as u32;
const HEIGHT: u32 = Picture::SCREEN_HEIGHT as u32;

/// `None` if there is nothing to show.
pub fn page(failures: &[Failed<'_>], tests: usize, covered: &[Covered]) -> Option<String> {
    if failures.is_empty() && covered.is_empty() {
        return None;
    }
    let title = format!("{} of {} failed", failures.len(), counted(tests, "test"));
    let mut page = format!(
        "{REPORT_OPENING}<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{}</style>\n<h1>{title}</h1>\n",
        include_str!("report.css")
    );
    if failures.len() > 1 {
        page += "<ol>\n";
        for (index, failed) in failures.iter().enumerate() {
            let name = escaped(&failed.outcome.name());
            let _ = writeln!(page, "<li><a href=\"#test{index}\">{name}</a></li>");
        }
        page += "</ol>\n";
    }
    for (index, Failed { outcome, leads }) in failures.iter().enumerate() {
        let _ =
            writeln!(page, "<section id=\"test{index}\">\n<h2>{}</h2>", escaped(&outcome.name()));
        for (problem, leads) in outcome.problems.iter().zip(leads) {
            let _ = writeln!(page, "<pre class=\"problem\">{}</pre>", escaped(&problem.message));
            page += &pictures(problem);
            page += "<dl>";
            for (label, lead) in leads {
                let _ = write!(page, "<dt>{label}</dt><dd>{}</dd>", escaped(lead));
            }
            page += "</dl>\n";
        }
        if !outcome.log.is_empty() {
            let _ = writeln!(page, "<h3>Output</h3>\n<pre>{}</pre>", escaped(&outcome.log));
        }
        page += "</section>\n";
    }
    if !covered.is_empty() {
        let _ = writeln!(
            page,
            "<section>\n<h2>Coverage</h2>\n{}</section>",
            covered.iter().map(listing).collect::<String>()
        );
    }
    Some(page + "</html>\n")
}

/// A file's code, with the lines that were missed marked.
fn listing(file: &Covered) -> String {
    let bytes = read_limited(&file.path, 16 << 20, "a Lua file").unwrap_or_default();
    let last = file.lines.keys().next_back().copied().unwrap_or(0);
    let mut html = format!(
        "<details><summary>{}: {}</summary><pre class=\"code\">",
        escaped(&file.name()),
        file.share()
    );
    // After the code a cart may have pages of hex.
    for (number, line) in (1..last + 3).zip(String::from_utf8_lossy(&decode(&bytes)).lines()) {
        let class =
            file.lines.get(&number).map_or("", |has_run| if *has_run { "ran" } else { "missed" });
        let _ = write!(html, "<span class=\"{class}\">{number:>5}  {}</span>", escaped(line));
    }
    html + "</pre></details>\n"
}

/// The pictures side by side, and under them a close-up if the difference is small.
fn pictures(problem: &Problem) -> String {
    let actual = match &problem.golden {
        Some(name) if name.to_lowercase().ends_with(".txt") => return String::new(),
        Some(_) => "Actual",
        None => "Last finished frame",
    };
    let close_up = problem.region.and_then(close_up);
    let mut row = String::from("<div class=\"pictures\">\n");
    for (label, png) in [
        ("Expected", &problem.expected),
        (actual, &problem.actual),
        ("Difference", &problem.difference),
    ] {
        let Some(png) = png else { continue };
        let image = format!("src=\"data:image/png;base64,{}\"", BASE64_STANDARD.encode(png));
        let _ = write!(
            row,
            "<figure><figcaption>{label}</figcaption><div><img alt=\"{label}\" {image}>"
        );
        if let Some((zoom, x, y)) = close_up {
            let (size, left, top) = (100.0 / zoom, 100.0 * x, 100.0 * y);
            let _ = write!(
                row,
                "<span style=\"width:{size}%;height:{size}%;left:{left}%;top:{top}%\"></span></div>\
                 <div><img alt=\"{label}, close up\" {image} style=\"width:{}%;left:-{}%;top:-{}%\">",
                100.0 * zoom,
                left * zoom,
                top * zoom
            );
        }
        row += "</div></figure>\n";
    }
    row + "</div>\n"
}

/// The greatest zoom that shows all of `region`, and the view's corner as fractions of the screen.
fn close_up([x, y, width, height]: [u32; 4]) -> Option<(f64, f64, f64)> {
    let fits = |zoom: &u32| (width + 4) * zoom <= WIDTH && (height + 4) * zoom <= HEIGHT;
    let zoom = [8, 4, 2].into_iter().find(fits)?;
    let corner = |start: u32, length: u32, whole: u32| {
        let view = whole / zoom;
        f64::from((start + length / 2).saturating_sub(view / 2).min(whole - view))
            / f64::from(whole)
    };
    Some((zoom.into(), corner(x, width, WIDTH), corner(y, height, HEIGHT)))
}

fn escaped(text: &str) -> String {
    quick_xml::escape::escape(for_markup(text)).into_owned()
}
