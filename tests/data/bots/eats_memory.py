import time

from good import requests

for _ in requests():
    hoard = b"x" * 150_000_000
    time.sleep(1000)
