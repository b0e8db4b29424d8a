//! Running a top level while noting what it sets up, for reloading.

use std::ffi::CString;

use mlua::ffi;

use super::code::Code;
use super::merge::Version;
use crate::error::CartError;
use crate::lua::Vm;
use crate::lua::capture::capture;
use crate::lua::layout::cw_hosting;

impl Vm {
    /// Runs `work`, and returns the heap that it leaves with the code that it compiled.
    pub fn record(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), CartError>,
    ) -> Result<Version, CartError> {
        self.host_mut().recording = Some(Box::new(Code::default()));
        let outcome = work(self);
        let code = self.host_mut().recording.take().and_then(|code| code.downcast().ok());
        let code = *code.unwrap_or_default();
        outcome?;
        // SAFETY: the state is idle.
        Ok(Version { graph: unsafe { capture(self.state()?) }.graph, code })
    }

    /// From now on, keeps the top-level locals that no function uses too. That changes what the
    /// collector frees, so it is only for a state that will be thrown away.
    pub fn keep_top_locals(&mut self) -> Result<(), CartError> {
        // SAFETY: plain stack work.
        self.unnoticed(|lua| unsafe {
            ffi::lua_newtable(lua);
            (*cw_hosting(lua)).top_locals = ffi::luaL_ref(lua, ffi::LUA_REGISTRYINDEX);
        })
    }

    /// Runs a module that has been required before once more.
    pub fn require_again(&mut self, name: &str) -> Result<(), CartError> {
        let name = CString::new(name).unwrap_or_default();
        // SAFETY: plain stack work.
        self.protected(|lua| unsafe {
            ffi::lua_getfield(lua, ffi::LUA_REGISTRYINDEX, c"_LOADED".as_ptr());
            ffi::lua_pushnil(lua);
            ffi::lua_setfield(lua, -2, name.as_ptr());
            ffi::lua_getglobal(lua, c"require".as_ptr());
            ffi::lua_pushstring(lua, name.as_ptr());
            ffi::lua_call(lua, 1, 0);
        })
    }
}
