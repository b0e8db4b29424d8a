//! Whether a save gave the objects that a replay gives, wherever play has not changed them, and changed nothing else.
//!
//! Each live object is taken as it was at the end of the frame that made it, in the old run and in the replay. Where
//! those two differ and the live game still has the old value, the save must write the new one. Any other change
//! must be to a value that the replay has in that place.

use std::collections::{BTreeMap, BTreeSet};

use cartwheel_runtime::lua::graph::Value;

use super::edits::{DRAW_FIELD, DRAW_STAND_IN, Edit, EditKind, is_added_field};
use super::heap::{Heap, Place, Serial, number, show};
use super::project::{Moment, Project, Run, Saved};
use super::survey::Survey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Agrees,
    /// A place that should have changed is as it was, and there is a note.
    Declined,
    SilentlyWrong,
    /// The replay plays otherwise, and shows no place that must change. What could be compared was right.
    ChangesThePast,
    /// No live object that play built depends on the edit, and nothing changed that should not.
    BuildsTheSame,
    /// The edited cart does not compile, or its replay fails.
    BreaksTheCart,
}

/// The verdict, with a line for each place at fault. `save` is called only if there is a replay to compare with.
pub fn judge(
    project: &Project,
    survey: &Survey,
    edit: &Edit,
    save: impl FnOnce() -> Result<Saved, String>,
) -> (Verdict, Vec<String>) {
    let frames = survey.run.keys().copied();
    let Some(replay) =
        project.with_saved(&edit.file, &edit.replayed(project), || project.run(frames))
    else {
        return (Verdict::BreaksTheCart, Vec::new());
    };
    if !has_same_course(&survey.run[&0], &replay[&0], edit) {
        // The serials of the two runs do not correspond at all.
        return (Verdict::ChangesThePast, Vec::new());
    }
    match save() {
        Ok(Saved { game, notes }) => {
            Comparison::new(project, survey, edit, &replay, &game).verdict(&notes)
        }
        Err(error) => (Verdict::SilentlyWrong, vec![format!("the save was refused: {error}")]),
    }
}

/// Whether both runs have the same objects, and have drawn equally often.
fn has_same_course(old: &Moment, new: &Moment, edit: &Edit) -> bool {
    let all = |moment: &Moment| moment.heap.objects.keys().copied().collect();
    old.next_draw == new.next_draw && are_same_objects(&all(old), &all(new), edit)
}

fn are_same_objects(old: &BTreeSet<Serial>, new: &BTreeSet<Serial>, edit: &Edit) -> bool {
    // A new field may keep an argument alive.
    if edit.kind == EditKind::FieldFromParameter { old.is_subset(new) } else { old == new }
}

/// The frame that made an object, where both runs made the same objects in it.
#[derive(Clone, Copy)]
struct Birth {
    frame: u64,
    /// Whether the runs entered that frame alike but for their set-up. If not, what differs after it may come of
    /// earlier play and not of the edit.
    has_same_past: bool,
}

struct Comparison<'a> {
    project: &'a Project<'a>,
    survey: &'a Survey,
    edit: &'a Edit,
    replay: &'a Run,
    /// The game before the save, and after it.
    live: &'a Moment,
    got: &'a Moment,
    births: BTreeMap<Serial, Birth>,
    ends_on_same_course: bool,
}

impl<'a> Comparison<'a> {
    fn new(
        project: &'a Project,
        survey: &'a Survey,
        edit: &'a Edit,
        replay: &'a Run,
        got: &'a Moment,
    ) -> Self {
        let (old, live) = (&survey.run, &survey.run[&survey.now]);
        let differences = |frame: u64| old[&frame].heap.differences(&replay[&frame].heap);
        let (in_set_up, mut births) = (differences(0), BTreeMap::new());
        for &frame in &survey.building_frames {
            let [made, remade] = [old, replay]
                .map(|run| run[&frame].heap.made_since(&run[&(frame - 1)].heap).collect());
            if old[&frame].next_draw != replay[&frame].next_draw
                || !are_same_objects(&made, &remade, edit)
            {
                continue;
            }
            let is_as_set_up = |place: &Place| {
                in_set_up.contains(place)
                    && [old, replay]
                        .iter()
                        .all(|run| run[&0].heap.get(place) == run[&(frame - 1)].heap.get(place))
            };
            let has_same_past = has_same_course(&old[&(frame - 1)], &replay[&(frame - 1)], edit)
                && differences(frame - 1).iter().all(is_as_set_up);
            births.extend(made.into_iter().map(|object| (object, Birth { frame, has_same_past })));
        }
        let ends_on_same_course = has_same_course(live, &replay[&survey.now], edit);
        Self { project, survey, edit, replay, live, got, births, ends_on_same_course }
    }

