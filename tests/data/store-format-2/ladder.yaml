seed: 29
matches: 2
rules: {preset: advanced, match_points: 2, max_deals: 3}
limits: {move_time: 20s, deal_time: 60s}
bots:
  - name: script
    dir: script
    command: python3 -S bot.py
  - builtin: greedy
  - builtin: random
teams:
  - name: mixed
    bots: [script, greedy]
