-- A script that declares no test is one test.
assert_eq(boot("../../built/game.png").vars.pmem(255), 0xDEADBEEF)
