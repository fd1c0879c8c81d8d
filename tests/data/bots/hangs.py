import time

from good import requests

for _ in requests():
    time.sleep(1000)