    fn verdict(&self, notes: &[String]) -> (Verdict, Vec<String>) {
        let wanted = self.places_that_must_change();
        let changed = self.live.heap.differences(&self.got.heap);
        let (strange, unjudged): (Vec<_>, Vec<_>) = (changed.iter())
            .filter(|place| !self.has_value_of_replay(place))
            .partition(|place| self.can_be_judged(place));
        let strange = self.without_earlier_values_of_replay(strange);
        let left: Vec<_> =
            wanted.iter().filter(|place| changed.binary_search(place).is_err()).collect();

        let mut faults: Vec<_> =
            strange.iter().map(|place| self.describe("miswritten", place)).collect();
        if self.got.next_draw != self.live.next_draw {
            faults.push("the save moved the random generator".into());
        }
        let is_wrong = !faults.is_empty() || !left.is_empty() && notes.is_empty();
        faults.extend(left.iter().map(|place| self.describe("left", place)));
        faults.splice(..0, notes.iter().take(2).map(|note| format!("note: {note}")));

        let verdict = if is_wrong {
            Verdict::SilentlyWrong
        } else if !left.is_empty() {
            Verdict::Declined
        } else if unjudged.is_empty()
            && (!wanted.is_empty() || self.edit.kind == EditKind::RandomDraw)
        {
            Verdict::Agrees
        } else if unjudged.is_empty() && self.ends_on_same_course && !self.differs_beyond_set_up() {
            Verdict::BuildsTheSame
        } else {
            Verdict::ChangesThePast
        };
        (verdict, faults)
    }

    /// The values that a place has at the end of a frame in the old run and in the replay.
    fn values_at(&self, frame: u64, place: &Place) -> Option<[&'a Value; 2]> {
        Some([self.survey.run[&frame].heap.get(place)?, self.replay[&frame].heap.get(place)?])
    }

    fn first_values(&self, place: &Place) -> Option<[&'a Value; 2]> {
        self.values_at(self.births.get(&place.object)?.frame, place)
    }

