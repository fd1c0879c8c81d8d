from good import requests, say

for request in requests():
    say(id=999, action=request["legal"][0])
