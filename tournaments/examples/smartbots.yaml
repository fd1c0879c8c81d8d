# Bots from the SmartBots 2023 contest, unmodified and on the contest's terms.
# Copy this file beside your bots' folders, list them below, and run: twentynine run smartbots.yaml
name: SmartBots
rules: smartbots
matches: 20
cores: 1
limits:
  deal_time: 1500ms  # for each seat
  move_time: none
  memory: 2GB
bots:
  - name: contest-entry
    protocol: smartbots
    dir: contest-entry
    command: node node.js  # the CMD of its Dockerfile
    # build: npm install
  - builtin: greedy
