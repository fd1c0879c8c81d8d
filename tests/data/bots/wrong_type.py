from good import requests, say

for request in requests():
    say(id=request["id"], action=request["legal"][:1])
