import time

from good import requests

for _ in requests():
    while True:
        print("thinking", flush=True)
        time.sleep(0.01)
