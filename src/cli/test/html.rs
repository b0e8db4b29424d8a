//! The failures and the coverage as one web page that needs no other file and runs no script.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use cartwheel_machine::Picture;
use cartwheel_machine::encoding::decode;

use super::results::{Failed, Group, by_cause, for_markup};
use crate::cli::coverage::Covered;
use crate::host::files::read_limited;
use crate::outputs::overwrite::REPORT_OPENING;
use crate::terminal::output::counted;
use crate::testing::{Annotated, Cause, Problem};

/// Past so many failures, mismatches get no second pair of pictures, which would make the page huge.
const MOST_FLIPPED: usize = 40;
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
    let groups = by_cause(failures);
    if groups.len() > 1 {
        page += "<ol>\n";
        for group in &groups {
            let _ = writeln!(
                page,
                "<li><a href=\"#test{}\">{}</a></li>",
                group.failures[0].0,
                escaped(&group.title())
            );
        }
        page += "</ol>\n";
    }
    page.extend(groups.iter().map(section));
    if !covered.is_empty() {
        let _ = writeln!(
            page,
            "<section>\n<h2>Coverage</h2>\n{}</section>",
            covered.iter().map(listing).collect::<String>()
        );
    }
    Some(page + "</html>\n")
}

fn section(group: &Group) -> String {
    let mut html = format!(
        "<section id=\"test{}\">\n<h2>{}</h2>\n",
        group.failures[0].0,
        escaped(&group.title())
    );
    if let Some(Cause { account, first_pictures, .. }) = group.cause {
        html += &definitions("cause", &account.lines);
        if let Some(([old, new], frame)) = first_pictures.as_ref().zip(account.first_picture) {
            let _ = writeln!(html, "<h3>Frame {frame}, the first that differs</h3>");
            html += &flipper([("Old", &old.png, Some(old)), ("New", &new.png, Some(new))]);
        }
    }
    for (index, failed) in &group.failures {
        let Failed { outcome, leads } = failed;
        if group.cause.is_some() {
            let _ = writeln!(html, "<h3 class=\"test\">{}</h3>", escaped(&failed.heading()));
        }
        for (problem, leads) in outcome.problems.iter().zip(leads) {
            let _ = writeln!(html, "<pre class=\"problem\">{}</pre>", escaped(&problem.message));
            html += &pictures(problem);
            if let Some((expected, actual)) = problem
                .expected
                .as_ref()
                .zip(problem.actual.as_ref())
                .filter(|_| *index < MOST_FLIPPED)
            {
                let frame = problem.replay.as_ref().map_or(0, |replay| replay.frame);
                let calls = outcome
                    .cause
                    .as_ref()
                    .and_then(|cause| cause.new_pictures.get(&frame))
                    .filter(|it| it.png == *actual);
                let flipper = flipper([("Expected", expected, None), ("Actual", actual, calls)]);
                let _ = writeln!(
                    html,
                    "<details><summary>Flip between the two</summary>{flipper}</details>"
                );
            }
            html += &definitions("leads", leads);
        }
        if !outcome.log.is_empty() {
            let _ = writeln!(html, "<h3>Output</h3>\n<pre>{}</pre>", escaped(&outcome.log));
        }
    }
    html + "</section>\n"
}

fn definitions(class: &str, rows: &[(&str, String)]) -> String {
    let rows =
        rows.iter().map(|(label, text)| format!("<dt>{label}</dt><dd>{}</dd>", escaped(text)));
    format!("<dl class=\"{class}\">{}</dl>\n", rows.collect::<String>())
}

/// Two pictures in one place, between which a click flips. Each call has a shape that shows its text under the pointer.
fn flipper(sides: [(&str, &[u8], Option<&Annotated>); 2]) -> String {
    let mut html = String::from("<label class=\"flipper\"><input type=\"checkbox\" checked>");
    for (label, png, annotated) in sides {
        let hint =
            if annotated.is_some() { "; point at a pixel for the call that drew it" } else { "" };
        let _ = write!(
            html,
            "<span class=\"side\"><span class=\"caption\"><b>{label}</b> Click to flip{hint}</span>\
             <img alt=\"{label}\" src=\"data:image/png;base64,{}\">",
            BASE64_STANDARD.encode(png)
        );
        for (call, outline) in annotated.iter().flat_map(|it| &it.calls) {
            let _ = write!(
                html,
                "<span class=\"call\"><svg viewBox=\"0 0 {WIDTH} {HEIGHT}\"><path d=\"{outline}\"/></svg><code>{}</code></span>",
                escaped(call)
            );
        }
        html += "</span>";
    }
    html + "</label>\n"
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
