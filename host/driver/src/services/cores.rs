//! Lets many episodes wait on models while only as many compute as there are cores.

use std::sync::{Condvar, Mutex};

const SOUND: &str = "nothing panics while counting";

pub(super) struct Cores {
    free: Mutex<usize>,
    freed: Condvar,
}

pub(super) struct Core<'a>(&'a Cores);

impl Cores {
    pub fn new() -> Self {
        Self { free: Mutex::new(crate::usual_jobs(false)), freed: Condvar::new() }
    }

    pub fn take(&self) -> Core<'_> {
        *self.freed.wait_while(self.free.lock().expect(SOUND), |free| *free == 0).expect(SOUND) -=
            1;
        Core(self)
    }
}

impl Drop for Core<'_> {
    fn drop(&mut self) {
        *self.0.free.lock().expect(SOUND) += 1;
        self.0.freed.notify_one();
    }
}
