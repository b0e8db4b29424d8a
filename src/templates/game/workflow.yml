name: test
on: [push, pull_request]

env:
  # The cartwheel that tests this game: its git URL, and the full hash of a commit there.
  CARTWHEEL_GIT: ""
  CARTWHEEL_REV: ""
  # To publish each push to GitHub Pages, make this true, and set Settings > Pages > Source to GitHub Actions.
  PUBLISH: false

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    outputs:
      publish: ${{ env.PUBLISH }}
    steps:
      - uses: actions/checkout@v6
        with:
          lfs: true
          # A failing test is explained by the commit that it last passed at.
          fetch-depth: 0
      - name: Check which cartwheel to install
        id: pin
        run: |
          # A branch or tag could move, and the cache would not notice.
          if [ -z "$CARTWHEEL_GIT" ] || [[ ! "$CARTWHEEL_REV" =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::At the top of this workflow, set CARTWHEEL_GIT to cartwheel's git URL and CARTWHEEL_REV to the full hash of a commit"
            exit 1
          fi
          echo "key=$(echo "$CARTWHEEL_GIT $CARTWHEEL_REV" | sha256sum | cut -c 1-64)" >>"$GITHUB_OUTPUT"
          echo "$HOME/cartwheel/bin" >>"$GITHUB_PATH"
      - id: cache
        uses: actions/cache@v5
        with:
          path: ~/cartwheel/bin
          key: cartwheel-${{ runner.os }}-${{ runner.arch }}-${{ steps.pin.outputs.key }}
      - name: Install cartwheel, from the release of that commit if it has one
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          mkdir -p ~/cartwheel/bin && cd ~/cartwheel
          archive=cartwheel-linux-$(uname -m).tar.gz
          for tag in $(git ls-remote --tags "$CARTWHEEL_GIT" | sed -n "s|^$CARTWHEEL_REV\trefs/tags/\([^^]*\).*|\1|p"); do
            release=${CARTWHEEL_GIT%.git}/releases/download/$tag
            if curl -fsSLO "$release/$archive" && curl -fsSLO "$release/SHA256SUMS"; then
              sha256sum --check --ignore-missing SHA256SUMS
              tar -xzf "$archive" -C bin
              exit
            fi
          done
          cargo install --locked --no-default-features --root . --git "$CARTWHEEL_GIT" --rev "$CARTWHEEL_REV" cartwheel
      - run: cartwheel test
      - run: cartwheel build main.lua -o game.png
      - run: mkdir site && cartwheel build main.lua -o site/index.html
      - if: env.PUBLISH == 'true'
        uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - uses: actions/upload-artifact@v7
        with:
          name: game
          path: game.png
      - name: Keep the pictures of a failed test
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: failures
          path: test-results

  publish:
    needs: test
    if: needs.test.outputs.publish == 'true' && github.event_name == 'push' && github.ref_name == github.event.repository.default_branch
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
        uses: actions/deploy-pages@v5
