name: Pages

on:
  push:
    branches: [main, master]
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:
    inputs:
      sync:
        description: Fetch new records first
        type: boolean
        default: true
      accept_losses:
        description: Accept the loss of records
        type: boolean
        default: false

permissions: {}

# One run at a time. A deploy is never cut off half way, and a push cancels no waiting sync.
concurrency:
  group: pages
  cancel-in-progress: false
  queue: max

jobs:
  record:
    runs-on: ubuntu-latest
    permissions:
      actions: write
      contents: write
      issues: write
      pages: read
    outputs:
      deploy: ${{ steps.seal.outputs.commit == github.sha }}
    steps:
      # The newest commit, since this run may have waited for another.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.ref }}
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: make .venv/installed
      # This only gives the alerts their links, so the records are fetched even if it fails.
      - uses: actions/configure-pages@v6
        id: pages
        continue-on-error: true
      # Sync and seal write their alerts as annotations, and to one file for the last step.
      # At the time limit only the step's own process is signalled, so the sync must be that one.
      - name: Fetch what is new
        id: sync
        run: |
          export GITHUB_STEP_SUMMARY="$RUNNER_TEMP/alerts"
          exec .venv/bin/pith-mirror sync ${ARGS:+"$ARGS"} ${BASE_URL:+--base-url "$BASE_URL"}
        if: ${{ github.event_name == 'schedule' || inputs.sync }}
        timeout-minutes: 300
        env:
          ARGS: ${{ inputs.accept_losses && '--prune-limit=100' || '' }}
          BASE_URL: ${{ steps.pages.outputs.base_url }}
          PITH_MIRROR_LOG_KEY: ${{ secrets.PITH_MIRROR_LOG_KEY }}
      # What did arrive is kept and published, even if the sync failed or ran out of time.
      - name: Seal the history, commit and push
        id: seal
        if: ${{ !cancelled() }}
        shell: bash
        env:
          ARGS: ${{ inputs.accept_losses && '--prune-limit=100' || '' }}
          BASE_URL: ${{ steps.pages.outputs.base_url }}
          PITH_MIRROR_LOG_KEY: ${{ secrets.PITH_MIRROR_LOG_KEY }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          # If the settings cannot be read, the seal says why.
          content=$(.venv/bin/python -c \
            'from pith_mirror.config.project import load_config; print(load_config().content)' \
            2>/dev/null || echo content)
          changed() {
            git diff --name-only --no-renames -z "$@" -- "$content" ":!$content/history" | sort -z
          }
          for _ in 1 2 3 4 5; do
            base=$(git rev-parse HEAD)
            sealed=true
            GITHUB_STEP_SUMMARY="$RUNNER_TEMP/alerts" make seal || sealed=false
            git add --all -- "$content"
            git diff --cached --quiet || git commit --quiet --message 'Record what changed'
            ours=$(git rev-parse HEAD)
            if git push --quiet origin "HEAD:$GITHUB_REF"; then
              # A refused seal stops the deploy, but the fetched records are safe.
              "$sealed" || exit 1
              echo "commit=$ours" >> "$GITHUB_OUTPUT"
              exit 0
            fi
            # Someone pushed meanwhile. Start from their commit and its history, and add the files
            # that we fetched and they left alone. Replaced editions stay for the seal to compare.
            git fetch --quiet origin "$GITHUB_REF"
            git reset --quiet --hard FETCH_HEAD
            comm -z -23 <(changed --diff-filter=d "$base" "$ours") <(changed "$base" HEAD) |
              xargs -0 -r git --literal-pathspecs checkout --quiet "$ours" --
          done
          echo "The seal could not be pushed, so nothing is deployed." >&2
          exit 1
      # Pages names a deploy by the commit that started its run, and is reported to keep the old
      # files if that name was used before. So a new commit is deployed by a run of its own.
      - name: Hand a new commit to a new run
        if: ${{ !cancelled() && steps.seal.outputs.commit && steps.seal.outputs.commit != github.sha }}
        run: gh workflow run "$GITHUB_WORKFLOW" --ref "$GITHUB_REF_NAME" --raw-field sync=false
        env:
          GH_TOKEN: ${{ github.token }}
      # A green run notifies nobody, and an issue does.
      - name: Open an issue with the alerts
        if: ${{ always() }}
        shell: bash
        env:
          BASE_URL: ${{ steps.pages.outputs.base_url }}
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          test -s "$RUNNER_TEMP/alerts" || exit 0
          cat "$RUNNER_TEMP/alerts" >> "$GITHUB_STEP_SUMMARY"
          # Pith's words stay indented, where Markdown makes no link, mention or markup of them.
          # Only the address of one of our own record pages becomes a link.
          PAGES="${BASE_URL%/}/pith/" LC_ALL=C awk '
            BEGIN { pages = ENVIRON["PAGES"]; print "The mirror has this news:" }
            (size += length($0) + 4) > 60000 { print "\nThe summary of the run has the rest."; exit }
            NF == 1 && /^ *http/ && index($1, pages) == 1 &&
              substr($1, length(pages) + 1) ~ /^[A-Z2-7]+\/$/ { print "\n<" $1 ">\n"; next }
            { print }
          ' "$RUNNER_TEMP/alerts" > "$RUNNER_TEMP/issue"
          gh issue create --title "News from Pith, $(date -u +%F)" --body-file "$RUNNER_TEMP/issue"

  build:
    needs: record
    if: ${{ !cancelled() && needs.record.outputs.deploy == 'true' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pages: read
    outputs:
      base_url: ${{ steps.pages.outputs.base_url }}
      digest: ${{ steps.site.outputs.digest }}
    steps:
      # A fresh checkout of this run's commit, so no checkpoint goes online that was not pushed.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.sha }}
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - uses: actions/configure-pages@v6
        id: pages
      - name: Build the site
        id: site
        shell: bash
        run: |
          # The live checkpoint is a floor, so that a log that has forked never goes online.
          status=$(curl --silent --show-error --location --retry 3 --max-time 60 \
            --output live.checkpoint --write-out '%{http_code}' "${BASE_URL%/}/mirror/log/checkpoint")
          case $status in
            200) make site ARGS='--floor live.checkpoint' ;;
            404) make site ;;
            *) echo "The live checkpoint could not be read: HTTP $status." >&2; exit 1 ;;
          esac
          # The index's own hash covers the separate findings, which the root digest does not.
          digest=$(sha256sum _site/mirror/index.json | cut -d ' ' -f 1)
          echo "digest=$digest" >> "$GITHUB_OUTPUT"
        env:
          BASE_URL: ${{ steps.pages.outputs.base_url }}
          OUTPUT: _site
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: _site
          # Without this, .well-known is dropped without a word.
          include-hidden-files: true

  deploy:
    needs: build
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
        id: deploy

  audit:
    needs: [build, deploy]
    if: ${{ !cancelled() && needs.deploy.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      # Pages caches files for ten minutes, so old and new can mix just after a deploy.
      - name: Audit the live site
        run: make audit || { sleep 620; make audit; }
        env:
          ARGS: --sample 100 --expect-digest ${{ needs.build.outputs.digest }}
          BASE_URL: ${{ needs.build.outputs.base_url }}
