//! Runs a cart's set-up, or one module, and records the [`Version`] that it builds. `origin` decides what to run, and
//! undoes it afterwards.

use std::ffi::CString;

use mlua::ffi;

use super::code::Code;
use super::version::Version;
use crate::error::CartError;
use crate::lua::capture::capture;
use crate::lua::draws::{Dealer, Draws, Hands};
use crate::lua::graph::Graph;
use crate::lua::job::Job;
use crate::lua::layout::{Counts, cw_hosting};
use crate::lua::{Required, Vm, compile};

impl Vm {
    /// Runs `work`, and returns the heap that it leaves with the code that it compiled. Its draws come from `hands`.
    pub fn record(
        &mut self,
        hands: Hands,
        work: impl FnOnce(&mut Self) -> Result<(), CartError>,
    ) -> Result<Version, CartError> {
        self.host_mut().recording = Some(Box::new(Code::default()));
        let (outcome, draws) = self.dealing(hands, work);
        let code = self.host_mut().recording.take().and_then(|code| code.downcast::<Code>().ok());
        let code = *code.unwrap_or_default();
        outcome?;
        Ok(Version::new(self.graph(), code.into(), &self.host().lineages, draws))
    }

    /// Runs `work`, whose draws come from `hands` where those have one. Returns all that it has drawn.
    pub fn dealing<T>(&mut self, hands: Hands, work: impl FnOnce(&mut Self) -> T) -> (T, Draws) {
        self.host_mut().dealer = Some(Box::new(Dealer { hands, ..Dealer::default() }));
        let outcome = work(self);
        (outcome, self.host_mut().dealer.take().map(|dealer| dealer.draws).unwrap_or_default())
    }

    /// The heap of a cart that has started.
    pub fn graph(&self) -> Graph {
        // SAFETY: the state is idle.
        unsafe { capture(self.state().expect("the cart has started")) }.graph
    }

    /// From now on, keeps the top-level locals that no function uses too. That changes what the
    /// collector frees, so it is only for a state that will be thrown away.
    pub fn keep_top_locals(&mut self) -> Result<(), CartError> {
        // SAFETY: plain stack work.
        self.job(Job::Unnoticed, |lua| unsafe {
            ffi::lua_newtable(lua);
            (*cw_hosting(lua)).top_locals = ffi::luaL_ref(lua, ffi::LUA_REGISTRYINDEX);
        })
    }

    /// Runs a module as `require` would, whether or not it has been loaded, and whatever the cart has
    /// done to `require` and `package.path`.
    pub fn run_module(&mut self, required: &Required) -> Result<(), CartError> {
        let Required { module, name, .. } = required;
        self.host_mut().program.modules.insert(module.relative.clone(), required.clone());
        let name = CString::new(&**name).unwrap_or_default();
        let file = CString::new(&*module.relative).unwrap_or_default();
        // SAFETY: plain stack work. Compiling is protected, and so drops what it owns.
        self.job(Job::Play, |lua| unsafe {
            ffi::lua_getfield(lua, ffi::LUA_REGISTRYINDEX, c"_LOADED".as_ptr());
            if compile(lua, &module.relative, &module.source) != ffi::LUA_OK {
                ffi::lua_error(lua);
            }
            ffi::lua_pushstring(lua, name.as_ptr());
            ffi::lua_pushstring(lua, file.as_ptr());
            ffi::lua_call(lua, 2, 1);
            // A module that returns nothing keeps what it put in `package.loaded`, or else gets `true`.
            if ffi::lua_isnil(lua, 2) != 0
                && ffi::lua_getfield(lua, 1, name.as_ptr()) == ffi::LUA_TNIL
            {
                ffi::lua_pushboolean(lua, 1);
            }
            ffi::lua_setfield(lua, 1, name.as_ptr());
        })
    }

    /// How many objects of each kind have been made, which gives the next ones their serials.
    pub fn counts(&mut self) -> Result<&mut Counts, CartError> {
        // SAFETY: the state is idle, and stays so while this is borrowed.
        Ok(unsafe { &mut (*cw_hosting(self.state()?)).counts })
    }
}