    fn replayed(&self, place: &Place) -> Option<&'a Value> {
        self.replay[&self.survey.now].heap.get(place)
    }

    fn differs_beyond_set_up(&self) -> bool {
        let differences = self.live.heap.differences(&self.replay[&self.survey.now].heap);
        differences.iter().any(|place| self.values_at(0, place).is_none_or(|[old, new]| old == new))
    }

    fn places_that_must_change(&self) -> Vec<Place> {
        let mut places = Vec::new();
        for frame in &self.survey.building_frames {
            let differences = self.survey.run[frame].heap.differences(&self.replay[frame].heap);
            places.extend(differences.into_iter().filter(|place| {
                self.births.get(&place.object).is_some_and(|birth| birth.frame == *frame)
                    && self.is_left_by_play(place)
                    && self.is_effect_of_edit(place)
            }));
        }
        places
    }

    /// A value that both runs end with has been written since, even if it is the first value again.
    fn is_left_by_play(&self, place: &Place) -> bool {
        let live = self.live.heap.get(place);
        live == self.first_values(place).map(|[old, _]| old) && live != self.replayed(place)
    }

    /// For a place whose first values differ: whether that is surely the edit's own doing.
    fn is_effect_of_edit(&self, place: &Place) -> bool {
        let is_tuned_number = self.edit.kind != EditKind::TuneData
            && self.survey.ran_in(
                self.births[&place.object].frame,
                &self.edit.file,
                self.edit.line,
            )
            && self.first_values(place).is_some_and(|values| self.are_tuned_numbers(values));
        self.births[&place.object].has_same_past || is_added_field(&place.key) || is_tuned_number
    }

    fn are_tuned_numbers(&self, values: [&Value; 2]) -> bool {
        let sizes = values.map(|value| number(value).map(f64::abs));
        self.edit.numbers.is_some_and(|numbers| sizes == numbers.map(Some))
    }

    fn is_same(&self, place: &Place, got: &Value, wanted: &Value) -> bool {
        let is_new_object = |value: &Value| value.id().is_some_and(|it| !self.live.heap.has(it));
        let is_draw = place.key == Value::text(DRAW_FIELD)
            && number(wanted) == Some(DRAW_STAND_IN)
            && number(got).is_some_and(|it| (0.0..1.0).contains(&it));
        got == wanted
            || number(got).is_some() && number(got) == number(wanted)
            || is_new_object(got) && is_new_object(wanted)
            || is_draw
    }

    fn has_value_of_replay(&self, place: &Place) -> bool {
        let [live, got] = [self.live, self.got].map(|it| it.heap.get(place).unwrap());
        let is_got = |wanted: &Value| self.is_same(place, got, wanted);
        // An edited value of the set-up is applied even where play has changed it.
        let is_set_up =
            self.values_at(0, place).is_some_and(|[old, new]| old != new && is_got(new));
        let is_first_value = self.first_values(place).is_some_and(|[old, new]| {
            // The frame that made an object may have changed its first value too.
            old != new
                && (self.is_same(place, live, old) && is_got(new)
                    || self.are_tuned_numbers([live, got]))
        });
        is_set_up || is_first_value || self.replayed(place).is_some_and(is_got)
    }

    /// Whether the replay shows all the values that a save could rightly give the place.
    fn can_be_judged(&self, place: &Place) -> bool {
        let [live, got] = [self.live, self.got].map(|it| it.heap.get(place).unwrap());
        // Where the edit makes more objects or fewer, the lists and sets that hold them change.
        let holds_objects =
            !(live.is_primitive() && got.is_primitive() && place.key.is_primitive());
        if !self.ends_on_same_course && (holds_objects || matches!(place.key, Value::Integer(_))) {
            return false;
        }
        match self.first_values(place) {
            Some([old, new]) => old == new || live != old || self.is_effect_of_edit(place),
            None if self.survey.run[&0].heap.has(place.object) => true,
            None => self.ends_on_same_course && self.replayed(place) == Some(live),
        }
    }

    /// A loader also writes to older objects, such as `world.clock = 0`. A save may give such a place what the replay
    /// had there after a frame in which the old run had the live value. Finding those takes a look at every frame.
    fn without_earlier_values_of_replay<'p>(&self, mut places: Vec<&'p Place>) -> Vec<&'p Place> {
        if places.is_empty() {
            return places;
        }
        let history = || {
            let mut console = self.project.boot().expect("it has been played");
            let values_after = |frame| {
                self.project.play(&mut console, frame).expect("it has been played");
                let heap = Heap::of(&console);
                places.iter().map(|place| heap.get(place).cloned()).collect()
            };
            (1..=self.survey.now).map(values_after).collect::<Vec<Vec<Option<Value>>>>()
        };
        let old = history();
        let new =
            self.project.with_saved(&self.edit.file, &self.edit.replayed(self.project), history);
        let mut columns = 0..;
        places.retain(|place| {
            let (at, got) = (columns.next().unwrap(), self.got.heap.get(place).unwrap());
            !old.iter().zip(&new).any(|(old, new)| {
                old[at].as_ref() == self.live.heap.get(place)
                    && new[at].as_ref().is_some_and(|new| self.is_same(place, got, new))
            })
        });
        places
    }

    fn describe(&self, fault: &str, place: &Place) -> String {
        let shown = |value: Option<&Value>| value.map_or("(no such object)".into(), show);
        let [live, got] = [self.live, self.got].map(|it| shown(it.heap.get(place)));
        let (wanted, origin) = match self.first_values(place) {
            Some([old, new]) => (
                if self.live.heap.get(place) == Some(old) { show(new) } else { live.clone() },
                format!(
                    "frame {} built {}, and would build {}",
                    self.births[&place.object].frame,
                    show(old),
                    show(new)
                ),
            ),
            None if self.survey.run[&0].heap.has(place.object) => {
                let edited = self.values_at(0, place).filter(|[old, new]| old != new);
                (
                    edited.map_or(live.clone(), |[_, new]| show(new)),
                    "the set-up made its table".into(),
                )
            }
            None => (live.clone(), "play made its table".into()),
        };
        let (path, replayed) = (self.live.heap.path(place), shown(self.replayed(place)));
        format!(
            "{fault} {path}: old {live}, got {got}, wanted {wanted} ({origin}; a replay ends with {replayed})"
        )
    }
}
