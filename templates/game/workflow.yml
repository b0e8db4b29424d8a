name: test
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      # Set this repository variable to the git URL that you installed cartwheel from.
      CARTWHEEL_GIT: ${{ vars.CARTWHEEL_GIT }}
    steps:
      - uses: actions/checkout@v4
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/cartwheel
          key: cartwheel-@VERSION@-${{ runner.os }}
      - name: Install cartwheel
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          : "${CARTWHEEL_GIT:?set the repository variable CARTWHEEL_GIT to the git URL of cartwheel}"
          cargo install --locked --no-default-features --git "$CARTWHEEL_GIT" cartwheel
      - run: cartwheel test
      - run: cartwheel build main.lua -o game.png
      - uses: actions/upload-artifact@v4
        with:
          name: game
          path: game.png
      - name: Keep the pictures of a failed test
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failures
          path: test-results
