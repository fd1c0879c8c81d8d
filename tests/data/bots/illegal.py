from good import requests, say

for request in requests():
    say(id=request["id"], action="2H")
