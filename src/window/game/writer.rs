//! Writes files on a thread of its own, so that a slow disk never costs a frame.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};

/// Hands values to a function that stores them. Dropping it waits until the last one is stored.
pub struct Writer<T> {
    queue: Option<mpsc::Sender<T>>,
    thread: Option<JoinHandle<()>>,
}

impl<T: Send + 'static> Writer<T> {
    /// Stores every value, in order.
    pub fn of_each(store: impl FnMut(T) + Send + 'static) -> Self {
        Self::start(|values| values.into_iter().for_each(store))
    }

    /// For versions of one file: skips those that a newer one has overtaken.
    pub fn of_newest(mut store: impl FnMut(T) + Send + 'static) -> Self {
        Self::start(move |values| {
            for value in &values {
                store(values.try_iter().last().unwrap_or(value));
            }
        })
    }

    fn start(work: impl FnOnce(mpsc::Receiver<T>) + Send + 'static) -> Self {
        let (queue, values) = mpsc::channel();
        Self { queue: Some(queue), thread: Some(thread::spawn(move || work(values))) }
    }

    pub fn write(&self, value: T) {
        let _ = self.queue.as_ref().map(|queue| queue.send(value));
    }
}

impl<T> Drop for Writer<T> {
    fn drop(&mut self) {
        self.queue = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
