//! One output device of the miniaudio library. Its safe wrapper, `maudio`, does not compile with MinGW.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

use maudio_sys::ffi::*;

use super::Playback;

const PERIOD_MS: u32 = 10;

pub(super) struct Device {
    /// Never moves, and is never borrowed, as the library's own thread writes to it.
    raw: *mut ma_device,
    /// What that thread plays from.
    _playback: Arc<Playback>,
}

// SAFETY: the library lets any thread but its own start, stop and close a device.
unsafe impl Send for Device {}

impl Device {
    /// Opens the default output, and starts it.
    pub(super) fn open(playback: &Arc<Playback>, try_alsa: bool) -> Option<Self> {
        // Named one by one, because the library's own list ends in a silent device that always opens.
        let backends = [
            ma_backend_ma_backend_wasapi,
            ma_backend_ma_backend_dsound,
            ma_backend_ma_backend_coreaudio,
            ma_backend_ma_backend_pulseaudio,
            ma_backend_ma_backend_sndio,
            ma_backend_ma_backend_audio4,
            ma_backend_ma_backend_oss,
            ma_backend_ma_backend_alsa,
        ];
        let count = backends.len() as u32 - u32::from(!try_alsa);
        // SAFETY: it only fills in a value.
        let mut config = unsafe { ma_device_config_init(ma_device_type_ma_device_type_playback) };
        config.playback.format = ma_format_ma_format_s16;
        config.playback.channels = 2;
        config.sampleRate = 44_100;
        config.periodSizeInMilliseconds = PERIOD_MS;
        config.noFixedSizedCallback = 1;
        config.dataCallback = Some(fill);
        config.pUserData = Arc::as_ptr(playback).cast_mut().cast();
        let memory = Box::into_raw(Box::new(MaybeUninit::<ma_device>::zeroed()));
        // SAFETY: there are `count` backends, and the memory is ours again if no device was made in it.
        unsafe {
            if ma_device_init_ex(backends.as_ptr(), count, ptr::null(), &config, memory.cast()) != 0
            {
                drop(Box::from_raw(memory));
                return None;
            }
        }
        Some(Self { raw: memory.cast(), _playback: playback.clone() }).filter(Self::start)
    }

    /// Says whether it worked.
    pub(super) fn start(&self) -> bool {
        // SAFETY: the device is open.
        unsafe { ma_device_start(self.raw) == 0 }
    }

    /// Says whether it worked.
    pub(super) fn stop(&self) -> bool {
        // SAFETY: the device is open.
        unsafe { ma_device_stop(self.raw) == 0 }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: closing waits for the library's thread, and then nothing else has the memory.
        unsafe {
            ma_device_uninit(self.raw);
            drop(Box::from_raw(self.raw.cast::<MaybeUninit<ma_device>>()));
        }
    }
}

unsafe extern "C" fn fill(device: *mut ma_device, out: *mut c_void, _: *const c_void, frames: u32) {
    // SAFETY: the `Device` keeps its playback alive, and `out` has that many zeroed stereo frames.
    let (playback, out) = unsafe {
        let playback = &*(*device).pUserData.cast::<Playback>();
        (playback, slice::from_raw_parts_mut(out.cast::<i16>(), 2 * frames as usize))
    };
    playback.alive.store(true, Relaxed);
    playback.stream.lock().pull(out, playback.origin.elapsed());
}
