//! The editor's definitions, and the manual, stay in step with the real API.

use std::collections::BTreeSet;

use super::*;

fn read(path: &str) -> String {
    fs::read_to_string(in_repository(path)).unwrap()
}

/// Each `function NAME(PARAMETERS)` that starts a line.
fn signatures(lua: &str) -> BTreeSet<&str> {
    lua.lines()
        .filter_map(|line| line.strip_prefix("function ")?.split_inclusive(')').next())
        .collect()
}

fn name(signature: &str) -> &str {
    signature.split('(').next().unwrap()
}

/// The global functions in `traced` that stock Lua lacks.
fn beyond_lua(traced: &str) -> BTreeSet<&str> {
    let lua = "assert collectgarbage dofile error getmetatable ipairs load loadfile next pairs pcall \
               rawequal rawget rawlen rawset require select setmetatable tonumber tostring type xpcall";
    traced.lines().filter(|name| !lua.split(' ').any(|stock| stock == *name)).collect()
}

#[test]
fn the_definitions_and_the_manual_have_exactly_the_consoles_functions() {
    let cart =
        "for name, value in pairs(_G) do if type(value) == 'function' then trace(name) end end
                function TIC() end";
    let traced = Desk::with(&[("a.lua", cart)]).ok("a.lua --headless --frames 1");
    let (definitions, manual) =
        (read("src/templates/definitions/console.lua"), read("docs/console-api.md"));
    assert_eq!(
        signatures(&definitions).into_iter().map(name).collect::<BTreeSet<_>>(),
        beyond_lua(&traced)
    );
    for name in beyond_lua(&traced) {
        assert!(
            manual.contains(&format!("`{name}(")) || manual.contains(&format!("`{name}`")),
            "{name}"
        );
    }
}

#[test]
fn each_function_takes_and_returns_as_many_values_as_its_definition_says() {
    let mut cart = String::from("function TIC() end\n");
    for block in read("src/templates/definitions/console.lua").split("\n\n") {
        let Some(name) = signatures(block).first().map(|signature| name(signature)) else {
            continue;
        };
        let tagged =
            |tag: &'static str| block.lines().filter_map(move |line| line.strip_prefix(tag));
        let optional: Vec<bool> = tagged("---@param ")
            .map(|rest| rest.split(' ').next().unwrap().ends_with('?'))
            .collect();
        let results: usize = tagged("---@return ").map(|rest| rest.split(", ").count()).sum();
        for count in [optional.iter().filter(|&&optional| !optional).count(), optional.len()] {
            let call = format!("{name}({})", vec!["1"; count].join(", "));
            cart += &format!("assert(select('#', {call}) == {results}, '{call}') trace('ok')\n");
        }
    }
    let outcome = Desk::with(&[("a.lua", &cart)]).run("a.lua --headless --frames 1");
    assert!(outcome.code == Some(0) && outcome.out.matches("ok").count() > 90, "{outcome:?}");
}

#[test]
fn the_definitions_have_exactly_the_test_api() {
    let real = ["api", "values"]
        .map(|file| read(&format!("src/testing/script/{file}.lua")))
        .concat()
        .replace("function _ENV.", "function ");
    let mut real = signatures(&real);
    let is_stock =
        |name: &str| name == "print" || name.contains('.') || beyond_lua(name).is_empty();
    real.retain(|signature| !is_stock(name(signature)));
    let definitions = read("src/templates/definitions/test.lua");
    assert_eq!(signatures(&definitions), real);

    let fields = |class: &str| -> Vec<&str> {
        let block = definitions.split("\n\n").find(|block| block.contains(class)).unwrap();
        block
            .lines()
            .filter_map(|line| line.strip_prefix("---@field ")?.split([' ', '?']).next())
            .collect()
    };
    let script = format!(
        "test('fields', function()
           local names = {{}}
           for name in next, boot('a.lua') do names[#names + 1] = name end
           local defined = {{ '{}' }}
           table.sort(names) table.sort(defined)
           assert_eq(names, defined)
         end)",
        fields("@class Game").join("', '")
    );
    Desk::with(&[("a.lua", "function TIC() end"), ("api_test.lua", &script)])
        .ok("test api_test.lua");
    // Bank 0 stands for the other banks' files.
    let slots = cartwheel_machine::Slot::all().map(|slot| slot.name());
    let files = slots.filter(|name| !name.ends_with(|c: char| c.is_ascii_digit()));
    let options = fields("@class BootOptions");
    assert_eq!(options[3..], Vec::from_iter(files.chain(["font", "lib"])));
    assert!(read("src/testing/script/boot.rs").contains(&format!("{:?}", &options[..3])));
}

#[test]
fn the_definitions_have_what_the_language_adds_to_lua_5_3() {
    let stock = "abs acos asin atan ceil cos deg exp floor fmod huge log max maxinteger min mininteger modf pi \
                 rad random randomseed sin sqrt tan tointeger type ult";
    let cart = "include 'part'\nfunction TIC() end";
    let part = "trace('include') for name in pairs(math) do trace('math.' .. name) end";
    let traced =
        Desk::with(&[("a.lua", cart), ("part.lua", part)]).ok("a.lua --headless --frames 1");
    let is_stock = |name: &str| stock.split(' ').any(|it| name.strip_prefix("math.") == Some(it));
    let definitions = read("src/templates/definitions/language.lua");
    assert_eq!(
        signatures(&definitions).into_iter().map(name).collect::<BTreeSet<_>>(),
        traced.lines().filter(|name| !is_stock(name)).collect()
    );
}
