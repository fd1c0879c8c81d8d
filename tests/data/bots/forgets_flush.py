import json

from good import requests

for request in requests():
    print(json.dumps({"id": request["id"], "action": request["legal"][0]}))
