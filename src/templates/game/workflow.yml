name: test
on: [push, pull_request]

jobs:
  test:
    runs-on: ubuntu-latest
    env:
      # Set these repository variables to cartwheel's git URL and the full hash of the commit that you installed.
      CARTWHEEL_GIT: ${{ vars.CARTWHEEL_GIT }}
      CARTWHEEL_REV: ${{ vars.CARTWHEEL_REV }}
    steps:
      - uses: actions/checkout@v4
      - name: Check which cartwheel to install
        id: pin
        run: |
          if [ -z "$CARTWHEEL_GIT" ]; then
            echo "::error::Set the repository variable CARTWHEEL_GIT to cartwheel's git URL"
            exit 1
          fi
          # A branch or tag could move, and the cache would not notice.
          if [[ ! "$CARTWHEEL_REV" =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Set the repository variable CARTWHEEL_REV to the full hash of a cartwheel commit"
            exit 1
          fi
          echo "key=$(echo "$CARTWHEEL_GIT $CARTWHEEL_REV" | sha256sum | cut -c 1-64)" >>"$GITHUB_OUTPUT"
      - id: cache
        uses: actions/cache@v4
        with:
          path: ~/.cargo/bin/cartwheel
          key: cartwheel-${{ runner.os }}-${{ runner.arch }}-${{ steps.pin.outputs.key }}
      - name: Install cartwheel
        if: steps.cache.outputs.cache-hit != 'true'
        run: cargo install --locked --no-default-features --git "$CARTWHEEL_GIT" --rev "$CARTWHEEL_REV" cartwheel
      - run: cartwheel test
      - run: cartwheel build main.lua -o game.png
      - run: mkdir site && cartwheel build main.lua -o site/index.html
      - if: vars.PAGES == 'true'
        uses: actions/upload-pages-artifact@v3
        with:
          path: site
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

  # Set the repository variable PAGES to `true`, and Settings > Pages > Source to GitHub Actions.
  publish:
    needs: test
    if: vars.PAGES == 'true' && github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
